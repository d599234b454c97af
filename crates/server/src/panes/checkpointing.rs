//! Keeps a checkpoint of the pane's checkout at the start and the end of each turn. The agent never
//! waits for one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::checkpointing::{Due, Followed, Turns};
use rekindle_model::{Pane, PaneId};
use rekindle_os::{self as os, clock};
use rekindle_tasks::{Checkpoints, WorkingTree};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::timeout;

use super::Owner;
use crate::background::{blocking, log, to_the_end};
use crate::server::Shared;
use crate::{Answer, checkout};

/// How long a script that waits for a turn also waits for its checkpoint.
const LONGEST_HOLD_UP: Duration = Duration::from_secs(1);
/// With no snapshot from before it, a turn that ended longer ago than this is passed over.
const STALE_MS: i64 = 10_000;

#[derive(Default)]
pub(crate) struct Checkpointing {
    /// Held while the checkpoints are changed.
    lock: Arc<Mutex<()>>,
    /// The time at which a prompt was last about to be typed, which is the best for a snapshot.
    prompt_due_ms: watch::Sender<i64>,
    pub(crate) changed: watch::Sender<()>,
    /// Set while the pane is being closed.
    is_halted: watch::Sender<bool>,
}

impl Checkpointing {
    /// Runs `work` while nothing is written to the checkpoints. A snapshot that is under way is ended.
    pub(super) async fn halted<T>(&self, work: impl Future<Output = T>) -> T {
        self.is_halted.send_replace(true);
        let _alone = self.lock.lock().await;
        let outcome = work.await;
        self.is_halted.send_replace(false);
        outcome
    }

    pub(super) fn expect_prompt(&self) {
        self.prompt_due_ms.send_replace(clock::now_ms());
    }
}

/// Runs until the pane is closed.
pub(super) async fn follow(owner: &Owner) -> Answer<()> {
    let (mut known, mut prompts) =
        (Turns::default(), owner.checkpointing.prompt_due_ms.subscribe());
    loop {
        let moved = |pane: &Pane| Some(Turns::of(pane)).filter(|now| *now != known);
        tokio::select! {
            biased;
            _ = prompts.changed() => log(owner.prepare_for_prompt().await),
            now = owner.server.until(owner.id, moved) => {
                known = now?;
                log(owner.settle_checkpoints().await);
            }
        }
    }
}

/// What is known before git is asked.
struct Outlook {
    followed: Followed,
    has_begun: bool,
    /// The checkout of the turn that is open, or else the pane's directory if that is in one.
    directory: Option<PathBuf>,
}

impl Owner {
    /// Lets a script edit files as soon as it hears that a turn is over, without that counting as the
    /// turn's work.
    pub(crate) async fn await_checkpoint(server: &Shared, pane: PaneId) {
        if let Ok(owner) = Self::of(server, pane)
            && owner.pane().is_ok_and(|it| it.status.turns > 0 && !Turns::of(&it).is_under_way())
        {
            _ = timeout(LONGEST_HOLD_UP, owner.settle_checkpoints()).await;
        }
    }

    /// Takes the checkpoints that are due. No more are taken until the result is dropped.
    pub(crate) async fn settle_checkpoints(&self) -> Answer<OwnedMutexGuard<()>> {
        let owner = self.clone();
        to_the_end(async move {
            let alone = owner.checkpointing.lock.clone().lock_owned().await;
            while owner.follow_turns().await? {
                owner.checkpointing.changed.send_replace(());
            }
            Ok(alone)
        })
        .await
    }

    pub(crate) fn checkpoints(&self) -> Checkpoints {
        Checkpoints(self.server.files.pane(self.id).checkpoints())
    }

    /// Git gets the pane's variables, so that it finds the user's settings and filters.
    pub(crate) fn git_environment(&self) -> Environment {
        self.notes().environment.clone().unwrap_or_else(os::environment)
    }

    /// Like [`Self::in_checkout`], for work that can be broken off when the pane is closed.
    async fn take_snapshot(
        &self,
        directory: &Path,
        work: impl FnOnce(&Checkpoints, &WorkingTree, &[&Pane]) -> Answer<()> + Send + 'static,
    ) -> Answer<()> {
        let mut is_halted = self.checkpointing.is_halted.subscribe();
        self.in_checkout(directory, async move { is_halted.wait_for(|it| *it).await.is_ok() }, work)
            .await
    }

