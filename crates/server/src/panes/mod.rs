//! Each pane's owner: the one task that starts and stops its keeper, and types into it.
//!
//! Everything else sends it messages, through an [`Owner`]. What it does unasked is decided in
//! the model, by `supervision` and `typing`.

pub(crate) mod answering;
mod archiving;
pub(crate) mod arming;
mod checkpointing;
mod continuing;
pub(crate) mod creating;
pub(crate) mod forking;
mod in_shell;
mod interrupting;
mod keepers;
mod life;
mod memory;
mod relocation;
mod restoring;
pub(crate) mod resuming;
pub(crate) mod sleeping;
mod terminal;
mod typing;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rekindle_agents::environment::Environment;
use rekindle_model::PaneId;
use rekindle_model::continuing::Stagger;
use rekindle_model::supervision::Supervisor;
use tokio::sync::{Notify, Semaphore, mpsc, oneshot, watch};

pub(crate) use self::archiving::{await_saves, sweep_archive, with_archive};
pub(crate) use self::keepers::terminal_variables;
pub(crate) use self::life::{halt_all, take_over};
pub(crate) use self::restoring::{agent_environment, environment_for};
use crate::Answer;
use crate::background::{Boxed, log};
use crate::server::Shared;
use crate::store::unknown_pane;

/// How many messages of a kind may wait for an owner. Further senders wait with theirs.
const INBOX: usize = 8;

type Reply<T> = oneshot::Sender<Answer<T>>;

/// What the owners share.
pub(crate) struct Panes {
    owners: Mutex<BTreeMap<PaneId, Owner>>,
    /// A restoring pane holds a permit until its program is up.
    pace: Arc<Semaphore>,
    /// Greeting every keeper at once could use up the limit of open files.
    greetings: Semaphore,
    /// The panes that this server has brought back, until a client has been told.
    restored: Mutex<Vec<PaneId>>,
    stagger: Mutex<Stagger>,
    /// Once the server is stopping, no keeper is started.
    is_stopping: AtomicBool,
}

impl Panes {
    pub(crate) fn new(restoring_at_once: usize) -> Self {
        Self {
            owners: Mutex::default(),
            pace: Semaphore::new(restoring_at_once).into(),
            greetings: Semaphore::new(64),
            restored: Mutex::default(),
            stagger: Mutex::default(),
            is_stopping: AtomicBool::default(),
        }
    }

    pub(crate) fn take_restored(&self) -> Vec<PaneId> {
        std::mem::take(&mut lock(&self.restored))
    }
}

/// The way to a pane's owner.
#[derive(Clone)]
pub(crate) struct Owner(Arc<Address>);

pub(crate) struct Address {
    pub(crate) server: Shared,
    pub(crate) id: PaneId,
    orders: mpsc::Sender<Box<life::Order>>,
    prompts: mpsc::Sender<Box<typing::Request>>,
    presses: mpsc::Sender<Box<Press>>,
    /// Set while its keeper is being started or stopped.
    is_busy: watch::Sender<bool>,
    /// Notified when it is not known whether the keeper answers.
    greeting_due: Notify,
    pub(crate) checkpointing: checkpointing::Checkpointing,
    notes: Mutex<Notes>,
}

/// What the owner keeps only in memory, and others may need while it is busy.
#[derive(Default)]
pub(crate) struct Notes {
    /// What its last keeper was started with, secrets included.
    environment: Option<Environment>,
    /// Credentials for the agent that its shell is about to resume.
    pub(crate) lent: Environment,
    /// When a client last attached, unless it is known that none still is.
    pub(crate) attached: Option<Instant>,
    /// The bytes that the last event about its memory told of.
    announced_memory: u64,
}

/// Keys that act on the turn that is under way. They take turns, so that a second answer finds its
/// decision over.
enum Press {
    Answer(answering::Request, Reply<()>),
    Interrupt(Reply<()>),
}

impl std::ops::Deref for Owner {
    type Target = Address;

    fn deref(&self) -> &Address {
        &self.0
    }
}

impl Owner {
    /// By the pane's id or its name.
    pub(crate) fn find(server: &Shared, pane: &str) -> Answer<Self> {
        Self::of(server, server.find(pane)?)
    }

    /// A new pane gets its owner when that is first asked for.
    pub(crate) fn of(server: &Shared, id: PaneId) -> Answer<Self> {
        server.pane(id)?;
        let known = lock(&server.panes.owners).get(&id).cloned();
        Ok(known.unwrap_or_else(|| Self::spawn(server, id, Some(Supervisor::default()))))
    }

    /// With no supervisor, the pane is yet to be taken over from the last server.
    fn spawn(server: &Shared, id: PaneId, supervisor: Option<Supervisor>) -> Self {
        let ((orders, order_inbox), (prompts, prompt_inbox), (presses, press_inbox)) =
            (mpsc::channel(INBOX), mpsc::channel(INBOX), mpsc::channel(INBOX));
        let (server, (is_busy, greeting_due, notes)) = (server.clone(), Default::default());
        let checkpointing = Default::default();
        let owner = Self(
            Address {
                server,
                id,
                orders,
                prompts,
                presses,
                is_busy,
                greeting_due,
                checkpointing,
                notes,
            }
            .into(),
        );
        lock(&owner.server.panes.owners).insert(id, owner.clone());
        let this = owner.clone();
        tokio::spawn(async move {
            // None of these holds up another. All end once the pane has been closed.
            let beside = async {
                let typing = async { log(typing::drive(&this, prompt_inbox).await) };
                let archiving = async { log(archiving::follow(&this).await) };
                tokio::join!(
                    typing,
                    archiving,
                    async { log(checkpointing::follow(&this).await) },
                    async { log(memory::follow(&this).await) },
                    async { log(continuing::follow(&this).await) },
                    this.press_keys(press_inbox),
                    this.greet_when_due()
                );
                std::future::pending().await
            };
            tokio::select! {
                biased;
                ended = life::live(&this, supervisor, order_inbox) => log(ended),
                () = beside => {}
            }
            lock(&this.server.panes.owners).remove(&id);
        });
        owner
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        lock(&self.notes)
    }

    /// Sends a message, and waits for its reply.
    async fn ask<M, T>(
        &self,
        inbox: &mpsc::Sender<Box<M>>,
        message: impl FnOnce(Reply<T>) -> M,
    ) -> Answer<T> {
        let (reply, answer) = oneshot::channel();
        _ = inbox.send(message(reply).into()).await;
        answer.await.map_err(|_| unknown_pane(&self.id.to_string()))?
    }

    /// Nothing is pressed once the caller has left, so an answer that timed out grants nothing later.
    async fn press_keys(&self, mut inbox: mpsc::Receiver<Box<Press>>) {
        while let Some(press) = inbox.recv().await {
            let (work, mut reply): (Boxed<'_, _>, _) = match *press {
                Press::Answer(request, reply) => (Box::pin(answering::give(self, request)), reply),
                Press::Interrupt(reply) => (Box::pin(interrupting::drive(self)), reply),
            };
            tokio::select! {
                biased;
                () = reply.closed() => {}
                result = work => drop(reply.send(result)),
            }
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
