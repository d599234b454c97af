//! What every task of the server shares.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rekindle_model::{Pane, PaneId};
use rekindle_pane::store::StateDir;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Error, Paths};
use tokio::sync::{Notify, OwnedMutexGuard, Semaphore, watch};

use crate::config::Config;
use crate::fold::Watcher;
use crate::state::State;
use crate::supervise::LoginEnvironment;

pub(crate) type Shared = Arc<Server>;

pub(crate) struct Server {
    pub(crate) paths: Paths,
    pub(crate) files: StateDir,
    pub(crate) watcher: Watcher,
    pub(crate) login: LoginEnvironment,
    /// A restoring pane holds a permit until its program is up.
    pub(crate) pace: Semaphore,
    pub(crate) exit: Notify,
    is_stopping: AtomicBool,
    state: Mutex<State>,
}

impl Server {
    pub(crate) fn new(paths: Paths, state: State, watcher: Watcher) -> Shared {
        let config = Config::load(&paths.config_file());
        Arc::new(Self {
            files: StateDir(paths.state.clone()),
            paths,
            watcher,
            login: LoginEnvironment::default(),
            pace: Semaphore::new(config.restore_concurrency.get().into()),
            exit: Notify::new(),
            is_stopping: AtomicBool::new(false),
            state: Mutex::new(state),
        })
    }

    /// Never held across an `await`. A panic cannot leave it half changed.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn config(&self) -> Config {
        Config::load(&self.paths.config_file())
    }

    pub(crate) fn find(&self, pane: &str) -> Result<PaneId, Error> {
        self.state().find(pane)
    }

    pub(crate) fn pane(&self, id: PaneId) -> Result<Pane, Error> {
        Ok(self.state().slot(id)?.pane.clone())
    }

    pub(crate) fn view(&self, id: PaneId) -> Result<PaneView, Error> {
        Ok(self.state().slot(id)?.view())
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.state().changed.subscribe()
    }

    /// Waits until `check` has an answer, or the pane is closed.
    pub(crate) async fn until<T>(
        &self,
        id: PaneId,
        check: impl Fn(&Pane) -> Option<T>,
    ) -> Result<T, Error> {
        let mut changes = self.changes();
        loop {
            if let Some(answer) = check(&self.state().slot(id)?.pane) {
                return Ok(answer);
            }
            _ = changes.changed().await;
        }
    }

    /// Waits until the pane runs, or it is clear that it will not.
    pub(crate) async fn until_started(&self, id: PaneId) -> Result<(), Error> {
        self.until(id, |pane| (!pane.is_starting()).then_some(())).await
    }

    /// The right to start or stop the pane's keeper.
    pub(crate) async fn keeping(&self, id: PaneId) -> Result<OwnedMutexGuard<()>, Error> {
        let lock = self.state().slot(id)?.keeping.clone();
        Ok(lock.lock_owned().await)
    }

    /// From now on no keeper is started.
    pub(crate) fn begin_stopping(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }
}
