//! What stands between a task and its merge, and the prompts that tell its agent.

use rekindle_protocol::methods::{CheckState, PullRequestView, TaskProblem};
use rekindle_protocol::{Code, Error, Remedy};

use super::Worktree;
use crate::github::{self, PullRequest, prompts};
use crate::{Result, some_of};

/// Each takes a download, and a share of the prompt.
const MOST_LOGS: usize = 4;

impl Worktree {
    /// Asks `gh`. `None` if its branch has no pull request.
    pub fn checks(&self) -> Result<Option<PullRequestView>> {
        Ok(self.find_pull_request()?.map(|found| found.view()))
    }

    /// Refuses if the task has no such problem.
    pub fn prompt_about(&self, problem: TaskProblem) -> Result<String> {
        self.require()?;
        let pull_request = || self.find_pull_request()?.ok_or_else(|| self.no_pull_request());
        let (prompt, lack) = match problem {
            TaskProblem::Conflict => (self.conflict_prompt()?, "no conflict"),
            TaskProblem::Checks => {
                (self.checks_prompt(&pull_request()?), "no check that has failed")
            }
            TaskProblem::Comments => (self.comments_prompt(pull_request()?)?, "no comment"),
        };
        prompt.ok_or_else(|| {
            let hint = Remedy::command("task ls", "shows where it stands");
            Error::new(Code::Failed, format!("{} has {lack}", self.task.name()), hint)
        })
    }

    pub fn no_pull_request(&self) -> Error {
        let name = self.task.name();
        let hint = Remedy::command(format!("task pr {name}"), "opens one");
        Error::new(Code::Git, format!("{name} has no pull request"), hint)
    }

    fn find_pull_request(&self) -> Result<Option<PullRequest>> {
        self.require()?;
        let found = match self.gh(&["pr", "view", "--json", github::FIELDS]) {
            Err(error) if error.message.contains("no pull requests found") => return Ok(None),
            said => PullRequest::parse(&said?)?,
        };
        // One that is over may be that of an earlier branch of the same name.
        let has = |commit: &str| self.here.is_ancestor(&found.head, commit).unwrap_or(false);
        let is_own = found.view().is_open() || (has("HEAD") && !has(&self.task.start));
        Ok(is_own.then_some(found))
    }

    fn conflict_prompt(&self) -> Result<Option<String>> {
        const CARE: &str = "Keep the intent of both sides, and check that the result works.";
        let (unresolved, command) = (self.unresolved()?, self.stopped_command());
        if command.is_some() || !unresolved.is_empty() {
            let what = command.unwrap_or("command");
            let files = match some_of(&unresolved) {
                files if files.is_empty() => files,
                files => format!(", with conflicts in {files}"),
            };
            return Ok(Some(prompts::plain(&format!(
                "A git {what} has stopped halfway in this worktree{files}. Resolve what is left and finish it. {CARE}"
            ))));
        }
        let Some(upstream) = self.upstream()? else { return Ok(None) };
        let (base, files) = (&upstream.name, self.conflicts_with(&upstream, &self.head()?));
        Ok((!files.is_empty()).then(|| {
            let files = some_of(&files);
            prompts::plain(&format!(
                "This branch conflicts with {base} in {files}. Merge {base} into it, resolve the conflicts and commit. {CARE}"
            ))
        }))
    }

    fn checks_prompt(&self, found: &PullRequest) -> Option<String> {
        let mut failed = found.view().checks;
        failed.retain(|check| check.state == CheckState::Failed);
        let log = |job: &str| {
            let repository = found.repository()?;
            let said =
                self.gh(&["run", "view", "--repo", repository, "--job", job, "--log-failed"]);
            Some(said.unwrap_or_else(|error| format!("The log cannot be read: {error}")))
        };
        let mut downloads = 0..MOST_LOGS;
        let logs =
            Vec::from_iter(failed.iter().map(|check| {
                found.job_of(check).filter(|_| downloads.next().is_some()).and_then(log)
            }));
        (!failed.is_empty()).then(|| prompts::failures(&found.url, &failed, &logs))
    }

    fn comments_prompt(&self, found: PullRequest) -> Result<Option<String>> {
        let mut comments = found.remarks();
        if let Some((host, path)) = found.repository().and_then(|it| it.split_once('/')) {
            let endpoint = format!("repos/{path}/pulls/{}/comments", found.number);
            let pages = self.gh(&["api", "--hostname", host, "--paginate", &endpoint])?;
            comments.extend(github::line_remarks(&pages)?);
        }
        comments.sort_by(|a, b| a.time.cmp(&b.time));
        Ok((!comments.is_empty()).then(|| prompts::comments(&found.url, &comments)))
    }
}
