//! Prints a diff.

use std::io::{self, IsTerminal};

use anstyle::AnsiColor::{Cyan, Green, Red};
use rekindle_agents::escaped::to_os;
use rekindle_model::text::printable;
use rekindle_protocol::methods::FileChange;
use serde::Serialize;

use crate::output::{BOLD, Cell, DIM, Output, PLAIN, columns};

/// A script gets the `whole` reply. With no patch, people get a list of the files.
pub(super) fn print(
    out: Output,
    whole: &impl Serialize,
    files: &[FileChange],
    patch: Option<&str>,
) {
    let warn = |file: &FileChange| {
        let why = file.notes.last().map_or("too large", String::as_str);
        format!("{} is {why}, and is left out", printable(&file.path))
    };
    let left_out = files.iter().filter(|file| file.left_out && patch.is_some());
    out.warn_people(&Vec::from_iter(left_out.map(warn)));
    match patch {
        // Byte for byte, so that `git apply` takes it.
        Some(patch) if !out.json && !io::stdout().is_terminal() => {
            out.print_raw(to_os(patch).as_encoded_bytes())
        }
        Some(patch) => out.print(whole, |_| patch.lines().map(coloured).collect()),
        None => out.print(whole, |_| columns(files.iter().map(counted))),
    }
}

fn coloured(line: &str) -> String {
    let style = match line.as_bytes() {
        _ if ["diff ", "--- ", "+++ "].iter().any(|head| line.starts_with(head)) => BOLD,
        [b'+', ..] => Green.on_default(),
        [b'-', ..] => Red.on_default(),
        [b'@', ..] => Cyan.on_default(),
        _ => PLAIN,
    };
    let shown = rekindle_agents::request::spelled_out(line);
    format!("{style}{shown}{style:#}\n")
}

fn counted(file: &FileChange) -> [Cell; 4] {
    let count = |sign, count: Option<u64>| count.map(|count| format!("{sign}{count}"));
    [
        Cell::new(count('+', file.added).unwrap_or_default(), Green.on_default()),
        Cell::new(count('-', file.removed).unwrap_or_default(), Red.on_default()),
        Cell::plain(&file.path),
        Cell::new(file.notes.join(", "), DIM),
    ]
}
