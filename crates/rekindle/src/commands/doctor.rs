use std::process::ExitCode;

use rekindle_model::text::printable;
use rekindle_pane::store::StateDir;
use rekindle_protocol::Remedy;
use rekindle_protocol::methods::{self, Check, Diagnosis, PaneDiagnosis, Verdict};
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
            let detail = Remedy::append(it.remedy.as_ref(), &it.detail, |it| it.as_command(None));
            [Cell::state(it.verdict), Cell::new(&it.name, DIM), Cell::plain(detail)]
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
    format!(
        "{}{}{}\n",
        section("Rekindle", checks),
        each.collect::<String>(),
        summary(checks, panes)
    )
}

fn summary(checks: &[Check], panes: &[PaneDiagnosis]) -> String {
    let list = |survives: bool, heading: &str| {
        let faulty = panes.iter().filter(|it| it.survives == survives).filter_map(|pane| {
            let faults = pane.checks.iter().filter(|it| it.verdict != Verdict::Ok);
            let names = Vec::from_iter(faults.map(|it| it.name.as_str())).join(", ");
            (!names.is_empty()).then(|| format!("{} ({names})", pane.pane))
        });
        faulty
            .reduce(|all, next| format!("{all}, {next}"))
            .map(|all| format!("After a reboot, {heading}: {all}."))
    };
    let has_warning = |name| checks.iter().any(|it| it.name == name && it.verdict != Verdict::Ok);
    let mut lines = Vec::from_iter(list(false, "these would not come back by themselves"));
    lines.extend(list(true, "these would not be as they are now"));
    lines.extend(
        has_warning("disk")
            .then(|| "Nothing would come back until the disk takes writes again.".to_owned()),
    );
    match (panes.len(), lines.is_empty(), has_warning("boot")) {
        (0, ..) => "There are no panes.".to_owned(),
        (_, true, false) => "Every pane would survive a reboot.".to_owned(),
        (_, true, true) => {
            "Every pane would survive a reboot. They would return only once the server is started."
                .to_owned()
        }
        (_, false, _) => lines.join("\n"),
    }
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
