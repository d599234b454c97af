//! A pane's state in one word, and which panes come first. Clients only draw it.

use rekindle_model::{Attention, Exit, Lifecycle, Notice, NoticeKind, Subject};
use schemars::JsonSchema;
use serde::Serialize;

use crate::view::{Notification, PaneView, Process, Setback};

/// The variants are in order, least urgent first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "StatusView")]
pub enum Status {
    /// A shell or a command runs.
    #[default]
    Running,
    Ended,
    /// Its agent sleeps, and has no news.
    Asleep,
    /// An agent runs, and nothing reports what it does.
    Unreported,
    Idle,
    DoneAndSeen,
    Starting,
    /// It waits to be resumed.
    Waiting,
    FailedAndSeen,
    Limited,
    Working,
    Retrying,
    Message,
    Done,
    /// Its agent rests, and has left its task in the middle of a conflict.
    InConflict,
    Unreachable,
    /// The limit that stopped its turn has reset.
    CanGoOn,
    Interrupted,
    /// It waits to be resumed, and needs the user for that.
    WaitingWithWarning,
    /// The same, after a failure that the user has seen.
    FailedAndWaiting,
    Warning,
    Question,
    Permission,
    Failed,
}

/// What a status means, for choosing its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Quiet,
    Working,
    Done,
    Blocked,
    Failed,
}

/// How to show a pane's state. A script should read `process`, `lifecycle` and `attention`.
#[derive(Serialize, JsonSchema)]
pub struct StatusView {
    pub words: &'static str,
    /// It is one cell wide, and keeps colour from being the only sign.
    pub glyph: &'static str,
    pub tone: Tone,
    /// A higher rank is more urgent. The numbers may change between versions.
    pub rank: u8,
}

impl Status {
    pub(crate) fn of(pane: &PaneView) -> Self {
        let setback = pane.turn.setback.filter(|_| pane.process == Process::Live);
        let asks =
            matches!(pane.attention, Attention::InputRequired | Attention::PermissionRequired);
        match (pane.process, pane.lifecycle, pane.attention) {
            _ if let Some(status) = setback.filter(|_| !asks).and_then(Self::of_setback) => status,
            (_, Lifecycle::Blocked, Attention::PermissionRequired) => Self::Permission,
            (_, Lifecycle::Blocked, _) => Self::Question,
            (.., Attention::Error) => Self::Failed,
            (.., Attention::PermissionRequired) => Self::Permission,
            (.., Attention::InputRequired) => Self::Question,
            (Process::Resumable, Lifecycle::Failed, Attention::Warning) => Self::FailedAndWaiting,
            (_, Lifecycle::Failed, _) => Self::FailedAndSeen,
            (Process::Unreachable, ..) => Self::Unreachable,
            (Process::Restoring, ..) => Self::Starting,
            (Process::Resumable, _, Attention::Warning) => Self::WaitingWithWarning,
            (Process::Resumable, ..) => Self::Waiting,
            (Process::Exited, ..) if pane.exit != Some(Exit::SUCCESS) => Self::FailedAndSeen,
            (Process::Exited, ..) => Self::Ended,
            (_, Lifecycle::Working, _) => Self::Working,
            _ if pane.interrupted => Self::Interrupted,
            (.., Attention::Warning) => Self::Warning,
            (_, Lifecycle::Done | Lifecycle::Idle, _) if pane.in_conflict => Self::InConflict,
            (.., Attention::None) if pane.asleep => Self::Asleep,
            (_, Lifecycle::Done, Attention::None) => Self::DoneAndSeen,
            (_, Lifecycle::Done, _) => Self::Done,
            (.., Attention::Unread) => Self::Message,
            (_, Lifecycle::Unknown, _) => match &pane.agent {
                Some(agent) if agent.armed => Self::Starting,
                Some(_) => Self::Unreported,
                None => Self::Running,
            },
            (_, Lifecycle::Idle, _) if pane.agent.is_none() => Self::Running,
            (_, Lifecycle::Idle, _) => Self::Idle,
        }
    }

