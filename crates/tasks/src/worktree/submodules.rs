//! A worktree has its own clone of each submodule.

use super::Worktree;
use crate::Result;
use crate::git::{Git, file_in};

/// Checks out in `git` those that `source` has checked out. Returns a warning for each that fails.
pub(super) fn bring(git: &Git, source: &Git) -> Vec<String> {
    let listing =
        ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let has_some = git.directory().join(".gitmodules").exists();
    let entries = has_some.then(|| git.list(&listing).ok()).flatten().unwrap_or_default();
    let mut warnings = Vec::new();
    for (key, path) in entries.iter().filter_map(|entry| entry.split_once(".path\n")) {
        let [own, theirs] = [git, source].map(|it| it.at(&it.file(path)));
        if theirs.directory().join(".git").exists() {
            match clone(git, key, path, &own, &theirs) {
                Ok(()) => warnings.extend(bring(&own, &theirs)),
                Err(error) => {
                    warnings.push(format!("submodule {path} is not checked out: {error}"))
                }
            }
        }
    }
    warnings
}

/// Clones from the user's own copy, which needs no network and has the commits that were never
/// pushed.
fn clone(git: &Git, key: &str, path: &str, own: &Git, theirs: &Git) -> Result<()> {
    let git = git.clone().with("GIT_LITERAL_PATHSPECS", "1");
    git.run(&["submodule", "--quiet", "init", "--", path])?;
    let update = ["submodule", "--quiet", "update", "--checkout", "--", path];
    let local = format!("{key}.url={}", theirs.word());
    let settings = ["-c", "protocol.file.allow=always", "-c", &local];
    let cloned = git.run(&[&settings[..], &update].concat());
    let url = theirs.ask(&["config", "remote.origin.url"])?;
    if let Some(url) = url.filter(|_| own.directory().join(".git").exists()) {
        own.run(&["config", "remote.origin.url", &url])?;
    }
    // That copy may lack the commit that this base needs.
    cloned.or_else(|_| git.run(&update)).map(drop)
}

impl Worktree {
    /// Gives the user's own copies the commits that a merge names. Returns a warning for each.
    pub(super) fn hand_over_submodules(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for path in self.submodules_with_own_commits()? {
            let [own, theirs] = self.copies_of(&path);
            let head = own.run(&["rev-parse", "HEAD"])?;
            let update = format!("HEAD:refs/rekindle/merged/{head}");
            let fetch =
                ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", &own.word(), &update];
            let has_copy = theirs.directory().join(".git").exists();
            let holder = if has_copy && theirs.run(&fetch).is_ok() { &theirs } else { &own };
            warnings.push(format!(
                "submodule {path} has commits that no remote has; push {head:.10} from {}",
                holder.directory().display()
            ));
        }
        Ok(warnings)
    }

    /// The task's, and the user's.
    fn copies_of(&self, submodule: &str) -> [Git; 2] {
        [self.top(), &self.task.assignment.source].map(|top| self.here.at(&file_in(top, submodule)))
    }

    /// The submodules with commits that neither a remote nor the user's own copy has.
    pub(super) fn submodules_with_own_commits(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for path in self.here.submodules()? {
            let [own, theirs] = self.copies_of(&path);
            let unpushed =
                own.run(&["rev-list", "HEAD", "--branches", "--not", "--remotes", "--tags"])?;
            if unpushed.lines().any(|commit| !matches!(theirs.commit_of(commit), Ok(Some(_)))) {
                found.push(path);
            }
        }
        Ok(found)
    }
}
