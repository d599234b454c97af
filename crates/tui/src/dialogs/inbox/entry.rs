//! What the inbox lists: the open decisions, the agents that wait, and then the notifications.

use std::collections::BTreeSet;

use rekindle_model::{DecisionId, Notice, NoticeKind, NotificationId, PaneId, Subject};
use rekindle_protocol::view::{DecisionView, Notification, PaneView, Process, Status};

use crate::app::{App, label};

const MOST_READ: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Id {
    Decision(PaneId, DecisionId),
    Reminder(PaneId),
    Notification(NotificationId),
}

pub(super) struct Entry {
    pub(super) id: Id,
    pub(super) pane: Option<PaneId>,
    pub(super) status: Status,
    pub(super) title: String,
    pub(super) body: String,
    pub(super) time: i64,
    pub(super) is_read: bool,
    /// It tells how a turn ended, and its agent can be given the next prompt.
    pub(super) takes_prompt: bool,
}

pub(super) fn entries(app: &App) -> Vec<Entry> {
    let (needy, unread) = (app.world.needy(), &app.world.unread);
    let asked = needy.iter().flat_map(|&pane| pane.decisions.iter().map(|it| asked(pane, it)));
    let mut entries = Vec::from_iter(asked);
    let open = Vec::from_iter(entries.iter().map(|entry| entry.id));
    let is_open = |it: &Notification| {
        it.pane.zip(it.notice.decision).is_some_and(|it| open.contains(&Id::Decision(it.0, it.1)))
    };
    let reminder = |pane: &&PaneView| Some(reminded(pane, &pane.reminder(unread)?, app));
    entries.extend(needy.iter().filter_map(reminder));
    let all = unread.iter().chain(still_true(&app.world.read, unread).take(MOST_READ));
    entries.extend(all.filter(|it| !is_open(it)).map(|it| notified(it, app)));
    entries
}

/// Of those that have been read, newest first: the messages, and how a pane's last turn has ended.
fn still_true<'a>(
    read: &'a [Notification],
    unread: &'a [Notification],
) -> impl Iterator<Item = &'a Notification> {
    let mut all = Vec::from_iter(read.iter().chain(unread));
    all.sort_by_key(|it| std::cmp::Reverse(it.id));
    let mut panes = BTreeSet::new();
    all.into_iter().filter(move |it| {
        let is_last = panes.insert(it.pane);
        it.read
            && match it.notice.subject() {
                None => it.notice.kind == NoticeKind::Message,
                Some(subject) => subject == Subject::Turn && is_last,
            }
    })
}

fn asked(pane: &PaneView, decision: &DecisionView) -> Entry {
    // An older server tells a request for permission only by its options.
    let is_permission = decision.permission || decision.options == ["allow", "deny"];
    let status = if is_permission { Status::Permission } else { Status::Question };
    Entry {
        id: Id::Decision(pane.id, decision.id),
        pane: Some(pane.id),
        status,
        title: format!("{} {}", label(pane), status.view().words),
        body: decision.prompt.clone(),
        time: pane.since,
        is_read: false,
        takes_prompt: false,
    }
}

fn reminded(pane: &PaneView, notice: &Notice, app: &App) -> Entry {
    Entry {
        id: Id::Reminder(pane.id),
        pane: Some(pane.id),
        status: pane.status,
        title: notice.title.clone(),
        body: notice.body_with(|remedy| app.word(remedy)),
        time: pane.since,
        is_read: false,
        takes_prompt: false,
    }
}

fn notified(Notification { id, pane, notice, read, time, .. }: &Notification, app: &App) -> Entry {
    let status = match notice.kind {
        _ if *read => Status::DoneAndSeen,
        NoticeKind::Done => Status::Done,
        NoticeKind::Failed => Status::Failed,
        NoticeKind::Blocked | NoticeKind::Message => Status::Message,
    };
    let listens = |it: &PaneView| {
        it.agent.is_some() && it.process == Process::Live && it.decisions.is_empty()
    };
    Entry {
        id: Id::Notification(*id),
        pane: *pane,
        status,
        title: notice.title.clone(),
        // A step that was to be taken may have been taken since.
        body: if *read { notice.body.clone() } else { notice.body_with(|it| app.word(it)) },
        time: *time,
        is_read: *read,
        takes_prompt: notice.subject() == Some(Subject::Turn)
            && pane.and_then(|it| app.world.panes.get(&it)).is_some_and(listens),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_dead_request_and_no_earlier_turn_is_listed() {
        let told = |(id, (pane, kind)): (u8, (&str, &str))| -> Notification {
            serde_json::from_value(json!({
                "id": format!("n{id}"), "pane": pane, "kind": kind, "attention": "unread",
                "title": "", "body": "", "read": id < 6, "time": 0, "delivery": [],
            }))
            .unwrap()
        };
        let kinds = ["message", "failed", "blocked", "done"].map(|kind| ("p1", kind));
        let all = Vec::from_iter((1..).zip(kinds.into_iter().chain([("p2", "done"); 2])).map(told));
        let listed = still_true(&all[..5], &all[5..]).map(|it| it.id.to_string());
        assert_eq!(Vec::from_iter(listed), ["n4", "n1"]);
    }
}