    fn of_setback(setback: Setback) -> Option<Self> {
        match setback {
            Setback::Retrying => Some(Self::Retrying),
            Setback::Waiting | Setback::Limited => Some(Self::Limited),
            Setback::Reset => Some(Self::CanGoOn),
            Setback::Failed => None,
        }
    }

    pub fn view(self) -> StatusView {
        let (words, glyph, tone) = match self {
            Self::Running => ("running", "›", Tone::Quiet),
            Self::Ended => ("ended", "■", Tone::Quiet),
            Self::Asleep => ("asleep", "☾", Tone::Quiet),
            Self::Unreported => ("running", "○", Tone::Quiet),
            Self::Idle => ("idle", "○", Tone::Quiet),
            Self::DoneAndSeen => ("done", "○", Tone::Quiet),
            Self::Starting => ("starting", "◌", Tone::Working),
            Self::Working => ("working", "●", Tone::Working),
            Self::Retrying => ("retrying", "↻", Tone::Working),
            Self::Limited => ("limited", "◔", Tone::Blocked),
            Self::CanGoOn => ("can go on", "▷", Tone::Blocked),
            Self::Message => ("has a message", "•", Tone::Done),
            Self::Done => ("done", "✓", Tone::Done),
            Self::Waiting | Self::WaitingWithWarning => ("waiting", "‖", Tone::Blocked),
            Self::InConflict => ("in conflict", "!", Tone::Blocked),
            Self::Unreachable => ("unreachable", "!", Tone::Blocked),
            Self::Interrupted => ("interrupted", "!", Tone::Blocked),
            Self::Warning => ("warning", "!", Tone::Blocked),
            Self::Question => ("has a question", "◆", Tone::Blocked),
            Self::Permission => ("needs permission", "◆", Tone::Blocked),
            Self::Failed | Self::FailedAndWaiting | Self::FailedAndSeen => {
                ("failed", "✗", Tone::Failed)
            }
        };
        StatusView { words, glyph, tone, rank: self as u8 }
    }
}

impl PaneView {
    /// What an inbox says of an agent that waits to be resumed or continued, unless one of the
    /// `unread` notifications says it already.
    pub fn reminder(&self, unread: &[Notification]) -> Option<Notice> {
        let (kind, verb) = match self.status {
            Status::Interrupted => (NoticeKind::Message, "was interrupted"),
            Status::WaitingWithWarning => (NoticeKind::Message, "waits for you"),
            Status::FailedAndWaiting => (NoticeKind::Failed, "is not running"),
            _ => return None,
        };
        let says_so = |it: &Notification| {
            it.pane == Some(self.id)
                && matches!(it.notice.subject(), Some(Subject::Interruption | Subject::Hold))
        };
        let agent = self.agent.as_ref().filter(|_| self.needs_you())?;
        let label = self.name.clone().unwrap_or_else(|| format!("{} ({})", agent.name, self.id));
        let (title, body) =
            (format!("{label} {verb}"), self.message.as_deref().unwrap_or_default());
        let notice = Notice::new(kind, self.attention, &title, body);
        (!unread.iter().any(says_so)).then(|| Notice { remedy: self.remedy.clone(), ..notice })
    }
}

impl From<Status> for StatusView {
    fn from(status: Status) -> Self {
        status.view()
    }
}

#[cfg(test)]
mod tests {
    use rekindle_model::{PaneId, Remedy};
    use serde_json::{Value, json};

    use super::*;
    use crate::Qualify;

    /// A pane as the first release sends it, with `changes`.
    fn released(changes: Value) -> PaneView {
        let mut pane = json!({
            "id": "p1", "name": "p2", "workspace": "w1", "cwd": "/x", "argv": ["p1"], "shell": false,
            "restart": true, "size": { "cols": 80, "rows": 24 }, "process": "live", "since": 0,
            "lifecycle": "idle", "attention": "none", "interrupted": false,
            "decisions": [], "queue": [], "background": [],
        });
        pane.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(pane).unwrap()
    }

