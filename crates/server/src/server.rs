//! What every task of the server shares.

use std::io;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, Catalog};
use rekindle_archive::Archivist;
use rekindle_archive::index::Indexer;
use rekindle_chat::Listing;
use rekindle_config::Config;
use rekindle_highlight::Painter;
use rekindle_model::{Pane, PaneId};
use rekindle_pane::store::StateDir;
use rekindle_protocol::Paths;
use rekindle_protocol::methods::TaskView;
use rekindle_protocol::view::PaneView;
use rekindle_tasks::Removals;
use rekindle_web::Web;
use tokio::net::UnixStream;
use tokio::sync::{Notify, watch};

use crate::Answer;
use crate::by_name::{Locks, UnderWay};
use crate::hosts::Hosts;
use crate::journals::Folding;
use crate::last_client::LastClient;
use crate::login::LoginEnvironment;
use crate::manifests::Manifests;
use crate::panes::Panes;
use crate::reactions::Reactions;
use crate::store::{Entry, State, Store, World};
use crate::tasks::Standings;
use crate::watch::{Journals, Transcripts};

pub(crate) type Shared = Arc<Server>;

pub(crate) struct Server {
    pub(crate) paths: Paths,
    pub(crate) files: StateDir,
    pub(crate) store: Store,
    pub(crate) panes: Panes,
    pub(crate) folding: Folding,
    pub(crate) journals: Journals,
    pub(crate) transcripts: Transcripts,
    pub(crate) archivist: Archivist,
    pub(crate) indexer: Indexer,
    pub(crate) listing: Mutex<Listing>,
    pub(crate) login: LoginEnvironment,
    pub(crate) last_client: LastClient,
    pub(crate) web: Web,
    pub(crate) hosts: Hosts,
    pub(crate) reactions: Reactions,
    pub(crate) standings: Standings,
    /// Held while a task is made, merged, reset, removed or restored.
    pub(crate) task_locks: Locks,
    /// Held while a conversation is reopened.
    pub(crate) conversation_locks: Locks,
    pub(crate) new_panes: UnderWay<PaneView>,
    pub(crate) new_tasks: UnderWay<TaskView>,
    /// Wakes the sweep of attached files, which rests while there are none.
    pub(crate) uploaded: Notify,
    pub(crate) exit: Notify,
    /// Marked when any review has changed.
    pub(crate) reviews: watch::Sender<()>,
    /// The painter, for as long as a client keeps asking for colours.
    pub(crate) painter: Mutex<Weak<Painter>>,
    manifests: Mutex<Manifests>,
    /// As it was last read, with the bytes that it came from.
    config: Mutex<(Arc<Config>, Option<Vec<u8>>)>,
}

impl Server {
    /// The web endpoint is a client like any other, and gets its connections from `connect`.
    pub(crate) fn new(
        paths: Paths,
        state: State,
        connect: fn(&Shared) -> io::Result<UnixStream>,
    ) -> io::Result<Shared> {
        let config = Config::load(&paths.config_file());
        let files = StateDir(paths.state.clone());
        let (journals, transcripts) = (Journals::new()?, Transcripts::new()?);
        let (archivist, store) = (Archivist::start(files.archive())?, Store::start(state)?);
        let dial = |server: Weak<Self>| {
            Box::new(move || connect(&server.upgrade().ok_or(io::ErrorKind::NotConnected)?))
        };
        Ok(Arc::new_cyclic(|server| Self {
            web: Web::new(paths.state.join("web"), dial(server.clone())),
            manifests: Mutex::new(Manifests::load(paths.manifests(), &files)),
            last_client: LastClient::new(&paths.state),
            indexer: Indexer::new(files.index(), files.archive()),
            files,
            paths,
            journals,
            transcripts,
            archivist,
            listing: Mutex::default(),
            hosts: Hosts::default(),
            reactions: Reactions::default(),
            login: LoginEnvironment::default(),
            panes: Panes::new(config.restore_concurrency.get().into()),
            folding: Folding::default(),
            standings: Standings::default(),
            task_locks: Locks::default(),
            conversation_locks: Locks::default(),
            new_panes: UnderWay::default(),
            new_tasks: UnderWay::default(),
            uploaded: Notify::new(),
            exit: Notify::new(),
            reviews: watch::Sender::default(),
            painter: Mutex::default(),
            store,
            config: Mutex::new((config.into(), None)),
        }))
    }

    pub(crate) fn world(&self) -> Arc<World> {
        self.store.world()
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

    pub(crate) fn adapter_of(&self, pane: &Pane) -> Option<Adapter> {
        pane.shown_agent().map(|agent| self.agents().of(&agent.profile))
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
        self.paths.obstacle().or_else(|| self.world().failure.clone())
    }

    /// For a client that has none of its own, such as a phone.
    pub(crate) async fn environment_or_login(&self, given: Option<Environment>) -> Environment {
        match given {
            Some(environment) => environment,
            None => self.login.with_own_path(&self.files).await,
        }
    }

    pub(crate) fn find(&self, pane: &str) -> Answer<PaneId> {
        self.world().find(pane)
    }

    pub(crate) fn pane(&self, id: PaneId) -> Answer<Arc<Entry>> {
        self.world().entry(id).cloned()
    }

    pub(crate) fn view(&self, id: PaneId) -> Answer<PaneView> {
        Ok(self.pane(id)?.view())
    }

    /// Waits until `check` has an answer, or the pane is closed.
    pub(crate) async fn until<T>(
        &self,
        id: PaneId,
        check: impl Fn(&Pane) -> Option<T>,
    ) -> Answer<T> {
        let mut changes = self.pane(id)?.changed.subscribe();
        loop {
            if let Some(answer) = check(&*self.pane(id)?) {
                return Ok(answer);
            }
            _ = changes.changed().await;
        }
    }

    /// Waits until the pane runs, or it is clear that it will not.
    pub(crate) async fn until_started(&self, id: PaneId) -> Answer<()> {
        self.until(id, |pane| (!pane.is_starting()).then_some(())).await
    }
}
