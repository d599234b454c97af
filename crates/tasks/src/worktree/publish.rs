//! Pushes a task's branch, and opens a pull request with `gh`.

use rekindle_protocol::methods::{OpenPullRequest, PullRequest};
use rekindle_protocol::{Code, Error, Remedy};

use super::Worktree;
use crate::checkout::local_branch;
use crate::{Result, git};

impl Worktree {
    /// If the branch has one open, the push updates it.
    pub fn pull_request(&self, params: &OpenPullRequest) -> Result<PullRequest> {
        self.require()?;
        let name = self.task.name();
        let branch = self.here.current_branch()?.ok_or_else(|| {
            let hint = format!("check one out in {}", self.top().display());
            Error::new(Code::Git, format!("{name} is on no branch"), hint)
        })?;
        let remote = self.remote(&branch, params.remote.as_deref())?;
        // Asked first, so that nothing is pushed in vain.
        self.gh(&["--version"])?;
        self.wrap_up(params.commit.as_deref())?;
        if self.unmerged()?.is_empty() {
            let hint = Remedy::command(format!("task diff {name}"), "shows what it has");
            return Err(Error::new(Code::Git, format!("{name} has no commit to propose"), hint));
        }
        let update = format!("refs/heads/{branch}:refs/heads/{branch}");
        self.interruptible().run(&["push", "--quiet", "--set-upstream", "--", &remote, &update])?;
        let url = self.open(params).map_err(|error| Error {
            message: format!("{branch} was pushed to {remote}, but {}", error.message),
            ..error
        })?;
        Ok(PullRequest { url, branch, remote })
    }

    /// `gh` finds the head by the branch's upstream, which may be in a fork.
    fn open(&self, params: &OpenPullRequest) -> Result<String> {
        let base = local_branch(&self.task.base).or(self.task.target.as_deref());
        let given =
            [("base", base), ("title", params.title.as_deref()), ("body", params.body.as_deref())];
        let options = given.map(|(name, value)| Some(format!("--{name}={}", value?)));
        let mut command = vec!["pr", "create", "--fill"];
        command.extend(options.iter().flatten().map(String::as_str));
        command.extend(params.draft.then_some("--draft"));
        let said = match self.gh(&command) {
            Err(error) if error.message.contains("already exists") => error.message,
            said => said?,
        };
        let url = said.split_whitespace().rfind(|word| word.starts_with("http"));
        Ok(url.unwrap_or(&said).to_owned())
    }

    pub(super) fn gh(&self, args: &[&str]) -> Result<String> {
        let hint = "install GitHub's `gh`, and run `gh auth login`";
        let output =
            self.interruptible().spawn("gh", args).map_err(|error| error.with_hint(hint))?;
        git::succeeded("gh", args, output)
    }

    /// Chooses the remote as `git push` would.
    fn remote(&self, branch: &str, wanted: Option<&str>) -> Result<String> {
        let remotes = self.here.remotes()?;
        let mut chosen = wanted.map(str::to_owned);
        for key in [
            &format!("branch.{branch}.pushRemote"),
            "remote.pushDefault",
            &format!("branch.{branch}.remote"),
        ] {
            chosen = chosen.or(self.here.ask(&["config", key])?);
        }
        let only = remotes.first().filter(|_| remotes.len() == 1).cloned();
        let remote = chosen.or(only).unwrap_or_else(|| "origin".to_owned());
        if !remotes.contains(&remote) {
            let hint = "add one with `git remote add`, or name one with `--remote`";
            return Err(Error::new(Code::Git, format!("there is no remote {remote:?}"), hint));
        }
        Ok(remote)
    }
}
