//! Small helpers for running on the server's one thread.

use std::io;
use std::os::fd::OwnedFd;

use rekindle_protocol::{Code, Error};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// For work that has no caller to fail to. That a pane was closed meanwhile is no failure.
pub(crate) fn log<T>(result: Result<T, Error>) {
    if let Some(error) = result.err().filter(|error| error.code != Code::UnknownPane) {
        tracing::error!("{error}");
    }
}

pub(crate) fn in_background(work: impl Future<Output = Result<(), Error>> + Send + 'static) {
    tokio::spawn(async { log(work.await) });
}

/// Runs slow file or process work off the server's one thread.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|cause| Error::failed("finish the request", cause))
}

pub(crate) fn register(fd: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: the descriptor is owned, so it stays open and the same for as long as it is registered.
    Ok(unsafe { AsyncFd::register_with_interest(fd, interest) }?)
}
