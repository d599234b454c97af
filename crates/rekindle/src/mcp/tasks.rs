//! The tools for tasks. None trusts a set-up command, or drops work.

use rekindle_protocol::methods::{
    DiffTask, ListTasks, MergeTask, NewTask, RemoveTask, ResetTask, SyncTask, TaskChecks,
};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;

use super::agents::Launch;
use super::{Outcome, Tools};
use crate::session::Occasion;

#[derive(Deserialize, JsonSchema)]
struct Start {
    /// For the task, its branch and its pane.
    name: String,
    #[serde(flatten)]
    launch: Launch,
    /// Standing instructions for its agent.
    role: Option<String>,
    /// The branch or commit to start from. Without it, what is checked out.
    base: Option<String>,
    /// A branch to take up, local or of a remote. Without it, a new one is made.
    branch: Option<String>,
    /// Do not run the repository's set-up command.
    #[serde(default)]
    no_setup: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Task {
    /// Its name.
    task: String,
}

#[derive(Deserialize, JsonSchema)]
struct Diff {
    /// Its name.
    task: String,
    /// Only the files, and their counts of lines.
    #[serde(default)]
    stat: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// Its name.
    task: String,
    /// First commit what is uncommitted, with this message.
    commit: Option<String>,
    /// Merge it as one commit.
    #[serde(default)]
    squash: bool,
}

#[tool_router(router = task_tools, vis = "pub(super)")]
impl Tools {
    /// Start an agent on a git branch and in a worktree of its own. Its pane has the task's name.
    #[tool]
    async fn start_task(
        &self,
        Parameters(Start { name, launch, role, base, branch, no_setup }): Parameters<Start>,
    ) -> Outcome {
        self.run(move |session| {
            let mut client = session.start(Occasion::Needed)?;
            let ((agent, flags, cwd), env) =
                (launch.command(session)?, Some(session.environment()));
            client.call(&NewTask {
                name,
                cwd,
                agent,
                flags,
                prompt: launch.prompt,
                role,
                base,
                branch,
                no_setup,
                env,
                ..NewTask::default()
            })
        })
        .await
    }

    /// List the tasks, with how much work each has, and whether it is behind, would conflict or is merged.
    #[tool(annotations(read_only_hint = true))]
    async fn list_tasks(&self) -> Outcome {
        self.run(|session| {
            session.ask(|| ListTasks {
                hosts: true,
                cached: false,
                env: Some(session.environment()),
            })
        })
        .await
    }

    /// Read a task's changes against its base, uncommitted ones too.
    #[tool(annotations(read_only_hint = true))]
    async fn diff_task(&self, Parameters(Diff { task, stat }): Parameters<Diff>) -> Outcome {
        self.run(move |session| {
            session.call(&DiffTask { task, stat, lines: false, env: Some(session.environment()) })
        })
        .await
    }

    /// Merge a task into the branch that it came from. A conflict changes nothing. It is refused
    /// while the task's agent is in a turn: `wait` for that first.
    #[tool]
    async fn merge_task(
        &self,
        Parameters(Merge { task, commit, squash }): Parameters<Merge>,
    ) -> Outcome {
        self.run(move |session| {
            session.call(&MergeTask {
                task,
                commit,
                squash,
                env: Some(session.environment()),
                ..MergeTask::default()
            })
        })
        .await
    }

    /// Merge a task's base into it. A conflict changes nothing: `prompt` its agent to resolve that.
    #[tool]
    async fn sync_task(&self, Parameters(Task { task }): Parameters<Task>) -> Outcome {
        self.run(move |session| {
            session.call(&SyncTask {
                task,
                env: Some(session.environment()),
                ..SyncTask::default()
            })
        })
        .await
    }

    /// Read the state and the checks of a task's pull request.
    #[tool(annotations(read_only_hint = true))]
    async fn task_checks(&self, Parameters(Task { task }): Parameters<Task>) -> Outcome {
        self.run(move |session| {
            session.call(&TaskChecks { task, env: Some(session.environment()) })
        })
        .await
    }

    /// Give a task a fresh conversation, with the same role and prompt. Its files stay.
    #[tool]
    async fn reset_task(&self, Parameters(Task { task }): Parameters<Task>) -> Outcome {
        self.run(move |session| session.call(&ResetTask { task, env: Some(session.environment()) }))
            .await
    }

    /// Remove a task and its worktree. It is refused while there is unmerged or uncommitted work.
    #[tool]
    async fn remove_task(&self, Parameters(Task { task }): Parameters<Task>) -> Outcome {
        self.run(move |session| {
            session.call(&RemoveTask {
                task,
                env: Some(session.environment()),
                ..RemoveTask::default()
            })
        })
        .await
    }
}
