//! Wakes those who wait for a transcript to change.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::watch;

use crate::background::register;
use crate::server::Shared;

/// Each watch fires once, so a transcript that nobody reads any more costs nothing.
pub(crate) struct Transcripts {
    inotify: AsyncFd<OwnedFd>,
    changed: watch::Sender<()>,
}

impl Transcripts {
    pub(crate) fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { inotify: register(inotify, Interest::READABLE)?, changed: Default::default() })
    }

    /// It may also be woken for others. `None` if one of the files cannot be watched.
    pub(crate) fn watch(&self, files: &[PathBuf]) -> Option<watch::Receiver<()>> {
        let flags = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::MOVE_SELF;
        let add = |file| inotify::add_watch(&self.inotify, file, flags | WatchFlags::ONESHOT);
        files.iter().all(|file| add(file).is_ok()).then(|| self.changed.subscribe())
    }
}

pub(super) async fn follow(server: Shared) {
    let Transcripts { inotify, changed } = &server.transcripts;
    while let Ok(mut ready) = inotify.readable().await {
        ready.clear_ready();
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        while events.next().is_ok() {}
        changed.send_replace(());
    }
}
