//! Wakes those who wait for a transcript to change.

use std::collections::HashMap;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

use crate::background::register;
use crate::server::Shared;

/// By the descriptor of the watch that they wait for.
type Waiters = HashMap<i32, Vec<Weak<Notify>>>;

/// Each watch fires once, so a transcript that nobody reads any more costs nothing.
pub(crate) struct Transcripts {
    inotify: AsyncFd<OwnedFd>,
    waiters: Mutex<Waiters>,
}

impl Transcripts {
    pub(crate) fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { inotify: register(inotify, Interest::READABLE)?, waiters: Mutex::default() })
    }

    /// `None` if there are no files, or one of them cannot be watched.
    pub(crate) fn watch(&self, files: &[PathBuf]) -> Option<Arc<Notify>> {
        let flags = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::MOVE_SELF;
        let (written, mut waiters) = (Arc::new(Notify::new()), self.waiters());
        for file in files {
            let watch =
                inotify::add_watch(&self.inotify, file, flags | WatchFlags::ONESHOT).ok()?;
            let of_file = waiters.entry(watch).or_default();
            of_file.retain(|waiter| waiter.strong_count() > 0);
            of_file.push(Arc::downgrade(&written));
        }
        (!files.is_empty()).then_some(written)
    }

    fn waiters(&self) -> MutexGuard<'_, Waiters> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) async fn follow(server: Shared) {
    let transcripts = &server.transcripts;
    while let Ok(mut ready) = transcripts.inotify.readable().await {
        ready.clear_ready();
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&transcripts.inotify, &mut buffer);
        while let Ok(event) = events.next() {
            let is_any = event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            let mut waiters = transcripts.waiters();
            let woken = waiters.extract_if(|&watch, _| is_any || watch == event.wd());
            woken
                .flat_map(|(_, all)| all)
                .filter_map(|it| it.upgrade())
                .for_each(|it| it.notify_one());
        }
    }
}
