//! How a pane's state looks. Each has a glyph of its own, so colour is never the only sign.

use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_model::{Attention, Exit, Lifecycle};
use rekindle_protocol::view::{PaneView, Process, word};

use super::Theme;

/// Least urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Plain,
    Exited,
    Idle,
    /// Its turn is done, and has been seen.
    Seen,
    Starting,
    Waiting,
    /// It has failed, and that has been seen.
    Broken,
    Working,
    Unread,
    Done,
    Warning,
    Blocked,
    Failed,
}

impl State {
    pub(crate) fn of(pane: &PaneView) -> Self {
        match (pane.process, pane.lifecycle, pane.attention) {
            (_, Lifecycle::Blocked, _) => Self::Blocked,
            (.., Attention::Error) => Self::Failed,
            (_, Lifecycle::Failed, _) => Self::Broken,
            (Process::Unreachable, ..) => Self::Warning,
            (Process::Restoring, ..) => Self::Starting,
            (Process::Resumable, ..) => Self::Waiting,
            (Process::Exited, ..) if pane.exit != Some(Exit::SUCCESS) => Self::Broken,
            (Process::Exited, ..) => Self::Exited,
            (_, Lifecycle::Working, _) => Self::Working,
            (.., Attention::Warning | Attention::InputRequired | Attention::PermissionRequired) => {
                Self::Warning
            }
            _ if pane.interrupted => Self::Warning,
            (_, Lifecycle::Done, Attention::None) => Self::Seen,
            (_, Lifecycle::Done, _) => Self::Done,
            (.., Attention::Unread) => Self::Unread,
            _ if pane.agent.is_some() => Self::Idle,
            _ => Self::Plain,
        }
    }

    pub(crate) fn most_urgent(panes: &[&PaneView]) -> Self {
        panes.iter().map(|pane| Self::of(pane)).max().unwrap_or(Self::Plain)
    }

    pub(crate) fn style(self, theme: &Theme) -> Style {
        match self {
            Self::Plain | Self::Exited | Self::Idle | Self::Seen | Self::Starting => theme.muted,
            Self::Waiting | Self::Warning | Self::Blocked => theme.blocked,
            Self::Working => theme.working,
            Self::Unread => theme.accent,
            Self::Done => theme.done,
            Self::Broken | Self::Failed => theme.failed,
        }
    }

    pub(crate) fn glyph(self, theme: &Theme) -> Span<'static> {
        let glyph = match self {
            Self::Plain => "›",
            Self::Exited => "■",
            Self::Idle | Self::Seen => "○",
            Self::Starting => "◌",
            Self::Waiting => "‖",
            Self::Working => "●",
            Self::Unread => "•",
            Self::Done => "✓",
            Self::Warning => "!",
            Self::Blocked => "◆",
            Self::Broken | Self::Failed => "✗",
        };
        Span::styled(glyph, self.style(theme))
    }
}

/// What it is doing or asking. It is empty for a shell or a command that simply runs.
pub(crate) fn doing(pane: &PaneView) -> String {
    let background = || pane.background.first().map(|work| format!("runs {work}"));
    let word = match (pane.lifecycle, &pane.agent) {
        _ if pane.process == Process::Restoring => "starting".to_owned(),
        (Lifecycle::Unknown, None) => String::new(),
        (Lifecycle::Unknown, Some(agent)) => {
            if agent.armed { "starting" } else { "running" }.to_owned()
        }
        (lifecycle, _) => word(lifecycle),
    };
    pane.message.clone().or_else(background).unwrap_or(word)
}
