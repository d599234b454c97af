//! Taking up an unfinished turn: now, at its limit's reset, or at another time.

use jiff::Zoned;
use rekindle_agents::setback::Moment;
use rekindle_model::text::counted;
use rekindle_model::{PaneId, Remedy};
use rekindle_protocol::methods::{Continue, ContinueAt};
use rekindle_protocol::view::PaneView;
use rekindle_protocol::{Code, Error};

use super::form::Form;
use super::{Menu, drafts};
use crate::app::{App, callback, label};

const TIME: &str = "Time";

/// What [`go_on`] does, for its button.
pub(crate) fn offer(pane: &PaneView) -> &'static str {
    match (pane.turn.continues_at, pane.turn.limited_until) {
        (Some(_), _) => "change",
        (None, Some(_)) => "continue then",
        (None, None) => "continue",
    }
}

/// At the reset, if that is yet to come. A pane that has its time already offers to change that.
pub(crate) fn go_on(app: &mut App, view: &PaneView) {
    let pane = view.id;
    if view.turn.continues_at.is_none() {
        return match view.turn.limited_until {
            None => now(app, pane),
            reset => plan(app, pane, reset),
        };
    }
    let title = format!("When is {} to go on?", label(view));
    let menu = Menu::question(title, view.message.clone().unwrap_or_default())
        .with("y", "Now", callback(move |app| now(app, pane)))
        .with("t", "At another time", callback(move |app| ask_time(app, pane)))
        .with("x", "Not by itself", callback(move |app| plan(app, pane, None)));
    app.open(menu.with_cancel());
}

/// Each goes on at its reset or else now, and the server spreads them out.
pub(crate) fn all_limited(app: &mut App) {
    let now = Zoned::now().timestamp().as_second();
    let limited = app.world.panes.values().filter(|it| it.turn.is_limited());
    let times = limited.map(|it| (it.id, it.turn.continues_at.or(it.turn.limited_until)));
    let times = Vec::from_iter(times);
    if times.is_empty() {
        return app.say("No pane is limited");
    }
    app.say(format!("{} will go on, each once its limit allows", counted(times.len(), "pane")));
    times.into_iter().for_each(|(pane, at)| plan(app, pane, at.or(Some(now))));
}

fn now(app: &mut App, pane: PaneId) {
    app.attempt(Continue { pane: pane.to_string(), timeout_ms: None }, |app, reply| match reply {
        Err(ref error) if let Some(Remedy::Replace { pane }) = error.remedy.as_deref() => {
            drafts::offer_to_replace(app, *pane, &error.message)
        }
        Err(error) => app.fail(&error),
        Ok(_) => {}
    });
}

fn plan(app: &mut App, pane: PaneId, at: Option<i64>) {
    app.ask(ContinueAt { pane: pane.to_string(), at }, |_, _| {});
}

fn ask_time(app: &mut App, pane: PaneId) {
    let form = Form::new("Go on at a time", "set", move |app, form| {
        let no_time =
            || Error::new(Code::Usage, "that is no time", "type one such as 15:30 or 90m");
        let moment = Moment::parse(form.value(TIME), &Zoned::now()).ok_or_else(no_time)?;
        plan(app, pane, Some(moment.at));
        Ok(())
    });
    app.open(form.text(TIME, "", "such as 15:30, 3am or 90m"));
}
