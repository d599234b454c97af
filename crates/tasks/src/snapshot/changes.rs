//! What differs between two snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{Blob, Reason, Snapshot, Version, is_within};
use crate::Result;
use crate::git::Git;

/// The files that differ between two commits, as each of those has them.
type Committed = BTreeMap<String, [Option<Blob>; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) path: String,
    pub(crate) old: Version,
    pub(crate) new: Version,
    /// Git keeps no permissions, and a private file has to come back private.
    pub(crate) permissions: Option<u32>,
}

impl Change {
    pub(crate) fn between(git: &Git, old: &Snapshot, new: &Snapshot) -> Result<Vec<Self>> {
        Ok(compare(old, new, &committed(git, old.head.as_deref(), new.head.as_deref())?))
    }

    /// Marks it if it is a new file that was made before `began_ms`.
    pub(crate) fn spare_if_older(&mut self, git: &Git, began_ms: i64) {
        let began = UNIX_EPOCH + Duration::from_millis(began_ms.unsigned_abs());
        let made = || git.file(&self.path).symlink_metadata()?.created();
        if self.old == Version::Absent && made().is_ok_and(|made| made < began) {
            self.old = Version::Unkept(Reason::MovedIn);
        }
    }

    fn is_of_repository(&self) -> bool {
        self.obstacle() == Some(Reason::Repository) || self.blobs().any(Blob::is_submodule)
    }

    /// Why it can be neither shown nor taken back, if that is so.
    pub(crate) fn obstacle(&self) -> Option<Reason> {
        let reason = |it: &Version| if let Version::Unkept(why) = it { Some(*why) } else { None };
        reason(&self.old).or(reason(&self.new))
    }

    pub(crate) fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.old.blob().into_iter().chain(self.new.blob())
    }

    pub(crate) fn before(&self) -> Option<(&str, &Blob)> {
        Some((&self.path, self.old.blob()?))
    }

    pub(crate) fn after(&self) -> Option<(&str, &Blob)> {
        Some((&self.path, self.new.blob()?))
    }
}

fn committed(git: &Git, old: Option<&str>, new: Option<&str>) -> Result<Committed> {
    if old == new {
        return Ok(Committed::new());
    }
    let or_empty = |commit: Option<&str>| match commit {
        Some(commit) => Ok(commit.to_owned()),
        None => git.run(&["hash-object", "-t", "tree", "--stdin"]),
    };
    let list = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
    let words = git.list(&[&list[..], &[&or_empty(old)?, &or_empty(new)?]].concat())?;
    let parse = |[raw, path]: &[String; 2]| match Vec::from_iter(raw.split([':', ' ']))[..] {
        [_, old_mode, new_mode, old, new, _] => {
            Some((path.clone(), [Blob::new(old_mode, old), Blob::new(new_mode, new)]))
        }
        _ => None,
    };
    Ok(words.as_chunks().0.iter().filter_map(parse).collect())
}

fn compare(old: &Snapshot, new: &Snapshot, committed: &Committed) -> Vec<Change> {
    let paths =
        BTreeSet::from_iter(old.files.keys().chain(new.files.keys()).chain(committed.keys()));
    let change = |path: &String| {
        let files = [old, new].map(|it| it.files.get(path));
        let in_both_commits = || files.iter().flatten().next()?.committed.clone();
        let version = |side: usize| {
            let in_commit = committed.get(path).map_or_else(in_both_commits, |it| it[side].clone());
            files[side].map_or(in_commit.into(), |file| file.version.clone())
        };
        let versions = [version(0), version(1)];
        // A file that only comes into git's sight, or leaves it, has been neither made nor deleted.
        let is_unseen = [old, new].iter().zip(&versions).any(|(snapshot, version)| match version {
            Version::Absent => snapshot.may_overlook(path),
            _ => false,
        });
        let stamps = files.map(|file| file?.stamp);
        let is_same = match &versions {
            [Version::Stored(_) | Version::Absent, Version::Stored(_) | Version::Absent] => {
                versions[0] == versions[1]
            }
            [old, new] => stamps[0] == stamps[1] && (stamps[0].is_some() || old == new),
        };
        let ([old, new], permissions) =
            (versions, stamps.iter().find_map(|it| it.as_ref()?.permissions));
        (!is_same && !is_unseen).then(|| Change { path: path.clone(), old, new, permissions })
    };
    let mut changes = Vec::from_iter(paths.into_iter().filter_map(change));
    // The same goes for the files of a directory that becomes a repository, or ceases to be one.
    let repositories =
        changes.iter().filter(|it| it.is_of_repository()).map(|it| format!("{}/", it.path));
    let repositories = BTreeSet::from_iter(repositories);
    changes.retain(|change| !is_within(&change.path, |it| repositories.contains(it)));
    changes
}
