//! The database, and what it holds in memory.
//!
//! One thread makes every change, so that no sync or copy holds up the server's own. After each
//! change it publishes a [`World`], which anyone can read without waiting.

mod cleaning;
mod events;
mod folding;
mod mirror;
mod queue;
mod state;
mod world;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use rekindle_model::{PaneId, Record};
use rekindle_protocol::Error;
use rekindle_protocol::view::Findings;
use tokio::sync::{Notify, oneshot, watch};

pub(crate) use self::events::cursor_expired;
pub(crate) use self::state::State;
pub(crate) use self::world::{Entry, World, unknown_pane};
use crate::Answer;
use crate::background::log;
use crate::db::{Db, DbResult, Durability, Writer};

type Job = Box<dyn FnOnce(&mut State) + Send>;

pub(crate) struct Store {
    jobs: mpsc::Sender<Job>,
    world: watch::Receiver<Arc<World>>,
    /// Notified of each change that the database's good copy should soon have too.
    pub(crate) copy_outdated: Arc<Notify>,
}

impl Store {
    pub(crate) fn start(mut state: State) -> io::Result<Self> {
        state.publish();
        let (jobs, inbox) = mpsc::channel::<Job>();
        let (world, copy_outdated) = (state.published.subscribe(), state.copy_outdated.clone());
        // A job that panics has changed nothing but what it had committed, and its caller is told.
        let work = move || {
            inbox.iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(|| job(&mut state))))
        };
        std::thread::Builder::new().name("store".to_owned()).spawn(work)?;
        Ok(Self { jobs, world, copy_outdated })
    }

    pub(crate) fn world(&self) -> Arc<World> {
        self.world.borrow().clone()
    }

    /// Marked at every commit.
    pub(crate) fn changes(&self) -> watch::Receiver<Arc<World>> {
        let mut changes = self.world.clone();
        changes.mark_unchanged();
        changes
    }

    /// Jobs run in the order of these calls, and to their end even if nobody waits for them.
    pub(crate) fn run<T, F>(&self, job: F) -> impl Future<Output = Answer<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut State) -> Answer<T> + Send + 'static,
    {
        let (reply, result) = oneshot::channel();
        _ = self.jobs.send(Box::new(move |state| {
            let result = job(state);
            state.publish();
            _ = reply.send(result);
        }));
        async { result.await.map_err(|cause| Error::failed("use the database", cause))? }
    }

    /// Returns once the jobs so far are done. No later one runs, so the next server may start.
    pub(crate) async fn halt(&self) {
        let (reply, halted) = oneshot::channel();
        _ = self.jobs.send(Box::new(|_| {
            _ = reply.send(());
            loop {
                std::thread::park();
            }
        }));
        _ = halted.await;
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db) -> DbResult<T> + Send + 'static,
    ) -> Answer<T> {
        self.run(|state| Ok(query(&state.db)?)).await
    }

    pub(crate) async fn commit<T: Send + 'static>(
        &self,
        durability: Durability,
        changes: impl FnOnce(&Writer<'_>) -> DbResult<T> + Send + 'static,
    ) -> Answer<T> {
        self.run(move |state| state.commit(durability, changes)).await
    }

    pub(crate) async fn catch_up(&self, id: PaneId) -> Answer<()> {
        self.run(move |state| state.catch_up(id)).await
    }

    pub(crate) async fn record(&self, id: PaneId, record: Record) -> Answer<()> {
        self.run(move |state| state.record(id, &record)).await
    }

    pub(crate) async fn find_out(
        &self,
        id: PaneId,
        change: impl FnOnce(&mut Findings) + Send + 'static,
    ) {
        log(self.run(move |state| state.find_out(id, change)).await);
    }
}
