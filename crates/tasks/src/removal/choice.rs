//! Which of a removed worktree's files are kept. Nothing is judged by how important it looks: all
//! stays that fits, but for large build output.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Up to so much build output is kept like any other file.
const OUTPUT_ALLOWANCE: u64 = 32 << 20;
/// A file up to this size, right in a build directory, may well be someone's note.
const LARGEST_NOTE: u64 = 256 << 10;

/// A file that git could not give back.
pub(super) struct Item {
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
    /// The build directory that it is in, or its own path if a build has made it.
    pub(super) output: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Choice<'a> {
    pub(super) kept: Vec<&'a Item>,
    pub(super) output: Vec<&'a Item>,
    /// Largest first. These would have to go as well, for the rest to fit.
    pub(super) excess: Vec<&'a Item>,
}

pub(super) fn total(items: &[&Item]) -> u64 {
    items.iter().map(|it| it.bytes).sum()
}

pub(super) fn choose(items: &[Item], room: u64) -> Choice<'_> {
    let (mut choice, mut outputs) = (Choice::default(), BTreeMap::<&Path, Vec<_>>::new());
    for item in items {
        match &item.output {
            Some(root) => outputs.entry(root).or_default().push(item),
            None => choice.kept.push(item),
        }
    }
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
    let mut bytes = total(&choice.kept);
    while let Some(largest) = choice.kept.pop_if(|_| bytes > room) {
        bytes -= largest.bytes;
        choice.excess.push(largest);
    }
    choice
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn item(path: &str, bytes: u64, output: Option<&str>) -> Item {
        Item { path: path.into(), bytes, output: output.map(Into::into) }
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
    fn build_output_never_takes_the_room_of_other_files_and_the_largest_of_those_go_first() {
        let items = [item("a", 6, None), item("b", 4, None), item("out/c/d", 1, Some("out"))];
        assert_eq!(paths(&choose(&items, 10).kept), "b a");
        let Choice { kept, excess, .. } = choose(&items, 9);
        assert_eq!([paths(&kept), paths(&excess)], ["b", "a"]);
    }
}
