use rekindle_protocol::methods::{self, DiffPane, Undone};

use super::{Done, SUCCESS, patch};
use crate::output::harmless;
use crate::session::Session;

/// Show the changes in a pane's git checkout, or those of one of its turns
#[derive(clap::Args)]
pub(crate) struct Diff {
    pane: String,
    /// Only what this turn changed; without N, the last turn
    #[arg(long, value_name = "N")]
    turn: Option<Option<u64>>,
    /// Only list the files
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub(crate) fn run(self, session: &Session) -> Done {
        let (turn, last_turn) = (self.turn.flatten(), self.turn.is_some());
        let params = DiffPane {
            pane: session.pane(&self.pane)?,
            turn,
            last_turn,
            stat: self.stat,
            ..DiffPane::default()
        };
        let diff = session.ask(|| params.clone())?;
        session.out.warn_people(&Vec::from_iter(diff.warnings.iter().map(|it| harmless(it))));
        patch::print(session.out, &diff, &diff.files, diff.patch.as_deref());
        SUCCESS
    }
}

/// Take back what one of a pane's turns did to files, and leave later changes
#[derive(clap::Args)]
pub(crate) struct Undo {
    pane: String,
    /// This turn, in place of the last that is not undone
    #[arg(long, value_name = "N")]
    turn: Option<u64>,
    /// Put back what the last undo has taken
    #[arg(long)]
    redo: bool,
    /// Go on though the turn's diff may also hold edits from before it
    #[arg(long)]
    force: bool,
}

impl Undo {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, turn, redo, force } = self;
        let undone =
            session.call(&methods::Undo { pane: session.pane(&pane)?, turn, redo, force })?;
        session.out.warn_people(&Vec::from_iter(undone.warnings.iter().map(|it| harmless(it))));
        session.out.print(&undone, |Undone { pane, turn, files, .. }| {
            let verb = if redo { "Put back" } else { "Undid" };
            let list = String::from_iter(files.iter().map(|it| format!("  {}\n", harmless(it))));
            match files.is_empty() {
                true => format!("{verb} turn {turn} of {pane}, which changed no file now.\n"),
                false => format!("{verb} turn {turn} of {pane} in:\n{list}"),
            }
        });
        SUCCESS
    }
}
