use std::process::ExitCode;

use rekindle_model::text::printable;
use rekindle_pane::store::StateDir;
use rekindle_protocol::methods::{self, Check, Diagnosis};
use rekindle_protocol::view::{Trace, word};

use super::inbox::age;
use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, columns};
use crate::session::Session;

/// Check whether each pane would survive a reboot; exits 1 if one would not
#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// Instead, show the last 500 decisions about restoring, routing and delivering
    #[arg(long)]
    log: bool,
}

impl Doctor {
    pub(crate) fn run(self, session: &Session) -> Done {
        if self.log {
            // Read here, because it is wanted most when the server will not start.
            session
                .out
                .print(&StateDir(session.paths.state.clone()).traces(), |log| describe_log(log));
            return SUCCESS;
        }
        let diagnosis = session.ask(|| methods::Doctor {})?;
        session.out.print(&diagnosis, describe);
        Ok(ExitCode::from(u8::from(diagnosis.panes.iter().any(|pane| !pane.survives))))
    }
}

fn describe(Diagnosis { checks, panes }: &Diagnosis) -> String {
    let section = |heading: &str, checks: &[Check]| {
        let row = |it: &Check| {
            [Cell::state(it.verdict), Cell::new(&it.name, DIM), Cell::plain(&it.detail)]
        };
        let rows: String =
            columns(checks.iter().map(row)).lines().map(|line| format!("  {line}\n")).collect();
        format!("{BOLD}{}{BOLD:#}\n{rows}\n", printable(heading))
    };
    let each = panes.iter().map(|it| {
        let id = it.pane.to_string();
        let heading =
            if it.label.contains(&id) { it.label.clone() } else { format!("{} ({id})", it.label) };
        section(&heading, &it.checks)
    });
    let failing: Vec<_> =
        panes.iter().filter(|it| !it.survives).map(|it| it.pane.to_string()).collect();
    let summary = match (panes.len(), failing.is_empty()) {
        (0, _) => "There are no panes.".to_owned(),
        (_, true) => "Every pane would survive a reboot.".to_owned(),
        (_, false) => format!(
            "After a reboot, these would not come back by themselves: {}.",
            failing.join(", ")
        ),
    };
    format!("{}{}{summary}\n", section("Rekindle", checks), each.collect::<String>())
}

fn describe_log(log: &[Trace]) -> String {
    let row = |it: &Trace| {
        let pane = it.pane.map_or("-".to_owned(), |pane| pane.to_string());
        [
            Cell::new(age(it.time), DIM),
            Cell::plain(word(it.topic)),
            Cell::plain(pane),
            Cell::plain(&it.what),
        ]
    };
    if log.is_empty() {
        "Nothing has been decided yet.\n".to_owned()
    } else {
        columns(log.iter().map(row))
    }
}
