//! Files whose changes matter at once.

mod branches;
mod config;
mod journals;
mod state;
mod transcripts;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rekindle_os::FileWatch;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub(crate) use self::journals::Journals;
pub(crate) use self::state::until_deleted;
pub(crate) use self::transcripts::Transcripts;
use crate::background::register;
use crate::server::Shared;

pub(crate) fn start(server: &Shared) -> io::Result<()> {
    tokio::spawn(branches::follow(server.clone(), Watch::new()?));
    tokio::spawn(config::follow(server.clone(), Watch::new()?));
    tokio::spawn(transcripts::follow(server.clone()));
    Ok(())
}

pub(crate) async fn until_exists(file: &Path) {
    let Ok(mut watch) = Watch::new() else { return };
    watch.files.follow([file]);
    while !file.exists() {
        watch.changed().await;
    }
}

struct Watch {
    files: FileWatch,
    readiness: AsyncFd<OwnedFd>,
}

impl Watch {
    fn new() -> io::Result<Self> {
        let files = FileWatch::new()?;
        Ok(Self {
            readiness: register(files.as_fd().try_clone_to_owned()?, Interest::READABLE)?,
            files,
        })
    }

    async fn changed(&self) {
        while let Ok(mut ready) = self.readiness.readable().await {
            ready.clear_ready();
            if self.files.take_change() {
                return;
            }
        }
        std::future::pending().await
    }
}
