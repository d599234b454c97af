//! What the server keeps up with: files whose changes matter at once, and the agents' first prompts.

mod bedtimes;
mod branches;
mod config;
mod deletion;
mod first_prompts;
mod standings;

use std::io;

pub(crate) use self::deletion::until_deleted;
use crate::server::Shared;
use crate::watch::Watch;

pub(crate) fn start(server: &Shared) -> io::Result<()> {
    let shared = server.clone();
    tokio::spawn(async move { shared.transcripts.wake_waiters().await });
    tokio::spawn(first_prompts::follow(server.clone()));
    tokio::spawn(branches::follow(server.clone(), Watch::new()?));
    tokio::spawn(standings::follow(server.clone(), Watch::new()?));
    tokio::spawn(config::follow(server.clone(), Watch::new()?));
    Ok(())
}
