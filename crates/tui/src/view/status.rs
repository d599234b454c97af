//! Draws a pane's status, which the protocol's view has worked out.

use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_protocol::Remedy;
use rekindle_protocol::view::{PaneView, Status, Tone};

use super::Theme;

impl Theme {
    pub(crate) fn style(&self, status: Status) -> Style {
        self.toned(status.view().tone)
    }

    pub(crate) fn toned(&self, tone: Tone) -> Style {
        match tone {
            Tone::Quiet => self.muted,
            Tone::Working => self.working,
            Tone::Done => self.done,
            Tone::Blocked => self.blocked,
            Tone::Failed => self.failed,
        }
    }

    /// The style of the words beside a pane's name, which have a colour only if something is wrong.
    pub(crate) fn detail_style(&self, status: Status) -> Style {
        match status.view().tone {
            Tone::Blocked | Tone::Failed => self.style(status),
            Tone::Quiet | Tone::Working | Tone::Done => self.muted,
        }
    }

    pub(crate) fn glyph(&self, status: Status) -> Span<'static> {
        Span::styled(status.view().glyph, self.style(status))
    }
}

/// The status that stands for a group of panes, unless they are all quiet.
pub(crate) fn most_urgent(statuses: impl IntoIterator<Item = Status>) -> Option<Status> {
    statuses.into_iter().max().filter(|it| it.view().tone != Tone::Quiet)
}

/// What it is doing or asking. It is empty for a shell or a command that simply runs.
pub(crate) fn doing(pane: &PaneView) -> String {
    let background = || pane.background.first().map(|work| format!("runs {work}"));
    let words = if pane.status == Status::Running { "" } else { pane.status.view().words };
    let words = pane.message.clone().or_else(background).unwrap_or(words.to_owned());
    // A remedy that has a key is on a button instead.
    let remedy = pane.remedy.as_ref().filter(|it| matches!(it, Remedy::Command { .. }));
    Remedy::append(remedy, &words, |it| it.as_command(None))
}

/// What its programs hold, unless that is too little to matter.
pub(crate) fn memory(pane: &PaneView) -> Option<String> {
    pane.memory.filter(|&it| it >= 32 << 20).map(rekindle_model::text::bytes)
}
