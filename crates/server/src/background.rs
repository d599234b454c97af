//! Small helpers for running on the server's one thread.

use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::time::{Duration, Instant};

use rekindle_protocol::{Code, Error, Remedy};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::Answer;

pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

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

/// A request is dropped when its client leaves. This is for work that must not stop half done.
pub(crate) async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Answer<T>> + Send + 'static,
) -> Answer<T> {
    tokio::spawn(work).await.map_err(|cause| Error::failed("finish the request", cause))?
}

pub(crate) async fn within<T>(
    timeout_ms: Option<u64>,
    waiting_for: &str,
    work: impl Future<Output = Answer<T>>,
) -> Answer<T> {
    Deadline::after(timeout_ms).limit(waiting_for, work).await?
}

/// For a wait that must look at least once, however little time it has.
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) fn after(timeout_ms: Option<u64>) -> Self {
        Self(timeout_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms))))
    }

    pub(crate) async fn limit<T>(
        &self,
        waiting_for: &str,
        work: impl Future<Output = T>,
    ) -> Answer<T> {
        let timed_out = || {
            let hint = Remedy::ListPanes.after("see where it stands");
            Error::new(Code::Timeout, format!("timed out waiting for {waiting_for}"), hint)
        };
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = sleep_until(self.0) => Err(timed_out()),
        }
    }
}

/// With no deadline, for ever.
pub(crate) async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        // A timer would round even the present up to its next millisecond.
        Some(deadline) if deadline <= Instant::now() => tokio::task::yield_now().await,
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
