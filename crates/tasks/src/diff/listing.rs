//! Reads git's list of changed files.

use std::collections::HashMap;

use rekindle_protocol::methods::FileChange;

use super::LARGEST_PATCH;

const ABSENT: &str = "000000";

#[derive(Default)]
pub(super) struct Entry {
    pub(super) file: FileChange,
    /// The file's mode before and after the change.
    pub(super) modes: [String; 2],
    pub(super) sizes: [u64; 2],
    /// The second is all zeros for a file that git reads from the disk.
    pub(super) blobs: [String; 2],
}

/// The words of `diff -z --raw --numstat`.
pub(super) fn parse(words: &[String]) -> Vec<Entry> {
    let (mut words, mut entries) = (words.iter(), Vec::new());
    let mut counts = HashMap::new();
    while let Some(word) = words.next() {
        let mut next = || words.next().cloned().unwrap_or_default();
        if let Some(raw) = word.strip_prefix(':')
            && let [old, new, old_blob, new_blob, status] = Vec::from_iter(raw.split(' '))[..]
        {
            let from = status.starts_with('R').then(&mut next);
            let file = FileChange { from, path: next(), ..FileChange::default() };
            let [modes, blobs] = [[old, new], [old_blob, new_blob]].map(|it| it.map(str::to_owned));
            entries.push(Entry { file, modes, blobs, sizes: [0; 2] });
        } else if let [added, removed, path] = Vec::from_iter(word.splitn(3, '\t'))[..] {
            // The two paths of a move follow as words of their own.
            let path = if path.is_empty() { (next(), next()).1 } else { path.to_owned() };
            counts.insert(path, (added.parse().ok(), removed.parse().ok()));
        }
    }
    // A file that was only touched has no counts.
    entries.retain_mut(|Entry { file, .. }| {
        counts.get(&file.path).map(|counts| (file.added, file.removed) = *counts).is_some()
    });
    entries
}

impl Entry {
    pub(super) fn is_new(&self) -> bool {
        self.modes[0] == ABSENT
    }

    pub(super) fn is_deleted(&self) -> bool {
        self.modes[1] == ABSENT
    }

    /// The change, with its notes added.
    pub(super) fn described(self) -> FileChange {
        let ([old, new], file) = (&self.modes, &self.file);
        let is_huge = self.sizes.iter().any(|&size| size > LARGEST_PATCH) && file.added.is_none();
        let mode = match (old.as_str(), new.as_str()) {
            (ABSENT, _) => Some("new".to_owned()),
            (_, ABSENT) => Some("deleted".to_owned()),
            _ => (old != new).then(|| format!("mode {old} to {new}")),
        };
        let notes = [
            file.from.as_ref().map(|from| format!("moved from {from}")),
            mode,
            (file.added.is_none() && !is_huge).then(|| "binary".to_owned()),
            (file.left_out || is_huge).then(|| "too large to show".to_owned()),
        ];
        FileChange { notes: notes.into_iter().flatten().collect(), ..self.file }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_one_row_and_shifts_no_other() {
        let words = ":100644 100755 a 0 M|b|:100644 100644 c 0 R100|a|z|:000000 100644 0 0 A|:p\tq|\
            1\t2\tb|0\t0\t|a|z|-\t-\t:p\tq";
        let files = parse(&Vec::from_iter(words.split('|').map(str::to_owned))).into_iter();
        let rows = files.map(Entry::described).map(|it| (it.path, it.added, it.notes.join(", ")));
        let expected = [
            ("b", Some(1), "mode 100644 to 100755"),
            ("z", Some(0), "moved from a"),
            (":p\tq", None, "new, binary"),
        ];
        assert_eq!(Vec::from_iter(rows), expected.map(|it| (it.0.into(), it.1, it.2.into())));
    }
}
