//! Files whose changes matter at once.

mod branches;
mod config;
mod deletion;

use std::io;

pub(crate) use self::deletion::until_deleted;
use crate::server::Shared;
use crate::watch::Watch;

pub(crate) fn start(server: &Shared) -> io::Result<()> {
    let shared = server.clone();
    tokio::spawn(async move { shared.transcripts.wake_waiters().await });
    tokio::spawn(branches::follow(server.clone(), Watch::new()?));
    tokio::spawn(config::follow(server.clone(), Watch::new()?));
    Ok(())
}
