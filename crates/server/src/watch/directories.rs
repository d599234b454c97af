//! Waits for any change in a set of directories.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_os::{Trigger, Watcher};

use super::Readiness;

/// How often directories are looked at if the system has no watches left for them.
const UNWATCHED_PAUSE: Duration = Duration::from_secs(3);

pub(crate) struct Directories(Option<Watcher>);

impl Directories {
    /// This blocks for a moment if there are thousands.
    pub(crate) fn watch(directories: &[PathBuf]) -> Self {
        let watches_all = |watcher: &Watcher| {
            let mut failures =
                directories.iter().filter_map(|it| watcher.add(it, Trigger::Anything).err());
            failures
                .all(|it| matches!(it.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied))
        };
        Self(Watcher::new().ok().filter(watches_all))
    }

    /// Returns once something may have changed since the watch was set.
    pub(crate) async fn changed(&self) {
        match self.0.as_ref().map(Readiness::of) {
            Some(Ok(readiness)) if readiness.wait().await.is_ok() => {}
            _ => tokio::time::sleep(UNWATCHED_PAUSE).await,
        }
    }
}

/// Closing the watches takes the kernel tens of milliseconds, for which the server's thread must not wait.
impl Drop for Directories {
    fn drop(&mut self) {
        if let Some((watcher, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn_blocking(|| drop(watcher));
        }
    }
}
