//! Notices when another client asks for a pane to be shown.

use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rekindle_model::PaneId;
use rekindle_protocol::methods::Follow;
use rekindle_protocol::view::{Event, PANE_FOCUSED};
use rekindle_protocol::{Client, Paths};

pub(crate) struct FocusWatch {
    events: UnixStream,
    unread: Vec<u8>,
}

impl FocusWatch {
    pub(crate) fn open(paths: &Paths) -> Option<Self> {
        let mut client = Client::connect(paths).ok()?;
        client.call(&Follow { since: None }).ok()?;
        let (events, unread) = client.into_stream();
        Some(Self { events, unread })
    }

    /// Reads once. An error means that the server is gone.
    pub(super) fn read(&mut self) -> std::io::Result<Option<PaneId>> {
        let mut buffer = [0; 4096];
        match self.events.read(&mut buffer)? {
            0 => return Err(std::io::ErrorKind::UnexpectedEof.into()),
            read => self.unread.extend_from_slice(&buffer[..read]),
        }
        let whole = self.unread.iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
        let lines: Vec<_> = self.unread.drain(..whole).collect();
        let events =
            serde_json::Deserializer::from_slice(&lines).into_iter::<Event>().map_while(Result::ok);
        Ok(events.filter(|event| event.kind == PANE_FOCUSED).last().and_then(|event| event.pane))
    }
}

impl AsFd for FocusWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.events.as_fd()
    }
}
