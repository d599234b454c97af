//! The connections to keepers.

use std::collections::{BTreeMap, VecDeque};
use std::io::{ErrorKind, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rekindle_protocol::stream::{Decoder, Packet};
use rustix::event::{PollFd, PollFlags};

use crate::app::StreamId;

/// More input for a pane is dropped while this much waits for it. It is twice the longest paste.
const BACKLOG: usize = 64 << 20;
const LAST_WRITE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Stream {
    /// `None` until the server has handed it over. What is typed meanwhile waits.
    socket: Option<UnixStream>,
    decoder: Decoder,
    unsent: VecDeque<u8>,
    is_closing: bool,
}

#[derive(Default)]
pub(super) struct Streams(BTreeMap<StreamId, Stream>);

impl Streams {
    pub(super) fn expect(&mut self, id: StreamId) {
        self.0.insert(id, Stream::default());
    }

    /// `received` has already been read from the socket.
    pub(super) fn connect(&mut self, id: StreamId, (socket, received): (UnixStream, Vec<u8>)) {
        if let Some(stream) = self.0.get_mut(&id) {
            _ = socket.set_nonblocking(true);
            stream.socket = Some(socket);
            stream.decoder.push(&received);
        }
    }

    pub(super) fn abandon(&mut self, id: StreamId) {
        self.0.remove(&id);
    }

    pub(super) fn close(&mut self, id: StreamId) {
        self.0.entry(id).and_modify(|stream| stream.is_closing = true);
    }

    pub(super) fn send(&mut self, id: StreamId, packet: &Packet) {
        if let Some(stream) = self.0.get_mut(&id).filter(|it| it.unsent.len() < BACKLOG) {
            stream.unsent.extend(packet.encode());
        }
    }

    /// A keeper that is gone shows when it is read from.
    pub(super) fn flush(&mut self) {
        self.0.values_mut().for_each(Stream::flush);
        self.0.retain(|_, stream| !(stream.is_closing && stream.unsent.is_empty()));
    }

    /// What was typed just before leaving still arrives.
    pub(super) fn finish(&mut self) {
        for stream in self.0.values_mut() {
            if let Some(socket) = &stream.socket {
                _ = socket
                    .set_nonblocking(false)
                    .and_then(|()| socket.set_write_timeout(Some(LAST_WRITE)));
            }
            stream.flush();
        }
    }

    pub(super) fn interests(&self) -> impl Iterator<Item = (StreamId, PollFd<'_>)> {
        self.0.iter().filter_map(|(&id, stream)| {
            let writing =
                if stream.unsent.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
            Some((id, PollFd::new(stream.socket.as_ref()?, PollFlags::IN | writing)))
        })
    }

    /// Reads once. Also returns whether it is still open.
    pub(super) fn receive(&mut self, id: StreamId) -> (Vec<Packet>, bool) {
        let Some(Stream { socket: Some(socket), decoder, .. }) = self.0.get_mut(&id) else {
            return (Vec::new(), false);
        };
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut is_open = match rustix::io::read(socket, &mut buffer) {
            Ok((read, _)) => {
                decoder.push(read);
                !read.is_empty()
            }
            Err(error) => matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        };
        let packets =
            std::iter::from_fn(|| decoder.next_packet().inspect_err(|_| is_open = false).ok()?)
                .collect();
        if !is_open {
            self.abandon(id);
        }
        (packets, is_open)
    }
}

impl Stream {
    fn flush(&mut self) {
        while let Some(socket) = self.socket.as_mut().filter(|_| !self.unsent.is_empty()) {
            let Ok(written @ 1..) = socket.write(self.unsent.as_slices().0) else { return };
            self.unsent.drain(..written);
        }
    }
}