    /// `work` also gets the other panes whose agents run in that checkout.
    pub(crate) async fn in_checkout<T: Send + 'static>(
        &self,
        directory: &Path,
        stop: impl Future,
        work: impl FnOnce(&Checkpoints, &WorkingTree, &[&Pane]) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (checkpoints, world, id) = (self.checkpoints(), self.server.world(), self.id);
        checkout::within(&self.server, directory, self.git_environment(), stop, move |tree| {
            let others = world.panes().filter(|it| it.id != id && it.shown_agent().is_some());
            let others =
                Vec::from_iter(others.filter(|it| it.is_agent_running() && tree.holds(&it.cwd)));
            work(&checkpoints, tree, &others)
        })
        .await
    }

    async fn prepare_for_prompt(&self) -> Answer<()> {
        let due_ms = *self.checkpointing.prompt_due_ms.borrow();
        let _alone = self.settle_checkpoints().await?;
        let Outlook { followed, directory, .. } = self.outlook().await?;
        let has_agent = self.pane()?.addressee().is_some();
        if let Some(directory) = directory.filter(|_| has_agent && !followed.is_open) {
            // The turn tries again, and keeps the reason if it fails too.
            _ = self
                .take_snapshot(&directory, move |it, tree, _| it.prepare(tree, due_ms, true))
                .await;
        }
        Ok(())
    }

    async fn outlook(&self) -> Answer<Outlook> {
        let (checkpoints, cwd) = (self.checkpoints(), self.pane()?.cwd.clone());
        let is_wanted = self.server.config().checkpoints;
        blocking(move || {
            let progress = checkpoints.progress();
            let (turn, is_open) = (progress.turn, progress.open.is_some());
            let followed =
                Followed { turn, is_open, has_snapshot: progress.has_snapshot_around(&cwd) };
            let here = Some(cwd).filter(|it| is_wanted && WorkingTree::may_be_around(it));
            Outlook {
                followed,
                has_begun: progress.has_begun(),
                directory: progress.open.map(|it| it.checkout).or(here),
            }
        })
        .await
    }

    /// Takes the next checkpoint that is due, and returns whether there was one of a turn.
    async fn follow_turns(&self) -> Answer<bool> {
        let (Outlook { followed, has_begun, directory }, id) = (self.outlook().await?, self.id);
        let (due, directory) = match (Turns::of(&*self.pane()?).due(followed), directory) {
            (Some(due), Some(directory)) => (due, directory),
            // The turn would otherwise be caught up with once the pane is in a checkout again.
            (Some(Due::Begin(turn)), None) if has_begun => return self.pass_over(turn, None).await,
            _ => return Ok(false),
        };
        let (Due::Begin(turn) | Due::End(turn)) = due else {
            let now = clock::now_ms();
            _ = self
                .take_snapshot(&directory, move |it, tree, _| it.prepare(tree, now, false))
                .await;
            return Ok(false);
        };
        let times = self.server.store.read(move |db| db.times_of_turn(id, turn)).await?;
        let [began, ended] = times.map(|it| it.unwrap_or_else(clock::now_ms));
        let is_stale = !followed.has_snapshot && ended + STALE_MS < clock::now_ms();
        let taken = self.take_snapshot(&directory, move |checkpoints, tree, others| {
            let others = Vec::from_iter(others.iter().map(|it| it.label()));
            match due {
                Due::End(_) => checkpoints.end(tree, ended, &others),
                _ if is_stale => checkpoints.pass_over(turn, None),
                _ => checkpoints.begin(tree, turn, began, &others),
            }
        });
        match taken.await {
            Ok(()) => Ok(true),
            Err(error) => self.pass_over(turn, Some(error.message)).await,
        }
    }

    async fn pass_over(&self, turn: u64, problem: Option<String>) -> Answer<bool> {
        // The problem may only be that the pane has been closed.
        self.pane()?;
        let checkpoints = self.checkpoints();
        blocking(move || checkpoints.pass_over(turn, problem)).await?.map(|()| true)
    }
}
