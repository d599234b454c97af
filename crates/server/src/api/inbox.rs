//! Notifications and events.

use std::cell::LazyCell;

use rekindle_model::{Notice, text};
use rekindle_protocol::methods::{Follow, Following, Inbox, Notify, Seen, SeenAll};
use rekindle_protocol::view::{Event, LAYOUT_UPDATED, Notification, PaneView};
use rekindle_protocol::{Code, Error};

use super::{Answer, Then};
use crate::db::Durability;
use crate::hosts;
use crate::server::Shared;

pub(super) async fn list(server: Shared, params: Inbox) -> Answer<Vec<Notification>> {
    Ok(server.state().db.inbox(params.all)?)
}

pub(super) async fn notify(server: Shared, params: Notify) -> Answer<Notification> {
    let notice = Notice::message(&params.title, &params.body);
    if notice.title.is_empty() {
        return Err(Error::new(
            Code::Usage,
            "the title is empty",
            "say in a few words what happened",
        ));
    }
    let pane = params.pane.map(|pane| server.find(&pane)).transpose()?;
    server.state().notify(pane, &notice)
}

pub(super) async fn seen(server: Shared, params: Seen) -> Answer<PaneView> {
    let id = server.find(&params.pane)?;
    server.state().mark_seen(id)?;
    server.view(id)
}

pub(super) async fn seen_all(server: Shared, params: SeenAll) -> Answer<()> {
    if !params.own {
        hosts::ask_all(&server, SeenAll { own: true }).await;
    }
    let mut state = server.state();
    let panes: Vec<_> = state.slots.keys().copied().collect();
    panes.into_iter().try_for_each(|pane| state.mark_seen(pane))?;
    let abroad = state.panes_abroad().map(|pane| Some(pane.id));
    let others: Vec<_> = abroad.chain([None]).collect();
    state.commit(Durability::Synced, |db| others.into_iter().try_for_each(|it| db.mark_read(it)))
}

pub(super) async fn follow(server: Shared, params: Follow) -> Answer<(Following, Then)> {
    let kept = server.state().db.cursors()?;
    let after = match params.since {
        Some(cursor) => cursor
            .parse()
            .ok()
            .filter(|after| kept.contains(after))
            .ok_or_else(|| expired(&cursor))?,
        None => *kept.end(),
    };
    Ok((Following { cursor: after.to_string() }, Then::Events { after }))
}

/// The next few events, with no gap before them.
pub(crate) fn events_after(server: &Shared, cursor: &mut i64) -> Answer<Vec<Event>> {
    let state = server.state();
    if !state.db.cursors()?.contains(cursor) {
        return Err(expired(&cursor.to_string()));
    }
    let mut events = state.db.next_events(cursor)?;
    let layout = LazyCell::new(|| state.whole_layout());
    for event in events.iter_mut().filter(|event| event.kind == LAYOUT_UPDATED) {
        event.layout = Some(layout.clone());
    }
    Ok(events)
}

fn expired(cursor: &str) -> Error {
    let message = format!("the events after cursor {:?} are not kept", text::one_line(cursor));
    Error::new(
        Code::CursorExpired,
        message,
        "follow from now on, and catch up with `rekindle ls` and `rekindle inbox`",
    )
}