    #[test]
    fn a_view_from_the_release_gets_its_status_in_order_of_urgency() {
        let ascending = [
            (json!({}), "running"),
            (json!({ "process": "exited", "exit": Exit::SUCCESS }), "ended"),
            (json!({ "lifecycle": "done", "asleep": true }), "asleep"),
            (json!({ "lifecycle": "done" }), "done"),
            (json!({ "process": "restoring" }), "starting"),
            (json!({ "process": "resumable" }), "waiting"),
            (json!({ "process": "exited", "exit": Exit::Code(1) }), "failed"),
            (json!({ "lifecycle": "working" }), "working"),
            (json!({ "attention": "unread" }), "has a message"),
            (json!({ "lifecycle": "done", "attention": "unread" }), "done"),
            (json!({ "lifecycle": "done", "in_conflict": true }), "in conflict"),
            (json!({ "process": "unreachable", "lifecycle": "working" }), "unreachable"),
            (json!({ "interrupted": true, "attention": "warning" }), "interrupted"),
            (json!({ "process": "resumable", "attention": "warning" }), "waiting"),
            (
                json!({ "process": "resumable", "lifecycle": "failed", "attention": "warning" }),
                "failed",
            ),
            (json!({ "attention": "warning" }), "warning"),
            (json!({ "lifecycle": "blocked", "attention": "input_required" }), "has a question"),
            (json!({ "attention": "permission_required" }), "needs permission"),
            (json!({ "lifecycle": "failed", "attention": "error" }), "failed"),
        ];
        let ranks = ascending.map(|(changes, words)| {
            let status = json!(released(changes))["status"].take();
            assert_eq!(status["words"], words);
            status["rank"].as_u64().unwrap()
        });
        assert!(ranks.is_sorted_by(|a, b| a < b), "{ranks:?}");
    }

    #[test]
    fn a_later_versions_status_and_remedy_are_derived_anew() {
        let later = json!({ "status": 7, "remedy": { "kind": "wake" }, "process": "resumable" });
        let (view, pane) = (released(later), PaneId::new(1));
        assert_eq!((view.status, view.remedy), (Status::Waiting, Some(Remedy::Resume { pane })));
    }

    #[test]
    fn only_what_can_be_done_is_offered() {
        let remedy = |changes| json!(released(changes).remedy)["kind"].take();
        assert_eq!(remedy(json!({ "interrupted": true })), "continue");
        assert_eq!(remedy(json!({ "interrupted": true, "process": "resumable" })), "resume");
        assert_eq!(remedy(json!({ "interrupted": true, "process": "unreachable" })), Value::Null);
        assert_eq!(remedy(json!({ "cut_job": "serve 'a b'" })), "rerun");
        assert_eq!(remedy(json!({ "cut_job": "serve --token '<redacted>' x" })), Value::Null);
        let missing = json!({ "what": "directory", "path": "/x" });
        assert_eq!(remedy(json!({ "process": "resumable", "missing": missing })), "relocate");
    }

    #[test]
    fn only_ids_and_paths_get_the_hosts_name() {
        let decisions = json!([{ "id": "d1", "prompt": "p1", "options": [] }]);
        let mut panes = vec![
            released(json!({ "interrupted": true, "decisions": decisions })),
            released(json!({ "id": "b:p1", "host": "b" })),
        ];
        panes.qualify("a".parse().unwrap());
        let qualified = released(json!({
            "id": "a:p1", "host": "a", "workspace": "a:w1", "cwd": "a:/x",
            "interrupted": true, "decisions": decisions,
        }));
        assert_eq!(panes, [qualified]);
        assert_eq!(json!(panes[0].remedy), json!({ "kind": "continue", "pane": "a:p1" }));
    }
}
