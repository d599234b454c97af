//! Which of a removed worktree's files are kept. Nothing is judged by how important it looks: all
//! stays that fits, but for large build output.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Up to so much build output is kept like any other file.
const OUTPUT_ALLOWANCE: u64 = 32 << 20;
/// What may only be build output gets this fraction of the room, smallest files first.
const DOUBTFUL_SHARE: u64 = 8;
/// A file up to this size, right in a build directory, may well be someone's note.
const LARGEST_NOTE: u64 = 256 << 10;

/// A file that git could not give back.
pub(super) struct Item {
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
    pub(super) output: Option<Output>,
}

/// Why an item looks like a build's.
#[derive(Clone)]
pub(super) struct Output {
    /// The directory that it is in, or its own path.
    pub(super) root: PathBuf,
    pub(super) is_certain: bool,
}

impl Item {
    /// What to call it by in a message.
    pub(super) fn name(&self) -> &PathBuf {
        self.output.as_ref().map_or(&self.path, |it| &it.root)
    }
}

#[derive(Default)]
pub(super) struct Choice<'a> {
    pub(super) kept: Vec<&'a Item>,
    pub(super) output: Vec<&'a Item>,
    /// The largest files, which would have to go as well, for the rest to fit.
    pub(super) excess: Vec<&'a Item>,
}

pub(super) fn total(items: &[&Item]) -> u64 {
    items.iter().map(|it| it.bytes).sum()
}

pub(super) fn choose(items: &[Item], room: u64) -> Choice<'_> {
    let (mut choice, mut outputs) = (Choice::default(), BTreeMap::<&Path, Vec<_>>::new());
    let mut doubtful = Vec::new();
    for item in items {
        match &item.output {
            Some(Output { root, is_certain: true }) => outputs.entry(root).or_default().push(item),
            Some(_) => doubtful.push(item),
            None => choice.kept.push(item),
        }
    }
    doubtful.sort_by_key(|it| it.bytes);
    let share = (room / DOUBTFUL_SHARE).min(room.saturating_sub(total(&choice.kept)));
    choice.output = split_off_excess(&mut doubtful, share);
    choice.kept.append(&mut doubtful);

    let mut outputs = Vec::from_iter(outputs);
    outputs.sort_by_cached_key(|(_, items)| total(items));
    let mut allowance = OUTPUT_ALLOWANCE.min(room.saturating_sub(total(&choice.kept)));
    let mut afford = |bytes| allowance.checked_sub(bytes).map(|left| allowance = left).is_some();
    for (root, items) in outputs {
        // Half of a build directory would only mislead its tool.
        let is_small = afford(total(&items));
        for item in items {
            let may_be_note = item.path.parent() == Some(root) && item.bytes <= LARGEST_NOTE;
            let stays = is_small || (may_be_note && afford(item.bytes));
            if stays { choice.kept.push(item) } else { choice.output.push(item) }
        }
    }
    choice.kept.sort_by_key(|it| it.bytes);
    choice.excess = split_off_excess(&mut choice.kept, room);
    choice
}

/// `items` are in the order of their sizes.
fn split_off_excess<'a>(items: &mut Vec<&'a Item>, room: u64) -> Vec<&'a Item> {
    let sums = items.iter().scan(0, |sum, it| Some(*sum + it.bytes).inspect(|next| *sum = *next));
    let fitting = sums.take_while(|&sum| sum <= room).count();
    items.split_off(fitting)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn item(path: &str, bytes: u64, output: Option<&str>) -> Item {
        let output = output.map(|root| Output { root: root.into(), is_certain: root != "build" });
        Item { path: path.into(), bytes, output }
    }

    fn paths(items: &[&Item]) -> String {
        Vec::from_iter(items.iter().map(|it| it.path.to_str().unwrap())).join(" ")
    }

    #[test]
    fn large_build_output_goes_but_a_note_in_it_and_small_output_stay() {
        let items = [
            item(".env", 1, None),
            item("target/plan.md", 2, Some("target")),
            item("target/debug/a.d", 3, Some("target")),
            item("target/debug/a", 900 * MIB, Some("target")),
            item("dist/js/app.js", MIB, Some("dist")),
            item("data.db", 500 * MIB, None),
        ];
        let Choice { kept, output, excess } = choose(&items, 1000 * MIB);
        assert_eq!(paths(&kept), ".env target/plan.md dist/js/app.js data.db");
        assert_eq!((paths(&output).as_str(), excess.len()), ("target/debug/a.d target/debug/a", 0));
    }

    #[test]
    fn of_what_may_only_be_output_the_smallest_files_stay() {
        let items = [("build/a/huge", 900), ("build/a/result", 40), ("build/a/notes", 1)];
        let items = items.map(|(path, size)| item(path, size * MIB, Some("build")));
        let Choice { kept, output, .. } = choose(&items, 2000 * MIB);
        assert_eq!(
            [paths(&kept), paths(&output)],
            ["build/a/notes build/a/result", "build/a/huge"]
        );
    }

    #[test]
    fn build_output_never_takes_the_room_of_other_files_and_the_largest_of_those_go_first() {
        let items = [item("a", 6, None), item("b", 4, None), item("build/c/d", 1, Some("build"))];
        assert_eq!(paths(&choose(&items, 10).kept), "b a");
        let Choice { kept, excess, .. } = choose(&items, 9);
        assert_eq!([paths(&kept), paths(&excess)], ["b", "a"]);
    }
}
