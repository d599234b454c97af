//! What the commands share that can be given several panes.

use std::process::ExitCode;

use rekindle_model::PaneId;
use rekindle_model::text::{one_line, printable};
use rekindle_protocol::methods::{ListPanes, ShowPane};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error, Remedy};
use serde::Serialize;
use serde_json::{Value, json};

use crate::output::{BLOCKED, BOLD, DIM, FAILED, TIMED_OUT, WRONG_USAGE, harmless, status_of};
use crate::session::Session;

/// Of mixed results, the status is the first of these that any pane has.
const WORST_FIRST: [u8; 4] = [WRONG_USAGE, FAILED, TIMED_OUT, BLOCKED];

pub(super) struct Named {
    /// As the user gave it.
    pub(super) name: String,
    pub(super) view: PaneView,
}

/// What the command has done for one pane.
pub(super) struct Outcome {
    /// What the command would exit with for this pane alone.
    pub(super) status: u8,
    pub(super) summary: String,
    /// Untrusted text, such as the agent's answer.
    pub(super) text: String,
    /// What `--json` would print for this pane alone.
    pub(super) result: Value,
}

/// A line of `--json`.
#[derive(Serialize)]
struct Report<'a> {
    pane: PaneId,
    name: &'a str,
    status: u8,
    #[serde(flatten)]
    end: End<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum End<'a> {
    Result(&'a Value),
    Error(&'a Error),
}

impl Named {
    pub(super) fn id(&self) -> String {
        self.view.id.to_string()
    }
}

impl Outcome {
    pub(super) fn new(summary: impl Into<String>, result: impl Serialize) -> Self {
        Self { status: 0, summary: summary.into(), text: String::new(), result: json!(result) }
    }
}

/// Each pane once, however often it is named. It fails unless every name is a pane's.
pub(super) fn find_all(session: &Session, names: &[String]) -> Result<Vec<Named>, Error> {
    let (mut found, mut unknown) = (Vec::<Named>::new(), Vec::new());
    for name in names {
        let pane = session.pane(name)?;
        match session.ask(|| ShowPane { pane: pane.clone() }) {
            Ok(view) if found.iter().any(|it| it.view.id == view.id) => {}
            Ok(view) => found.push(Named { name: name.clone(), view }),
            Err(error) if error.code == Code::UnknownPane => {
                unknown.push(format!("{:?}", one_line(name)));
            }
            Err(error) => return Err(error),
        }
    }
    if unknown.is_empty() {
        return Ok(found);
    }
    let message = format!("there is no pane {}", unknown.join(" or "));
    Err(Error::new(Code::UnknownPane, message, Remedy::ListPanes.after("nothing was done")))
}

/// The panes that nobody has named, such as all that are idle.
pub(super) fn find_where(
    session: &Session,
    is_wanted: fn(&PaneView) -> bool,
) -> Result<Vec<Named>, Error> {
    let named =
        |view: PaneView| Named { name: view.full_name().unwrap_or(view.id.to_string()), view };
    Ok(session.ask(|| ListPanes {})?.into_iter().filter(is_wanted).map(named).collect())
}

/// Prints what has become of each pane as soon as that is known, and gives the status of them all.
pub(super) fn report_all(
    session: &Session,
    ends: impl Iterator<Item = (Named, Result<Outcome, Error>)>,
) -> ExitCode {
    worst(&Vec::from_iter(ends.map(|(pane, end)| report(session, &pane, end, describe)))).into()
}

/// Like [`report_all`], but it ends at the first success, and prints only that pane's name.
pub(super) fn report_first(
    session: &Session,
    ends: impl Iterator<Item = (Named, Result<Outcome, Error>)>,
) -> ExitCode {
    let mut failures = Vec::new();
    for (pane, end) in ends {
        match report(session, &pane, end, |name, _| format!("{name}\n")) {
            0 => return ExitCode::SUCCESS,
            status => failures.push(status),
        }
    }
    worst(&failures).into()
}

/// Returns the pane's status.
fn report(
    session: &Session,
    Named { name, view }: &Named,
    end: Result<Outcome, Error>,
    for_people: fn(&str, &Outcome) -> String,
) -> u8 {
    let end = end.map_err(|error| error.for_command_line(session.via.as_deref()));
    let line = |status, end| Report { pane: view.id, name, status, end };
    match &end {
        Ok(outcome) => {
            let line = line(outcome.status, End::Result(&outcome.result));
            session.out.print(&line, |_| for_people(&printable(name), outcome));
        }
        Err(error) if session.out.json => {
            session.out.quietly(&line(status_of(error), End::Error(error)));
        }
        Err(error) => {
            let message = format!("{name}: {}", error.message);
            session.out.fail(&Error { message, ..error.clone() });
        }
    }
    end.as_ref().map_or_else(status_of, |outcome| outcome.status)
}

/// The text is behind a bar, so that none of its lines can pass for another pane's.
fn describe(name: &str, Outcome { summary, text, .. }: &Outcome) -> String {
    let lines = text.trim_end().lines().map(|line| format!("{DIM}│{DIM:#} {}\n", harmless(line)));
    format!("{BOLD}{name}:{BOLD:#} {}\n{}", printable(summary), String::from_iter(lines))
}

fn worst(statuses: &[u8]) -> u8 {
    WORST_FIRST.into_iter().find(|status| statuses.contains(status)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_counts_before_a_timeout_and_that_before_a_question() {
        assert_eq!(worst(&[0, 0]), 0);
        assert_eq!(worst(&[0, BLOCKED]), BLOCKED);
        assert_eq!(worst(&[BLOCKED, TIMED_OUT, 0]), TIMED_OUT);
        assert_eq!(worst(&[TIMED_OUT, FAILED, BLOCKED]), FAILED);
    }
}
