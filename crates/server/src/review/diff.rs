//! `pane.diff`.

use std::future::pending;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rekindle_agents::environment::Environment;
use rekindle_model::text::counted;
use rekindle_model::{Pane, Task};
use rekindle_protocol::methods::{DiffPane, PaneDiff, TurnView};
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::{Checkpoints, Detail, Listing, Survey, Turn, WorkingTree, Worktree};

use super::Subject;
use crate::background::{blocking, within};
use crate::panes::Owner;
use crate::server::Shared;
use crate::watch::Directories;
use crate::{Answer, checkout};

/// Changes come in bursts, so a look waits this long after the first.
const SETTLING: Duration = Duration::from_millis(100);

pub(crate) async fn diff(server: Shared, params: DiffPane) -> Answer<PaneDiff> {
    within(params.timeout_ms, "a change", async {
        loop {
            let (subject, began) = (Subject::find(&server, &params.pane).await?, Instant::now());
            let owner = subject.owner.clone();
            let changed = owner.as_ref().map(until_changed);
            let directories = match look(&server, subject, &params).await? {
                Outcome::New(diff) => return Ok(*diff),
                Outcome::Same(directories) => directories,
            };
            // A file that git ignores may be written all the time, and must not keep a core busy.
            let rested = tokio::time::Instant::now() + 3 * began.elapsed();
            tokio::select! {
                Some(()) = async { directories.as_ref()?.changed().await; Some(()) } => {}
                Some(changed) = async { Some(changed?.await) } => changed?,
                else => pending().await,
            }
            tokio::time::sleep_until(rested.max(tokio::time::Instant::now() + SETTLING)).await;
        }
    })
    .await
}

/// Waits for a change, from the time of this call, to what a diff says of the pane.
fn until_changed(owner: &Owner) -> impl Future<Output = Answer<()>> {
    let facts = |pane: &Pane| (pane.cwd.clone(), pane.addressee().is_some());
    let (mut checkpoints, known) =
        (owner.checkpointing.changed.subscribe(), owner.pane().map(|it| facts(&it)));
    async move {
        let known = known?;
        tokio::select! {
            _ = checkpoints.changed() => Ok(()),
            moved = owner.server.until(owner.id, |now| (facts(now) != known).then_some(())) => moved,
        }
    }
}

enum Outcome {
    New(Box<PaneDiff>),
    /// The client has this version. These are watched if files may yet change it.
    Same(Option<Directories>),
}

/// What is compared with what.
enum Scope {
    Checkout(Option<Box<Task>>, Environment),
    OpenTurn(Checkpoints),
    Turn(Checkpoints, Box<Turn>),
}

async fn look(server: &Shared, subject: Subject, params: &DiffPane) -> Answer<Outcome> {
    let Subject { owner, task, addressee, .. } = subject;
    let (ended, open) = match &owner {
        Some(owner) => turns_of(owner).await?,
        None => Default::default(),
    };
    let turns = Vec::from_iter(ended.iter().map(view_of).chain(open.iter().map(view_of_open)));
    let turn = params.turn.or(turns.last().map(|it| it.number).filter(|_| params.last_turn));
    let environment = server.environment_or_login(owner.as_ref().map(Owner::git_environment)).await;
    let mut diff = PaneDiff {
        task: task.as_ref().map(|it| it.name().to_owned()),
        addressee,
        turn,
        turns,
        ..PaneDiff::default()
    };

    let (directory, scope): (PathBuf, _) = match (owner, task) {
        (Some(owner), _) if let Some(open) = open.filter(|it| Some(it.number) == turn) => {
            (diff.scope, diff.warnings) = (view_of_open(&open).label, open.caveats());
            (open.checkout, Scope::OpenTurn(owner.checkpoints()))
        }
        (Some(owner), _) if turn.is_some() || params.last_turn => {
            let turn = find_turn(&ended, turn, &params.pane)?;
            let state = if turn.undone_ms().is_some() { ", undone" } else { "" };
            (diff.scope, diff.warnings) = (format!("turn {}{state}", turn.number), turn.caveats());
            (turn.checkout.clone(), Scope::Turn(owner.checkpoints(), turn.clone().into()))
        }
        (_, Some(task)) if turn.is_none() && !params.last_turn => {
            diff.scope = "all changes".to_owned();
            // Where the worktree is gone, git could not even start, and the task knows better why.
            Worktree::of(&task, &environment, None).require()?;
            (task.worktree().to_owned(), Scope::Checkout(Some(task.into()), environment.clone()))
        }
        (Some(owner), _) => {
            diff.scope = "uncommitted changes".to_owned();
            (owner.pane()?.cwd.clone(), Scope::Checkout(None, environment.clone()))
        }
        (None, _) => return Err(no_turns(&params.pane)),
    };
    let params = params.clone();
    checkout::within(server, &directory, environment, pending::<()>(), move |tree| {
        scope.compare(tree, diff, &params)
    })
    .await
}

