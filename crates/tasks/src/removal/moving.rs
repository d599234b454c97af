//! Moves a worktree aside, and back. Moving it back also mends a move that was cut off, either way.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rekindle_model::Unfinished;
use rekindle_protocol::{Code, Error, Remedy};

use super::choice::{self, Choice, Item};
use super::survey::{self, Survey, Tracked};
use super::{
    FILES, IN_GIT_DIRECTORY, RECORD, Removal, Removals, TRACKED, make_writable, room_beside,
};
use crate::git::{Git, file_in};
use crate::{Result, Worktree, nul_ended, some_of};

/// This many commits of a worktree's reflog are kept from being collected.
const LONGEST_REFLOG: &str = "--max-count=500";
/// These refs may be the only names for the commits of a merge or rebase that is under way.
const UNDER_WAY: [&str; 5] = ["HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_AUTOSTASH", "REBASE_HEAD"];

/// A removal that has been worked out. Nothing has been touched.
pub struct Planned {
    removal: Removal,
    /// `None` if the removal has been recorded before, and is only to be finished.
    in_git: Option<Tracked>,
    dropped: Vec<PathBuf>,
    /// They name what is not kept.
    pub warnings: Vec<String>,
}

impl Planned {
    pub fn id(&self) -> String {
        self.removal.id()
    }
}

impl Worktree {
    /// Refuses if files that are no build output do not fit, unless `force` is set.
    pub fn plan_removal(&self, removals: &Removals, now: i64, force: bool) -> Result<Planned> {
        // After a restore that has failed, a second removal would hold only half of the task.
        if let Some(Unfinished::Moving(id)) = &self.task.unfinished
            && let Some(removal) = removals.get(id)
        {
            return Ok(Planned {
                removal,
                in_git: None,
                dropped: Vec::new(),
                warnings: Vec::new(),
            });
        }
        let (own, earlier, name) = (self.git_directory(), removals.all(), self.task.name());
        let room = room_beside(&earlier);
        self.require_one_file_system(removals)?;
        let Survey { in_git, items } = survey::survey(self, own.as_deref())?;
        let Choice { kept, output, excess } = choice::choose(&items, room);
        let too_large = format!("{} ({})", self.names(&excess, |it| &it.path), size(&excess));
        if !excess.is_empty() && !force {
            let message = format!(
                "{name} has more than the {} MiB that can be kept of it: {too_large}",
                room >> 20
            );
            let hint = Remedy::command("task purge NAME", "makes room")
                .after("move those out, or have `--force` delete them");
            return Err(Error::new(Code::UnsavedWork, message, hint));
        }
        let built = self.names(&output, Item::name);
        let warnings = [
            (!output.is_empty())
                .then(|| format!("build output was not kept: {built} ({})", size(&output))),
            (!excess.is_empty()).then(|| format!("there was no room to keep {too_large}")),
        ];
        let number = earlier.first().map_or(1, |last| last.number + 1);
        let id = format!("{}-{now}-{number}", name.replace('/', "-"));
        let places = |own: &Path| {
            let common = own.parent()?.parent()?;
            Some((own.to_owned(), common.join(IN_GIT_DIRECTORY).join(&id)))
        };
        let in_worktree =
            Vec::from_iter(kept.iter().copied().filter(|it| it.path.starts_with(self.top())));
        let removal = Removal {
            directory: removals.0.join(&id),
            task: self.task.clone(),
            time: now,
            number,
            head: own
                .as_deref()
                .and_then(|own| self.in_git_directory(own).commit_of("HEAD").ok()?),
            branch_tip: self.branch_tip(),
            git_directory: own.as_deref().and_then(places),
            files: self.names(&in_worktree, Item::name),
            bytes: choice::total(&kept),
        };
        let dropped = output.iter().chain(&excess).map(|it| it.path.clone()).collect();
        let warnings = warnings.into_iter().flatten().collect();
        Ok(Planned { removal, in_git: Some(in_git), dropped, warnings })
    }

    /// A move to another file system would be a copy, which could be cut off halfway.
    fn require_one_file_system(&self, removals: &Removals) -> Result<()> {
        let device =
            |path: &Path| path.ancestors().find_map(|it| it.metadata().ok()).map(|it| it.dev());
        if !self.top().exists() || device(self.top()) == device(&removals.0) {
            return Ok(());
        }
        let message = format!(
            "{} is on another file system than {}, and cannot be kept there",
            self.top().display(),
            removals.0.display()
        );
        Err(Error::new(Code::UnsavedWork, message, "move it aside or delete it yourself first"))
    }

    /// If this fails, the caller is to [`Self::move_back`].
    pub fn move_aside(&self, Planned { removal, in_git, dropped, .. }: Planned) -> Result<Removal> {
        let failed = |cause| Error::failed("keep the task's files", cause);
        let top = self.top();
        if let Some(in_git) = &in_git {
            let saved = removal.save(TRACKED, in_git).and_then(|()| removal.save(RECORD, &removal));
            saved.map_err(failed)?;
            self.pin(&removal)?;
            dropped.iter().for_each(|file| drop_file(file));
            survey::paths_of(top, in_git).for_each(|file| _ = fs::remove_file(file));
        } else {
            // The earlier pin stays if the git directory is not back.
            _ = self.pin(&removal);
        }
        // The link would lead to the git directory of the next task of this name.
        _ = fs::remove_file(top.join(".git"));
        move_if_there(top, &removal.directory.join(FILES)).map_err(failed)?;
        if let Some((own, kept)) = &removal.git_directory {
            move_if_there(own, kept).map_err(failed)?;
        }
        top.parent().map(fs::remove_dir);
        Ok(removal)
    }

