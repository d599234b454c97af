//! Finds the branch that a new task is to take up.

use rekindle_model::TakenUp;
use rekindle_model::text::one_line;
use rekindle_protocol::{Code, Error};

use crate::{Asker, Base, Checkout, Result};

/// The fields are those of [`rekindle_model::Task`].
pub struct Branch {
    pub name: String,
    pub start: String,
    pub taken_up: Option<TakenUp>,
}

impl Checkout {
    /// A branch of the task's own, which is yet to be made.
    pub fn new_branch(&self, name: &str, base: &Base) -> Result<Branch> {
        if self.git.tip_of(name)?.is_some() {
            let hint = format!("choose another name, or give {name} as the branch to take up");
            let message = format!("there is already a branch {name}");
            return Err(Error::new(Code::NameTaken, message, hint));
        }
        Ok(Branch { name: name.to_owned(), start: base.commit.clone(), taken_up: None })
    }

    /// `wanted` is a local branch, or that of a remote, with or without the remote's name.
    pub fn existing_branch(&self, wanted: &str, base: &Base, asker: &Asker) -> Result<Branch> {
        let (name, taken_up) = self.find_branch(wanted, asker)?;
        let worktrees = self.git.worktrees()?;
        if let Some(user) = worktrees.iter().find(|it| it.branch.as_ref() == Some(&name)) {
            let message = format!("branch {name} is checked out in {}", user.path.display());
            let hint = "switch to another there, or make this one the base of a new branch";
            return Err(Error::new(Code::NameTaken, message, hint));
        }
        let hint = "give the branch that it is to be merged into as the base";
        if base.target.as_ref() == Some(&name) {
            return Err(Error::new(Code::Usage, format!("{name} cannot be its own base"), hint));
        }
        let start =
            self.git.ask(&["merge-base", &base.commit, &taken_up.tip])?.ok_or_else(|| {
                Error::new(Code::Git, format!("branch {name} shares no commit with its base"), hint)
            })?;
        Ok(Branch { name, start, taken_up: Some(taken_up) })
    }

    fn find_branch(&self, wanted: &str, asker: &Asker) -> Result<(String, TakenUp)> {
        let unknown = |why: &str| {
            let message = format!("there is no branch {:?}{why}", one_line(wanted));
            Error::new(Code::Git, message, "`git branch --all` lists the branches")
        };
        let mut remotes = self.git.remotes()?;
        let in_remote = |remote: &String| wanted.strip_prefix(remote.as_str())?.strip_prefix('/');
        let mut name = wanted;
        if self.git.tip_of(wanted)?.is_none()
            && let Some(rest) = remotes.iter().find_map(in_remote)
        {
            name = rest;
            remotes.retain(|remote| in_remote(remote) == Some(rest));
        }
        // This keeps out an option, a pattern, and a name for a commit such as `main~2`.
        if self.git.run(&["check-ref-format", "--branch", name]).ok().as_deref() != Some(name) {
            return Err(unknown(""));
        }
        if let Some(tip) = self.git.tip_of(name)? {
            return Ok((name.to_owned(), TakenUp { tip, remote: None }));
        }
        remotes.sort_by_key(|remote| remote != "origin");
        let mut why = String::new();
        for remote in remotes {
            let tracking = format!("refs/remotes/{remote}/{name}");
            let update = format!("+refs/heads/{name}:{tracking}");
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--"];
            let fetched =
                self.git.while_asked(Some(asker)).run(&[&fetch[..], &[&remote, &update]].concat());
            // What was fetched earlier will do while the remote cannot be reached.
            if let Some(tip) = self.git.commit_of(&tracking)? {
                return Ok((name.to_owned(), TakenUp { tip, remote: Some(remote) }));
            }
            why.extend(fetched.err().map(|error| format!("; for {remote}, {}", error.message)));
        }
        Err(unknown(&why))
    }
}
