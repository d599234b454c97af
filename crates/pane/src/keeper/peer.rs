//! One connection to a keeper: the server's, or an attached client's.

use std::io::{self, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rekindle_protocol::stream::{Control, Decoder, Packet};
use rekindle_terminal::{Frame, Modes, Screen, Size};
use rustix::event::{PollFd, PollFlags};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg, sockopt};

/// The buffer is small, so that a slow viewer gets the newest frame and not a queue of old ones.
const SOCKET_BUFFER: usize = 32 << 10;
/// Past this much unsent output, a peer's requests wait and its extras are dropped.
const OUTPUT_BACKLOG: usize = 1 << 20;

pub(super) struct Peer {
    stream: UnixStream,
    decoder: Decoder,
    unsent: Vec<u8>,
    /// The screen that the peer was last sent, if it gets frames.
    shown: Option<Screen>,
    is_stale: bool,
    is_viewer: bool,
    knows_of_end: bool,
    /// When a person was last there, unless their terminal has lost the focus.
    pub(super) last_active: Option<Instant>,
    /// The size that it has room for, and when it last claimed the right to decide.
    pub(super) room: Option<(Option<Instant>, Size)>,
    /// The pane takes the peer's size only while the peer is connected.
    pub(super) is_borrowing: bool,
    /// The connection that came with `Adopt`.
    pub(super) passed: Option<OwnedFd>,
    pub(super) wants_snapshot: bool,
    pub(super) is_closed: bool,
}

impl Peer {
    pub(super) fn new(stream: UnixStream) -> Self {
        Self {
            is_closed: stream.set_nonblocking(true).is_err(),
            stream,
            decoder: Decoder::default(),
            unsent: Vec::new(),
            shown: None,
            is_stale: false,
            is_viewer: false,
            knows_of_end: false,
            last_active: None,
            room: None,
            is_borrowing: false,
            passed: None,
            wants_snapshot: false,
        }
    }

    /// A client that a person is looking at.
    pub(super) fn viewer(stream: UnixStream) -> Self {
        _ = sockopt::set_socket_send_buffer_size(&stream, SOCKET_BUFFER);
        let mut peer =
            Self { is_viewer: true, last_active: Some(Instant::now()), ..Self::new(stream) };
        peer.watch();
        peer
    }

    pub(super) fn is_viewer(&self) -> bool {
        self.is_viewer
    }

    pub(super) fn watch(&mut self) {
        (self.shown, self.is_stale) = (Some(Screen::default()), true);
    }

    pub(super) fn mark_stale(&mut self) {
        self.is_stale = self.shown.is_some();
    }

    pub(super) fn wants_frame(&self) -> bool {
        self.is_stale && self.unsent.is_empty()
    }

    pub(super) fn interest(&self, takes_input: bool) -> PollFd<'_> {
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, !self.is_behind() && (takes_input || !self.is_viewer));
        flags.set(PollFlags::OUT, !self.unsent.is_empty());
        PollFd::new(&self.stream, flags)
    }

    pub(super) fn receive(&mut self) -> Vec<Packet> {
        let mut packets = Vec::new();
        self.is_closed |= self
            .read_packets(&mut packets)
            .is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock);
        packets
    }

    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> io::Result<()> {
        let mut buffer = [0; 4096];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut ancillary = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(
            &self.stream,
            &mut [IoSliceMut::new(&mut buffer)],
            &mut ancillary,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        if received.bytes == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(RecvAncillaryMessage::ScmRights(mut fds)) = ancillary.drain().next() {
            self.passed = fds.next();
        }
        self.decoder.push(&buffer[..received.bytes]);
        while let Some(packet) = self.decoder.next_packet()? {
            packets.push(packet);
        }
        Ok(())
    }

    /// The peer is told of `modes` in place of the screen's own.
    pub(super) fn show(&mut self, screen: &Screen, modes: Modes) {
        self.is_stale = false;
        let Some(shown) = &mut self.shown else { return };
        let frame = Frame { modes, ..screen.frame_since(shown) };
        if frame.changes(shown) {
            let packet = Packet::Frame(frame.clone());
            shown.apply(frame);
            self.send(&packet);
        }
    }

    /// Tells a watcher that the program has ended, once and after its last frame.
    pub(super) fn tell_of_end(&mut self) {
        if self.shown.is_some()
            && !self.is_stale
            && !std::mem::replace(&mut self.knows_of_end, true)
        {
            self.send(&Control::Ended.into());
        }
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub(super) fn is_behind(&self) -> bool {
        self.unsent.len() > OUTPUT_BACKLOG
    }

    pub(super) fn send(&mut self, packet: &Packet) {
        self.unsent.extend(packet.encode());
        self.flush();
    }

    pub(super) fn flush(&mut self) {
        if !self.unsent.is_empty() {
            match self.stream.write(&self.unsent) {
                Ok(written) => self.unsent = self.unsent.split_off(written),
                Err(error) => self.is_closed |= error.kind() != io::ErrorKind::WouldBlock,
            }
        }
    }
}
