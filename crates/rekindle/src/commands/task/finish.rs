//! The ways in which a task ends.

use std::process::ExitCode;

use rekindle_model::text::{counted, printable};
use rekindle_protocol::methods::{
    MergeTask, Merged, OpenPullRequest, RemoveMergedTasks, RemoveTask, Removed, SyncTask, Synced,
};

use super::short;
use crate::commands::{Done, SUCCESS};
use crate::session::Session;

/// Merge a task into the branch that it started from; a conflict leaves that as it was
#[derive(clap::Args)]
pub(crate) struct Merge {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    /// Into this branch instead
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// First commit what the task has left uncommitted
    #[arg(long, value_name = "MESSAGE")]
    commit: Option<String>,
    /// As one commit
    #[arg(long)]
    squash: bool,
    /// For the merge's own commit, if it needs one
    #[arg(long, short)]
    message: Option<String>,
    /// Even while an agent is in the middle of a turn there
    #[arg(long, short)]
    force: bool,
}

impl Merge {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { name, into, commit, squash, message, force } = self;
        let (task, env) = (session.pane(&name)?, Some(session.environment()));
        let merged =
            session.call(&MergeTask { task, into, commit, squash, message, force, env })?;
        session.out.warn_people(&merged.warnings);
        session.out.print(&merged, |Merged { target, commit, .. }| match commit {
            Some(commit) => format!("Merged; {} is at {}.\n", printable(target), short(commit)),
            None => format!("There is nothing to merge: {} has it all.\n", printable(target)),
        });
        SUCCESS
    }
}

/// Merge a task's base into it; a conflict changes nothing
#[derive(clap::Args)]
pub(crate) struct Sync {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    /// First commit what the task has left uncommitted
    #[arg(long, value_name = "MESSAGE")]
    commit: Option<String>,
    /// Even while an agent is in the middle of a turn there
    #[arg(long, short)]
    force: bool,
}

impl Sync {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { name, commit, force } = self;
        let (task, env) = (session.pane(&name)?, Some(session.environment()));
        let synced = session.call(&SyncTask { task, commit, force, env })?;
        session.out.warn_people(&synced.warnings);
        session.out.print(&synced, |Synced { base, commits, .. }| {
            match (commits, printable(base)) {
                (0, base) => format!("There is nothing to bring: it has all of {base}.\n"),
                (_, base) => format!("Brought in {} of {base}.\n", counted(*commits, "commit")),
            }
        });
        SUCCESS
    }
}

/// Push a task's branch, open a pull request with gh, and print its address
#[derive(clap::Args)]
pub(crate) struct Pr {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    /// First commit what the task has left uncommitted
    #[arg(long, value_name = "MESSAGE")]
    commit: Option<String>,
    /// Where to push [default: as git push would]
    #[arg(long)]
    remote: Option<String>,
    /// [default: from the commits]
    #[arg(long)]
    title: Option<String>,
    /// [default: from the commits]
    #[arg(long, allow_hyphen_values = true)]
    body: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    draft: bool,
    /// Even while an agent is in the middle of a turn there
    #[arg(long, short)]
    force: bool,
}

impl Pr {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { name, commit, remote, title, body, draft, force } = self;
        let (task, env) = (session.pane(&name)?, Some(session.environment()));
        let opened = session.call(&OpenPullRequest {
            task,
            commit,
            remote,
            title,
            body,
            draft,
            force,
            env,
        })?;
        session.out.print(&opened, |opened| printable(&opened.url) + "\n");
        SUCCESS
    }
}

/// Close a task's panes and remove its worktree, unless it has uncommitted or unmerged work
///
/// What only the worktree had is kept for 14 days, and `task restore` brings the task back.
#[derive(clap::Args)]
pub(crate) struct Rm {
    #[arg(id = "task", value_name = "NAME", required_unless_present = "merged")]
    name: Option<String>,
    /// Every task that is merged, and in which no agent is at work
    #[arg(long, conflicts_with_all = ["task", "force"])]
    merged: bool,
    /// Despite such work, and even if some files are too large to keep
    #[arg(long, short)]
    force: bool,
    /// Delete its branch too
    #[arg(long)]
    delete_branch: bool,
}

impl Rm {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { name, force, delete_branch, .. } = self;
        let env = Some(session.environment());
        let Some(name) = name else {
            return remove_merged(session, &RemoveMergedTasks { only: None, delete_branch, env });
        };
        let task = session.pane(&name)?;
        let removed = session.call(&RemoveTask { task, force, delete_branch, env })?;
        session.out.warn_people(&removed.warnings);
        session.out.print(&removed, fate);
        SUCCESS
    }
}

fn remove_merged(session: &Session, params: &RemoveMergedTasks) -> Done {
    let outcome = session.call(params)?;
    outcome.removed.iter().for_each(|it| session.out.warn_people(&it.warnings));
    session.out.print(&outcome, |it| match it.removed.len() + it.refusals.len() {
        0 => "No task is merged.\n".to_owned(),
        _ => it.removed.iter().map(fate).collect(),
    });
    Ok(outcome.refusals.iter().fold(ExitCode::SUCCESS, |_, refusal| session.out.fail(refusal)))
}

fn fate(Removed { name, branch, commit, branch_deleted, kept, .. }: &Removed) -> String {
    let branch = printable(branch);
    let fate = match commit.as_deref().map(short) {
        Some(at) if *branch_deleted => {
            format!("Removed {name}, and branch {branch}, which was at {at}.\n")
        }
        Some(at) => format!("Removed {name}. Branch {branch} stays, at {at}.\n"),
        None => format!("Removed {name}.\n"),
    };
    let files = kept.as_ref().map(|it| printable(&it.files)).filter(|it| !it.is_empty());
    let undo = |files| {
        format!("Kept for 14 days: {files}. `rekindle task restore {name}` brings them back.\n")
    };
    fate + &files.map(undo).unwrap_or_default()
}
