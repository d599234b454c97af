//! Removes a worktree, after a look at what would go with it.

use std::fs;

use rekindle_model::text::to_path;
use rekindle_protocol::{Code, Error};

use super::Worktree;
use crate::git::Listed;
use crate::{Result, some_of};

impl Worktree {
    /// The work that only the task has, in words. It is empty if there is none.
    pub fn unsaved(&self) -> Vec<String> {
        self.look_for_work()
            .unwrap_or_else(|error| vec![format!("whatever git cannot see ({})", error.message)])
    }

    /// Refuses if there is any such work.
    pub fn require_saved(&self) -> Result<()> {
        let (name, unsaved) = (self.task.name(), self.unsaved());
        if unsaved.is_empty() {
            return Ok(());
        }
        let hint = format!(
            "`rekindle task merge {name}` brings it in; `--force` removes the worktree all the same, and keeps the branch"
        );
        Err(Error::new(Code::UnsavedWork, format!("{name} has {}", unsaved.join("; and ")), hint))
    }

    /// Puts commits that are on no branch on a new one, and returns its name.
    pub fn rescue(&self) -> Result<Option<String>> {
        let detached = self.listed().ok().flatten().filter(|listed| listed.branch.is_none());
        let Some(Listed { head, .. }) = detached else { return Ok(None) };
        if !self.main.run(&["for-each-ref", "--count=1", "--contains", &head])?.is_empty() {
            return Ok(None);
        }
        let branch = format!("{}-{head:.7}", self.task.branch);
        self.main.run(&["branch", "--", &branch, &head]).map(|_| Some(branch))
    }

    /// Whatever it holds. The branch stays.
    pub fn remove(&self) -> Result<()> {
        let path = to_path(self.path());
        // Git goes first while it can, because it honours a lock.
        if self.exists() && self.listed().is_ok_and(|listed| listed.is_some()) {
            self.unregister()?;
        } else {
            if path.exists() {
                fs::remove_dir_all(&path).map_err(|it| Error::failed("remove the worktree", it))?;
            }
            _ = self.unregister();
        }
        path.parent().map(fs::remove_dir);
        Ok(())
    }

    /// The commit that the branch is at, if it still exists.
    pub fn branch_tip(&self) -> Option<String> {
        self.main.tip_of(&self.task.branch).ok().flatten()
    }

    pub fn delete_branch(&self) -> Result<()> {
        self.main.run(&["branch", "--delete", "--force", "--", &self.task.branch]).map(drop)
    }

    /// Takes back a task that never started. A branch that has moved holds work, and stays.
    pub fn unmake(&self) {
        _ = self.remove();
        if self.branch_tip().as_ref() == Some(&self.task.start) {
            _ = self.delete_branch();
        }
    }

    fn look_for_work(&self) -> Result<Vec<String>> {
        let mut kinds = Vec::new();
        if self.exists() {
            kinds.push(("uncommitted changes in", self.uncommitted()?));
            kinds.push(("its own version of", self.edited_copies()));
            kinds
                .push(("commits that no remote has in the submodule", self.unpushed_submodules()?));
        } else if let Ok(entries) = fs::read_dir(to_path(self.path())) {
            let names = entries.flatten().map(|entry| entry.file_name().display().to_string());
            kinds.push(("files that git no longer knows:", names.collect()));
        }
        kinds.push(("unmerged commits:", self.unmerged()?));
        kinds.retain(|(_, names)| !names.is_empty());
        Ok(kinds.iter().map(|(kind, names)| format!("{kind} {}", some_of(names))).collect())
    }

    /// Git ignores these, as a rule.
    fn edited_copies(&self) -> Vec<String> {
        let read =
            |directory: &str, file: &str| fs::read(to_path(directory).join(to_path(file))).ok();
        let differs = |file: &&String| {
            read(self.path(), file)
                .is_some_and(|own| Some(own) != read(&self.task.assignment.source, file))
        };
        self.task.assignment.files.iter().filter(differs).cloned().collect()
    }

    /// A worktree has its own clone of each submodule, which goes with it.
    fn unpushed_submodules(&self) -> Result<Vec<String>> {
        if !to_path(self.path()).join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let check = r#"[ -z "$(git rev-list -1 HEAD --branches --not --remotes --tags)" ] || echo "$displaypath""#;
        let paths = self.here.run(&["submodule", "foreach", "--quiet", "--recursive", check])?;
        Ok(paths.lines().map(str::to_owned).collect())
    }
}
