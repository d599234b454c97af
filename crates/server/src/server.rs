//! What every task of the server shares.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rekindle_agents::Catalog;
use rekindle_agents::environment::Environment;
use rekindle_archive::Archivist;
use rekindle_chat::Index;
use rekindle_config::Config;
use rekindle_model::{Pane, PaneId};
use rekindle_pane::store::StateDir;
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Error, Paths};
use rekindle_tasks::Removals;
use rekindle_web::{Dial, Web};
use tokio::sync::{Notify, OwnedMutexGuard, Semaphore, watch};

use crate::api;
use crate::hosts::Hosts;
use crate::manifests::Manifests;
use crate::reactions::Reactions;
use crate::state::State;
use crate::supervise::LoginEnvironment;
use crate::visitor::Visitor;
use crate::watch::{Journals, Transcripts};

pub(crate) type Shared = Arc<Server>;

pub(crate) struct Server {
    pub(crate) paths: Paths,
    pub(crate) files: StateDir,
    pub(crate) journals: Journals,
    pub(crate) transcripts: Transcripts,
    pub(crate) archivist: Archivist,
    pub(crate) index: Mutex<Index>,
    pub(crate) login: LoginEnvironment,
    pub(crate) visitor: Visitor,
    pub(crate) web: Web,
    pub(crate) hosts: Hosts,
    pub(crate) reactions: Reactions,
    /// A restoring pane holds a permit until its program is up.
    pub(crate) pace: Semaphore,
    /// Greeting every keeper at once could use up the limit of open files.
    pub(crate) greetings: Semaphore,
    pub(crate) task_locks: api::TaskLocks,
    pub(crate) exit: Notify,
    is_stopping: AtomicBool,
    state: Mutex<State>,
    manifests: Mutex<Manifests>,
    /// As it was last read, with the bytes that it came from.
    config: Mutex<(Arc<Config>, Option<Vec<u8>>)>,
}

impl Server {
    pub(crate) fn new(paths: Paths, state: State) -> io::Result<Shared> {
        let config = Config::load(&paths.config_file());
        let files = StateDir(paths.state.clone());
        let (journals, transcripts) = (Journals::new()?, Transcripts::new()?);
        let archivist = Archivist::start(files.archive())?;
        Ok(Arc::new_cyclic(|server| Self {
            web: Web::new(paths.state.join("web"), dial(server.clone())),
            manifests: Mutex::new(Manifests::load(paths.manifests(), &files)),
            visitor: Visitor::new(&paths.state),
            files,
            paths,
            journals,
            transcripts,
            archivist,
            index: Mutex::default(),
            hosts: Hosts::default(),
            reactions: Reactions::default(),
            login: LoginEnvironment::default(),
            pace: Semaphore::new(config.restore_concurrency.get().into()),
            greetings: Semaphore::new(64),
            task_locks: api::TaskLocks::default(),
            exit: Notify::new(),
            is_stopping: AtomicBool::new(false),
            state: Mutex::new(state),
            config: Mutex::new((config.into(), None)),
        }))
    }

    /// Never held across an `await`. A panic cannot leave it half changed.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It is read when it is needed, so a change takes effect at once.
    pub(crate) fn config(&self) -> Arc<Config> {
        let (config, source) = &mut *self.config.lock().unwrap_or_else(PoisonError::into_inner);
        let path = self.paths.config_file();
        let bytes = std::fs::read(&path).unwrap_or_else(|cause| cause.to_string().into_bytes());
        if source.as_ref() != Some(&bytes) {
            (*config, *source) = (config.reloaded(&path).into(), Some(bytes));
        }
        config.clone()
    }

    pub(crate) fn manifests(&self) -> Manifests {
        self.manifests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn reload_manifests(&self) {
        *self.manifests.lock().unwrap_or_else(PoisonError::into_inner) =
            Manifests::load(self.paths.manifests(), &self.files);
    }

    pub(crate) fn agents(&self) -> Catalog {
        self.manifests().catalog
    }

    /// Beside the worktrees, which the user may have put on another disk.
    pub(crate) fn removals(&self) -> Removals {
        Removals(self.paths.state.join("worktrees/.removed"))
    }

    /// Mistakes in the config file and in the manifests.
    pub(crate) fn mistakes(&self) -> Vec<String> {
        self.config().problems.iter().cloned().chain(self.manifests().problems()).collect()
    }

    /// Why nothing can be saved now, if that is so.
    pub(crate) fn obstacle(&self) -> Option<String> {
        self.paths.obstacle().or_else(|| self.state().failure.clone())
    }

    /// For a client that has none of its own, such as a phone.
    pub(crate) async fn environment_or_login(&self, given: Option<Environment>) -> Environment {
        match given {
            Some(environment) => environment,
            None => self.login.with_own_path(&self.files).await,
        }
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

fn dial(server: Weak<Server>) -> Dial {
    Box::new(move || api::connect(&server.upgrade().ok_or(io::ErrorKind::NotConnected)?))
}