    /// Refuses if something has taken the place of the worktree or of its git directory.
    pub fn require_room_for(&self, removal: &Removal) -> Result<()> {
        let own = removal.git_directory.iter().map(|(own, _)| own.as_path());
        own.chain([self.top()]).find(|place| place.exists()).map_or(Ok(()), |place| {
            let hint = format!(
                "remove that first; the task's own files are in {}",
                removal.view().directory.display()
            );
            Err(Error::new(Code::NameTaken, format!("{} is taken", place.display()), hint))
        })
    }

    /// Returns a warning if its branch has gone another way since.
    pub fn move_back(&self, removal: &Removal) -> Result<Option<String>> {
        let failed = |cause| Error::failed("put the task's files back", cause);
        move_if_there(&removal.directory.join(FILES), self.top()).map_err(failed)?;
        if let Some(tip) = removal.branch_tip.as_ref().filter(|_| self.branch_tip().is_none()) {
            self.main.run(&["branch", "--", &self.task.branch, tip])?;
        }
        let Some((own, kept)) = &removal.git_directory else { return Ok(None) };
        move_if_there(kept, own).map_err(failed)?;
        if !self.top().exists() {
            return Ok(None);
        }
        self.link_to(own).map_err(failed)?;
        let tracked = fs::read(removal.directory.join(TRACKED)).map_err(failed)?;
        let tracked: Tracked = serde_json::from_slice(&tracked).map_err(|it| failed(it.into()))?;
        for (directory, mut files) in tracked {
            let place = self.here.file(&directory);
            files.retain(|file| !file_in(&place, file).exists());
            let git = self.here.at(&place).fed(nul_ended(files));
            git.run(&["checkout-index", "--index", "-z", "--stdin"])?;
        }
        let warning = removal.head.as_deref().map(|head| self.return_to(head)).transpose()?;
        self.sync().map(|()| warning.flatten())
    }

    /// Detaches the worktree at `head` if its branch has moved. Its files are those of `head`, so
    /// committing them would undo the branch's newer commits.
    fn return_to(&self, head: &str) -> Result<Option<String>> {
        let Some(branch) = self.here.current_branch()? else { return Ok(None) };
        let users =
            self.main.worktrees()?.into_iter().filter(|it| it.branch.as_ref() == Some(&branch));
        if users.count() == 1 && self.main.tip_of(&branch)?.as_deref() == Some(head) {
            return Ok(None);
        }
        self.here.run(&["update-ref", "--no-deref", "HEAD", head])?;
        Ok(Some(format!(
            "branch {branch} has changed or is checked out elsewhere, so the worktree is on no branch, at {head:.10}"
        )))
    }

    fn pin(&self, removal: &Removal) -> Result<()> {
        let own = removal.git_directory.as_ref().map(|(own, _)| own.as_path());
        let git = own.map_or(self.main.clone(), |own| self.in_git_directory(own));
        let mut commits = BTreeSet::from_iter(removal.branch_tip.clone());
        if own.is_some() {
            let refs = [
                "for-each-ref",
                "--format=%(objectname)",
                "refs/worktree",
                "refs/bisect",
                "refs/rewritten",
            ];
            let named = git.run(&refs)?
                + "\n"
                + &git.run(&["rev-list", "-g", LONGEST_REFLOG, "HEAD"]).unwrap_or_default();
            commits.extend(named.split_whitespace().map(str::to_owned));
            commits.extend(UNDER_WAY.iter().filter_map(|name| git.commit_of(name).ok()?));
        }
        let Some(any) = commits.first() else { return Ok(()) };
        let staged = own
            .map(|_| git.run(&["write-tree"]).or_else(|_| tree_of_conflict(&git)))
            .transpose()?;
        let tree = staged.map_or_else(|| git.tree_of(any), Ok)?;
        let pin = git.scratch_commit(&tree, &Vec::from_iter(commits.iter().map(String::as_str)))?;
        let durably = ["-c", "core.fsync=reference", "update-ref", &removal.pin(), &pin];
        self.main.run_without_hooks(&durably).map(drop)
    }

    /// Runs git in the git directory, which works even when the worktree's files are gone.
    fn in_git_directory(&self, own: &Path) -> Git {
        self.main.at(own).with("GIT_DIR", own)
    }

    /// Names the first few items for a message, each name once.
    fn names(&self, items: &[&Item], name: impl Fn(&Item) -> &PathBuf) -> String {
        let (top, paths) = (self.top(), BTreeSet::from_iter(items.iter().map(|it| name(it))));
        some_of(&Vec::from_iter(
            paths.iter().map(|it| it.strip_prefix(top).unwrap_or(it).display().to_string()),
        ))
    }
}

/// An index in conflict gives no tree. This one has each of its blobs, under the blob's own id.
fn tree_of_conflict(git: &Git) -> Result<String> {
    let entries = git.list(&["ls-files", "-z", "--stage"])?;
    let files = entries.iter().filter(|it| it.starts_with("100") || it.starts_with("120"));
    let blobs = BTreeSet::from_iter(files.filter_map(|it| it.split(' ').nth(1)));
    let listing = nul_ended(blobs.iter().map(|blob| format!("100644 blob {blob}\t{blob}")));
    git.fed(listing).run(&["mktree", "-z", "--missing"])
}

fn size(items: &[&Item]) -> String {
    format!("{} MiB", choice::total(items).div_ceil(1 << 20))
}

/// Deletes a file, and the directories that this leaves empty.
fn drop_file(file: &Path) {
    if fs::remove_file(file).is_err() {
        file.parent().map(make_writable);
        _ = fs::remove_file(file);
    }
    _ = file.ancestors().skip(1).try_for_each(fs::remove_dir);
}

fn move_if_there(from: &Path, to: &Path) -> io::Result<()> {
    if from.symlink_metadata().is_err() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}
