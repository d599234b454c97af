//! Runs git on the checkout around a directory, off the server's thread.

use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_protocol::Error;
use rekindle_tasks::{Asker, WorkingTree};
use tokio::time::timeout;

use crate::Answer;
use crate::background::blocking;
use crate::db::Db;
use crate::server::Shared;

/// After this long git is ended, since a filter of the user's may hang.
const PATIENCE: Duration = Duration::from_secs(120);

/// Git is also ended when `stop` comes, or if this is dropped. The files that were copied into a task tend to hold secrets,
/// and Rekindle's own would grow with every look, so `work` sees neither.
pub(crate) async fn within<T: Send + 'static>(
    server: &Shared,
    directory: &Path,
    environment: Environment,
    stop: impl Future,
    work: impl FnOnce(&WorkingTree) -> Answer<T> + Send + 'static,
) -> Answer<T> {
    let (asker, presence) = Asker::new().map_err(|cause| Error::failed("run git", cause))?;
    let task = server.store.read(Db::tasks).await?.into_iter().find(|it| it.holds(directory));
    let copied = task.map(|it| it.assignment.files).unwrap_or_default();
    let (directory, state) = (directory.to_owned(), server.paths.state.clone());
    let mut done = pin!(blocking(move || {
        let tree = WorkingTree::around(&directory, &environment, Some(&asker))?;
        work(&tree.hiding(&copied).hiding_directory(&state))
    }));
    tokio::select! {
        done = &mut done => return done?,
        _ = timeout(PATIENCE, stop) => {}
    }
    drop(presence);
    done.await?
}
