//! Waiting for files to change.

mod directories;
mod journals;
mod transcripts;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rekindle_os::FileWatch;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub(crate) use self::directories::Directories;
pub(crate) use self::journals::Journals;
pub(crate) use self::transcripts::Transcripts;
use crate::background::register;

pub(crate) async fn until_exists(file: &Path) {
    let Ok(mut watch) = Watch::new() else { return };
    watch.files.follow([file]);
    while !file.exists() {
        watch.changed().await;
    }
}

/// Lets a task wait for a watcher's descriptor.
struct Readiness(AsyncFd<OwnedFd>);

impl Readiness {
    fn of(watcher: &impl AsFd) -> io::Result<Self> {
        register(watcher.as_fd().try_clone_to_owned()?, Interest::READABLE).map(Self)
    }

    /// The caller must then drain the watcher, since only a new change ends the next wait.
    async fn wait(&self) -> io::Result<()> {
        self.0.readable().await.map(|mut ready| ready.clear_ready())
    }
}

pub(crate) struct Watch {
    pub(crate) files: FileWatch,
    readiness: Readiness,
}

impl Watch {
    pub(crate) fn new() -> io::Result<Self> {
        let files = FileWatch::new()?;
        Ok(Self { readiness: Readiness::of(&files)?, files })
    }

    pub(crate) async fn changed(&self) {
        while self.readiness.wait().await.is_ok() {
            if self.files.take_change() {
                return;
            }
        }
        std::future::pending().await
    }
}
