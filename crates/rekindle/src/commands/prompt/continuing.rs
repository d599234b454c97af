use jiff::Zoned;
use rekindle_agents::setback::Moment;
use rekindle_os::clock;
use rekindle_protocol::methods::{self, ContinueAt};
use rekindle_protocol::view::{PaneView, Setback};
use rekindle_protocol::{Code, Error};

use super::Follow;
use super::giving::Given;
use crate::commands::several::{self, Named, Outcome};
use crate::commands::{Done, SUCCESS, completions};
use crate::session::Session;

/// Have agents go on with a turn that was cut short, has failed or has met a limit
#[derive(clap::Args)]
#[command(override_usage = "rekindle continue [OPTIONS] <PANE...|--limited>")]
pub(crate) struct Continue {
    #[arg(value_name = "PANE", required_unless_present = "limited", add = completions::pane_names())]
    panes: Vec<String>,
    /// All the panes that a limit has stopped
    #[arg(long, visible_alias = "all", conflicts_with = "panes")]
    limited: bool,
    /// Not now, but at `reset`, at a time such as 15:30, 3am or '2027-01-05 09:00', or after a pause such as 90m
    #[arg(long, value_name = "TIME", value_parser = time, conflicts_with = "wait")]
    at: Option<Time>,
    /// Do not go on at the time that was set, nor at the reset as a task does
    #[arg(long, conflicts_with_all = ["at", "wait"])]
    cancel: bool,
    #[command(flatten)]
    pub(crate) follow: Follow,
}

#[derive(Clone, Copy)]
enum Time {
    Reset,
    /// Seconds since 1970.
    At(i64),
}

fn time(text: &str) -> Result<Time, &'static str> {
    let now = Zoned::now();
    match Moment::parse(text, &now) {
        _ if text == "reset" => Ok(Time::Reset),
        Some(Moment { at, .. }) if at + 60 > now.timestamp().as_second() => Ok(Time::At(at)),
        _ => Err("write `reset`, or a time within the next year such as 15:30, 3am or 90m"),
    }
}

impl Continue {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { panes, limited, at, cancel, follow } = self;
        let now = move |session: &Session, pane: String| {
            let params = methods::Continue { pane, timeout_ms: follow.timeout.left_ms() };
            follow.after(session, session.call(&params)?)
        };
        // Panes that go on at a time are spread out, so that they do not meet a rate limit together.
        let all_now = (limited && !cancel && !follow.wait).then(|| Time::At(clock::now()));
        let at = at.or(all_now);
        let is_planned = at.is_some() || cancel;
        if let ([pane], false) = (&panes[..], is_planned) {
            return now(session, session.pane(pane)?)?.print(session);
        }
        let found =
            if limited { all_limited(session)? } else { several::find_all(session, &panes)? };
        if let ([_only_name], [pane]) = (&panes[..], &found[..]) {
            let outcome = plan(session, &pane.view, at)?;
            session.out.print(&outcome.result, |_| format!("{}\n", outcome.summary));
            return SUCCESS;
        }
        let each = move |session: &Session, pane: &Named| match is_planned {
            true => plan(session, &pane.view, at),
            false => now(session, pane.id()).map(Given::into_outcome),
        };
        Ok(several::report_all(session, session.at_once(found, each)))
    }
}

fn all_limited(session: &Session) -> Result<Vec<Named>, Error> {
    let found = several::find_where(session, |it| it.turn.is_limited())?;
    if found.is_empty() {
        session.out.warn_people(&["no pane is limited".to_owned()]);
    }
    Ok(found)
}

fn plan(session: &Session, pane: &PaneView, time: Option<Time>) -> Result<Outcome, Error> {
    let now = Zoned::now();
    let at = match time {
        None => None,
        Some(Time::At(at)) => Some(at),
        Some(Time::Reset) => Some(reset_of(pane)?.unwrap_or(now.timestamp().as_second())),
    };
    let view = session.ask(|| ContinueAt { pane: pane.id.to_string(), at })?;
    let summary = match at.and_then(|at| Moment::new(at, &now)) {
        Some(moment) => format!("goes on at {}", moment.words),
        None => "does not go on by itself".to_owned(),
    };
    Ok(Outcome::new(summary, view))
}

/// `None` if that has passed.
fn reset_of(pane: &PaneView) -> Result<Option<i64>, Error> {
    if pane.turn.limited_until.is_none() && pane.turn.setback != Some(Setback::Reset) {
        let message = format!("{} has no limit that is known to reset", pane.id);
        return Err(Error::new(Code::Failed, message, "give a time, as in `--at 30m`"));
    }
    Ok(pane.turn.limited_until)
}
