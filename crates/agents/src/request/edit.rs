//! What an edit would do to the files on disk.

use std::path::{Path, PathBuf};

use rekindle_diff::{FileChange, hunks};
use serde_json::Value;

use super::Patch;
use super::fields::{CONTENT, FILE, NEW, OLD, has_any, is_everywhere, only_text};
use crate::hook::first_text;

const NOT_FOUND: &str =
    "the file does not hold the text to replace, so only the agent's own lines are shown";

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OnDisk {
    Nothing,
    Text(String),
    /// Something that cannot be shown, in words such as "a binary file".
    Other(String),
}

pub trait Disk {
    fn read(&self, path: &Path) -> OnDisk;

    /// Where `path` leads, if it is a symbolic link.
    fn target(&self, path: &Path) -> Option<PathBuf>;
}

/// The files, as an agent in `directory` names them.
pub(super) struct Files<'a> {
    pub(super) disk: &'a dyn Disk,
    pub(super) directory: &'a Path,
}

/// What is to become of a file.
pub(super) enum Change<'a> {
    Write(&'a str),
    Delete,
    /// The agent has worked out these hunks against the file.
    Given(&'a str),
    /// `apply` gives the new text, unless the old one lacks what is to be replaced. `lines` are the
    /// agent's own account of the change.
    Rewrite {
        apply: &'a dyn Fn(&str) -> Option<String>,
        lines: String,
    },
}

impl Files<'_> {
    /// `None` if `input` has no form that is known, or could be read in more than one way.
    pub(super) fn changes(&self, input: &Value) -> Option<Vec<FileChange>> {
        if let Some(patch) = Patch::of(input) {
            return Some(patch.changes(self));
        }
        let forms = [&["diff"][..], &CONTENT, &["edits"], &OLD];
        let has_one_form = forms.iter().filter(|names| has_any(input, names)).count() == 1;
        let path = only_text(input, &FILE).filter(|_| has_one_form)?;
        // An agent that matches loosely knows best what it would replace.
        if let Some(diff) = first_text(input, ["diff"]) {
            let lines = diff.split_inclusive('\n').skip_while(|it| !it.starts_with("@@"));
            return Some(vec![self.change(path, Change::Given(&String::from_iter(lines)))]);
        }
        if let Some(content) = only_text(input, &CONTENT) {
            return Some(vec![self.change(path, Change::Write(content))]);
        }
        let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        let edits = edits.iter().map(Replacement::of).collect::<Option<Vec<_>>>()?;
        let apply = |old: &str| edits.iter().try_fold(old.to_owned(), |text, it| it.apply(&text));
        let lines = edits.iter().map(|it| hunks(it.old, it.new)).collect();
        Some(vec![self.change(path, Change::Rewrite { apply: &apply, lines })])
    }

    pub(super) fn change(&self, path: &str, change: Change<'_>) -> FileChange {
        let (name, path) = (self.name(path), self.directory.join(path));
        let found = self.disk.read(&path);
        let old = if let OnDisk::Text(text) = &found { text.as_str() } else { "" };
        let to = |new: &str| FileChange::new(&name, &hunks(old, new));
        let shown = match change {
            Change::Delete => return unless_text(&found, to("").noting("deleted")),
            Change::Write(new) => to(new),
            Change::Given(lines) => FileChange::new(&name, lines),
            // An agent gives its lines with no carriage returns, and the file keeps its own.
            Change::Rewrite { apply, lines } => {
                let plain = old.replace("\r\n", "\n");
                let by_plain =
                    || apply(&plain).map(|new| FileChange::new(&name, &hunks(&plain, &new)));
                let applied = by_plain().or_else(|| apply(old).map(|new| to(&new)));
                applied.unwrap_or_else(|| FileChange::new(&name, &lines).noting(NOT_FOUND))
            }
        };
        let mut shown = unless_text(&found, shown);
        shown.notes.extend((found == OnDisk::Nothing).then(|| "new".to_owned()));
        shown.notes.extend(self.target(&path).map(|it| format!("a link to {}", it.display())));
        shown
    }

    /// Where a write to `path` would land, if it or a directory on the way there is a link. A link
    /// above the agent's own directory is no news.
    fn target(&self, path: &Path) -> Option<PathBuf> {
        path.ancestors().take_while(|it| !self.directory.starts_with(it)).find_map(|link| {
            let rest = path.strip_prefix(link).ok()?;
            Some(self.disk.target(link)?.iter().chain(rest).collect())
        })
    }

    /// Whether anything is at `path`.
    pub(super) fn has(&self, path: &str) -> bool {
        self.disk.read(&self.directory.join(path)) != OnDisk::Nothing
    }

    /// A file outside the directory keeps its whole path.
    pub(super) fn name(&self, path: &str) -> String {
        Path::new(path)
            .strip_prefix(self.directory)
            .map_or(path.into(), |it| it.display().to_string())
    }
}

/// Says so if the old lines are missing because the file has none that could be shown.
fn unless_text(found: &OnDisk, shown: FileChange) -> FileChange {
    let OnDisk::Other(what) = found else { return shown };
    FileChange { removed: None, ..shown }.noting(format!("it is {what} now, which is not shown"))
}

struct Replacement<'a> {
    old: &'a str,
    new: &'a str,
    is_everywhere: bool,
}

impl<'a> Replacement<'a> {
    fn of(edit: &'a Value) -> Option<Self> {
        let is_everywhere = is_everywhere(edit);
        Some(Self { old: only_text(edit, &OLD)?, new: only_text(edit, &NEW)?, is_everywhere })
    }

    /// With nothing to replace, it makes a file.
    fn apply(&self, text: &str) -> Option<String> {
        let count = if self.is_everywhere { usize::MAX } else { 1 };
        match self.old {
            "" => text.is_empty().then(|| self.new.to_owned()),
            old => text.contains(old).then(|| text.replacen(old, self.new, count)),
        }
    }
}

/// The file that an edit is about, or the first of several.
pub(crate) fn first_file(input: &Value) -> Option<&str> {
    Patch::of(input).map_or_else(|| first_text(input, FILE), |patch| patch.first_file())
}
