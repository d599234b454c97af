//! Reads a snapshot from `git status`.

use super::{Blob, File, Reason, SUBMODULE, Snapshot, Stamp, Version, is_within};
use crate::git::Git;
use crate::{Result, WorkingTree};

impl Snapshot {
    /// Reads no file's contents.
    pub(crate) fn survey(tree: &WorkingTree) -> Result<Self> {
        Self::survey_with(&tree.git, tree.shows_untracked, &tree.hidden)
    }

    pub(crate) fn survey_with(git: &Git, shows_untracked: bool, hidden: &[String]) -> Result<Self> {
        let status = ["status", "-z", "--porcelain=v2", "--branch", "--no-ahead-behind"];
        let scope = match shows_untracked {
            true => ["--no-renames", "--untracked-files=all", "--ignored=matching"],
            false => ["--no-renames", "--untracked-files=no", "--ignored=no"],
        };
        let mut snapshot = Self::parse(&git.list(&[&status[..], &scope].concat())?, hidden);
        snapshot.lacks_untracked = !shows_untracked;
        for (path, file) in &mut snapshot.files {
            // A file that was only taken out of the index is absent for git, and still gets a stamp.
            let is_submodule = match file.version {
                Version::OnDisk { is_submodule } => is_submodule,
                Version::Absent => false,
                _ => continue,
            };
            match git.file(path).symlink_metadata() {
                Ok(_) if is_submodule => file.stamp = stamp_of_submodule(&git.at(&git.file(path))),
                Ok(it) if it.is_file() || it.is_symlink() => file.stamp = Some(Stamp::of(&it)),
                _ => file.version = Version::Absent,
            }
        }
        Ok(snapshot)
    }

    fn parse(entries: &[String], hidden: &[String]) -> Self {
        let mut snapshot = Self { ignored: hidden.iter().cloned().collect(), ..Self::default() };
        let is_hidden = |path: &str| is_within(path, |it| hidden.iter().any(|name| name == it));
        for (kind, rest) in entries.iter().filter_map(|entry| entry.split_once(' ')) {
            let words = |count| Vec::from_iter(rest.splitn(count, ' '));
            match kind {
                "#" if let ["branch.oid", id] = words(2)[..] => {
                    snapshot.head = (id != "(initial)").then(|| id.to_owned());
                }
                "1" if let [_, _, mode, _, now, id, _, path] = words(8)[..] => {
                    snapshot.add(path, Blob::new(mode, id), on_disk(now));
                }
                // In a conflict, the second of the three sides is the checkout's own.
                "u" if let [_, _, _, mode, _, now, _, id, _, path] = words(10)[..] => {
                    snapshot.add(path, Blob::new(mode, id), on_disk(now));
                }
                "?" if is_hidden(rest) => {}
                "?" => match rest.strip_suffix('/') {
                    Some(path) => snapshot.add(path, None, Version::Unkept(Reason::Repository)),
                    None => snapshot.add(rest, None, Version::OnDisk { is_submodule: false }),
                },
                "!" => _ = snapshot.ignored.insert(rest.to_owned()),
                _ => {}
            }
        }
        snapshot
    }

    /// A file that was taken out of the index is listed twice: as deleted, and then as untracked.
    fn add(&mut self, path: &str, committed: Option<Blob>, version: Version) {
        let committed = committed.or_else(|| self.files.remove(path)?.committed);
        self.files.insert(path.to_owned(), File { committed, version, stamp: None });
    }
}

fn on_disk(mode: &str) -> Version {
    match mode {
        "000000" => Version::Absent,
        mode => Version::OnDisk { is_submodule: mode == SUBMODULE },
    }
}

/// Its digest takes the place of a time, since only a difference matters.
fn stamp_of_submodule(git: &Git) -> Option<Stamp> {
    git.directory().join(".git").exists().then_some(())?;
    let digest = Snapshot::survey_with(git, true, &[]).ok()?.digest();
    Some(Stamp { changed_ns: digest.cast_signed(), ..Stamp::default() })
}
