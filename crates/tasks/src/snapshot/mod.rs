//! A checkout's files at one moment: a commit, and each file that differs from it.
//!
//! Taking one costs a `git status`, and a copy of what that lists.

mod changes;
mod keeping;
mod late;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

pub(crate) use self::changes::Change;

const SUBMODULE: &str = "160000";

/// Paths are relative to the top of the checkout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// `None` before the first commit.
    pub(crate) head: Option<String>,
    pub(crate) files: BTreeMap<String, File>,
    /// A directory ends with a slash.
    pub(crate) ignored: BTreeSet<String>,
    /// All that git does not track counts as ignored.
    pub(crate) lacks_untracked: bool,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct File {
    /// As the snapshot's commit has it.
    pub(crate) committed: Option<Blob>,
    pub(crate) version: Version,
    pub(crate) stamp: Option<Stamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Blob {
    pub(crate) mode: String,
    pub(crate) id: String,
}

/// What is known of a file's contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Version {
    Absent,
    Stored(Blob),
    /// It has not been read yet.
    OnDisk {
        is_submodule: bool,
    },
    Unkept(Reason),
}

/// Why a file's contents were not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    TooLarge,
    NoRoom,
    Unreadable,
    Repository,
    /// It is older than its turn, so undoing that would delete a file that the turn did not make.
    MovedIn,
    /// It had changed again by the time of the snapshot.
    Late,
}

/// Enough to tell that a file has changed, without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    /// Its `ctime`, which no program can set back, in nanoseconds since 1970.
    pub(crate) changed_ns: i64,
    /// A link has none of its own.
    pub(crate) permissions: Option<u32>,
}

impl Snapshot {
    pub(crate) fn of_commit(head: Option<String>) -> Self {
        Self { head, ..Self::default() }
    }

    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.head, &self.files).hash(&mut hasher);
        hasher.finish()
    }

    pub(crate) fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.files.values().filter_map(|file| file.version.blob())
    }

    /// Whether a file that git does not have may be on disk all the same.
    fn may_overlook(&self, path: &str) -> bool {
        let is_ignored = self.lacks_untracked || is_within(path, |it| self.ignored.contains(it));
        is_ignored && self.files.get(path).is_none_or(|it| it.stamp.is_some())
    }
}

/// Whether `is_listed` holds for the file, or for a directory above it with its slash.
fn is_within(path: &str, is_listed: impl Fn(&str) -> bool) -> bool {
    is_listed(path) || path.match_indices('/').any(|(at, _)| is_listed(&path[..=at]))
}

impl Blob {
    /// `None` for the zeros by which git says that there is no such file.
    pub(crate) fn new(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self { mode: mode.to_owned(), id: id.to_owned() })
    }

    pub(crate) fn submodule(id: &str) -> Self {
        Self { mode: SUBMODULE.to_owned(), id: id.to_owned() }
    }

    pub(crate) fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }
}

impl Version {
    pub(crate) fn blob(&self) -> Option<&Blob> {
        if let Self::Stored(blob) = self { Some(blob) } else { None }
    }
}

impl From<Option<Blob>> for Version {
    fn from(blob: Option<Blob>) -> Self {
        blob.map_or(Self::Absent, Self::Stored)
    }
}

impl Reason {
    /// Completes "The file is …".
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::TooLarge => "too large to keep",
            Self::NoRoom => "one of too many changed files to keep",
            Self::Unreadable => "not readable",
            Self::Repository => "a repository of its own",
            Self::MovedIn => "moved in from elsewhere",
            Self::Late => "not known as it was before",
        }
    }
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let seconds = metadata.ctime().saturating_mul(1_000_000_000);
        let changed_ns = seconds.saturating_add(metadata.ctime_nsec());
        Self {
            bytes: metadata.len(),
            changed_ns,
            permissions: metadata.is_file().then(|| metadata.mode() & 0o777),
        }
    }

    fn changed_ms(self) -> i64 {
        self.changed_ns / 1_000_000
    }
}
