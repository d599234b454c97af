//! Finds a task's commits again in a base that has had them squashed, rebased or amended into it.

use std::collections::HashMap;

/// Each trial is a merge. Where the files are the same byte for byte, none is needed.
const MOST_TRIALS: usize = 30;

/// A file's mode and blob.
type Version = String;

pub(super) struct Commit {
    id: String,
    /// Each path's version before and after the commit.
    files: HashMap<String, [Version; 2]>,
}

/// The words of `log -z --raw --format=%H`.
pub(super) fn parse(words: Vec<String>) -> Vec<Commit> {
    let (mut words, mut commits) = (words.into_iter(), Vec::<Commit>::new());
    while let Some(word) = words.next() {
        let fields = Vec::from_iter(word.trim_start_matches(['\n', ':']).split_whitespace());
        match (&fields[..], commits.last_mut()) {
            ([old_mode, new_mode, old, new, _], Some(commit)) => {
                let versions = [format!("{old_mode} {old}"), format!("{new_mode} {new}")];
                commit.files.extend(words.next().map(|path| (path, versions)));
            }
            ([id], _) => commits.push(Commit { id: (*id).to_owned(), files: HashMap::new() }),
            _ => {}
        }
    }
    commits
}

/// The last of `own` whose changes, since the one before that was found, a commit of `base` has
/// brought. Both lists are oldest first. `has_it` tries a commit of the base, the last one found
/// and one of `own` in a merge.
pub(super) fn last_squashed(
    own: &[Commit],
    mut base: &[Commit],
    has_it: impl Fn(&str, Option<&str>, &str) -> bool,
) -> Option<String> {
    let (mut last, mut trials) = (None, 0..MOST_TRIALS);
    let mut changed = HashMap::<&str, [&Version; 2]>::new();
    for commit in own {
        for (path, [old, new]) in &commit.files {
            changed.entry(path).or_insert([old, new])[1] = new;
        }
        changed.retain(|_, [old, new]| old != new);
        let touches_all = |it: &Commit| changed.keys().all(|path| it.files.contains_key(*path));
        let is_same =
            |it: &Commit| changed.iter().all(|(path, [_, new])| it.files[*path][1] == **new);
        let mut candidates =
            (0..base.len()).filter(|&at| !changed.is_empty() && touches_all(&base[at]));
        let same = candidates.clone().find(|&at| is_same(&base[at]));
        let merges =
            |at: &usize| trials.next().is_some() && has_it(&base[*at].id, last, &commit.id);
        if let Some(at) = same.or_else(|| candidates.find(merges)) {
            // What undoes it cannot have come before it.
            (last, base) = (Some(commit.id.as_str()), &base[at..]);
            changed.clear();
        }
    }
    last.map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each commit is `id path:old:new …`.
    fn log(commits: &[&str]) -> Vec<Commit> {
        let word = |it: &str| match Vec::from_iter(it.split(':'))[..] {
            [path, old, new] => vec![format!("\n:644 644 {old} {new} M"), path.to_owned()],
            _ => vec![it.to_owned()],
        };
        parse(commits.iter().flat_map(|it| it.split(' ')).flat_map(word).collect())
    }

    #[test]
    fn a_squash_is_found_under_later_edits_and_what_undoes_it_is_not() {
        let own = log(&["c1 work:0:1 debug:0:1", "c2 debug:1:0"]);
        let found = |base| last_squashed(&own, &log(base), |_, _, _| false);
        assert_eq!(
            found(&["s work:0:1 debug:0:1 other:0:1", "e debug:1:2"]).as_deref(),
            Some("c1")
        );
        assert_eq!(found(&["s work:0:1"]).as_deref(), Some("c2"));
        assert_eq!(found(&["d debug:1:0", "s work:0:1 debug:0:1"]).as_deref(), Some("c1"));
        assert_eq!(found(&["e work:0:2"]), None);
    }

    #[test]
    fn a_squash_onto_other_edits_of_the_file_is_found_by_a_trial() {
        let (own, base) = (log(&["c file:1:2"]), log(&["e file:1:3", "s file:3:4"]));
        assert_eq!(last_squashed(&own, &base, |theirs, _, _| theirs == "s").as_deref(), Some("c"));
    }
}
