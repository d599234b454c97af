use std::io::{self, IsTerminal};

use anstyle::AnsiColor::{Cyan, Green, Red};
use rekindle_agents::escaped::to_os;
use rekindle_model::text::printable;
use rekindle_protocol::methods::{DiffTask, FileChange};

use crate::commands::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, PLAIN, columns};
use crate::session::Session;

/// Show all that a task has changed since its base, uncommitted and untracked files too
#[derive(clap::Args)]
pub(crate) struct Diff {
    #[arg(id = "task", value_name = "NAME")]
    name: String,
    /// Only list the files
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (task, stat) = (session.pane(&self.name)?, self.stat);
        let diff = session.ask(|| DiffTask {
            task: task.clone(),
            stat,
            lines: false,
            env: Some(session.environment()),
        })?;
        let left_out = diff.files.iter().filter(|file| file.left_out);
        let warn =
            |file: &FileChange| format!("{} is too large, and is left out", printable(&file.path));
        session.out.warn_people(&Vec::from_iter(left_out.map(warn)));
        match &diff.patch {
            // Byte for byte, so that `git apply` takes it.
            Some(patch) if !session.out.json && !io::stdout().is_terminal() => {
                session.out.print_raw(to_os(patch).as_encoded_bytes())
            }
            Some(patch) => session.out.print(&diff, |_| patch.lines().map(coloured).collect()),
            None => session.out.print(&diff, |diff| columns(diff.files.iter().map(counted))),
        }
        SUCCESS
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
    let shown = line.replace(|it: char| it.is_control() && it != '\t', "\u{fffd}");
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