impl Scope {
    /// Where git writes when a task's base moves.
    fn directories_of_base(&self) -> Vec<PathBuf> {
        let Self::Checkout(Some(task), environment) = self else { return Vec::new() };
        let files = Worktree::of(task, environment, None).files_to_watch();
        files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect()
    }

    /// Completes `diff`, unless the client has that version already.
    fn compare(&self, tree: &WorkingTree, diff: PaneDiff, params: &DiffPane) -> Answer<Outcome> {
        let (detail, known) = (Detail::of(params.stat, params.lines), params.changed_since.clone());
        let base = match self {
            Self::Checkout(Some(task), environment) => {
                let followed =
                    Worktree::of(task, environment, None).follow().unwrap_or(Task::clone(task));
                Some(Worktree::of(&followed, environment, None).base_of_diff()?)
            }
            _ => None,
        };
        let version_of = |files: Option<&Survey<'_>>| {
            let mut hasher = DefaultHasher::new();
            (tree.top(), diff.turn, &diff.turns, diff.addressee, &base, files.map(Survey::version))
                .hash(&mut hasher);
            format!("{:x}", hasher.finish())
        };
        let wants_preview = params.preview && known.is_none() && matches!(self, Self::Checkout(..));
        let preview = if wants_preview { tree.preview(base.as_deref(), detail)? } else { None };
        let partial = preview.is_some();
        let (version, listing) = if let Some(preview) = preview {
            ("partial".to_owned(), preview)
        } else if let Self::Turn(checkpoints, turn) = self {
            if known == Some(version_of(None)) {
                return Ok(Outcome::Same(None));
            }
            (version_of(None), checkpoints.diff(tree, turn, detail)?)
        } else {
            let mut now = tree.survey()?;
            if known == Some(version_of(Some(&now))) {
                // The files are looked at again, so that no change falls between the look and the watch.
                let watched =
                    Directories::watch(&[now.directories(), self.directories_of_base()].concat());
                now = tree.survey()?;
                if known == Some(version_of(Some(&now))) {
                    return Ok(Outcome::Same(Some(watched)));
                }
            }
            let listing = match self {
                Self::OpenTurn(checkpoints) => checkpoints.diff_so_far(&now, detail)?,
                _ => now.diff(base.as_deref(), detail)?,
            };
            (version_of(Some(&now)), listing)
        };
        let Listing { files, patch } = listing;
        Ok(Outcome::New(
            PaneDiff { checkout: tree.top().to_owned(), files, patch, partial, version, ..diff }
                .into(),
        ))
    }
}

/// Those that have ended, and the one that is under way.
async fn turns_of(owner: &Owner) -> Answer<(Vec<Turn>, Option<Turn>)> {
    // A checkout's diff can be read even if checkpoints cannot be saved.
    let (_alone, checkpoints) = (owner.settle_checkpoints().await.ok(), owner.checkpoints());
    blocking(move || (checkpoints.turns(), checkpoints.progress().open)).await
}

fn view_of(turn: &Turn) -> TurnView {
    let (number, undone) = (turn.number, turn.undone_ms().is_some());
    let files = turn.problem.is_none().then(|| turn.files());
    let state = match files {
        None => "no checkpoint".to_owned(),
        Some(0) => "no changes".to_owned(),
        Some(count) => counted(count, "file"),
    };
    let label = format!("turn {number}, {state}{}", if undone { ", undone" } else { "" });
    TurnView { number, files, undone, label }
}

fn view_of_open(&Turn { number, .. }: &Turn) -> TurnView {
    TurnView { number, files: None, undone: false, label: format!("turn {number}, under way") }
}

/// With no `number`, the pane has no turn at all.
pub(super) fn find_turn<'a>(
    turns: &'a [Turn],
    number: Option<u64>,
    pane: &str,
) -> Answer<&'a Turn> {
    let (Some(number), Some((first, last))) = (number, turns.first().zip(turns.last())) else {
        return Err(no_turns(pane));
    };
    let (message, advice) = match turns.iter().find(|it| it.number == number) {
        Some(Turn { problem: Some(problem), .. }) => {
            (format!("turn {number} has no checkpoint: {problem}"), String::new())
        }
        Some(turn) => return Ok(turn),
        None => (
            format!("turn {number} has no checkpoint"),
            format!("those that are kept go from {} to {}", first.number, last.number),
        ),
    };
    Err(Error::new(Code::UnknownTurn, message, whole_diff(pane).after(advice)))
}

pub(super) fn no_turns(pane: &str) -> Error {
    let advice = "a turn gets one if its pane is open and in a git checkout, unless `checkpoints` is off in the config";
    Error::new(
        Code::UnknownTurn,
        format!("no turn of {pane} has a checkpoint"),
        whole_diff(pane).after(advice),
    )
}

fn whole_diff(pane: &str) -> Remedy {
    Remedy::command(format!("diff {pane}"), "shows the whole checkout's changes")
}
