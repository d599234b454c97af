//! A message as rows of a given width.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rekindle_agents::request::spelled_out;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{Message, MessageKind, Role, Tool, ToolStatus};

use crate::view::{Theme, markdown, prose, verbatim};

const INDENT: &str = "  ";

/// Without `details`, a tool's call has one row, and reasoning has none.
pub(super) fn of(
    message: &Message,
    details: bool,
    theme: &Theme,
    width: u16,
) -> Vec<Line<'static>> {
    let Message { role, kind, text, tool, .. } = message;
    let led = |lead, style: Style| {
        prose(Span::styled(lead, style), &[Span::styled(spelled_out(text), style)], width)
    };
    let mut rows = match (tool, kind, role) {
        (Some(tool), ..) if details => call_in_full(tool, text, theme, width),
        (Some(tool), ..) => return vec![heading(tool, text, theme)],
        (_, MessageKind::Text, Role::User) => led("› ", theme.accent.bold()),
        (_, MessageKind::Text, Role::Assistant) => markdown(text, theme, width),
        (_, MessageKind::Reasoning, _) if details => led("Thinking: ", theme.muted.italic()),
        (_, MessageKind::Reasoning, _) => return Vec::new(),
        (_, MessageKind::Error, _) => led("Error: ", theme.failed),
        _ => led("— ", theme.muted),
    };
    rows.insert(0, Line::default());
    rows
}

fn heading(tool: &Tool, subject: &str, theme: &Theme) -> Line<'static> {
    let (glyph, style) = match tool.status {
        ToolStatus::Done => ("✓ ", theme.done),
        ToolStatus::Failed => ("✗ ", theme.failed),
        ToolStatus::Pending if tool.under_way => ("● ", theme.working),
        ToolStatus::Pending => ("– ", theme.muted),
    };
    let [name, subject] = [&tool.name, subject].map(|it| one_line(&spelled_out(it)));
    vec![Span::styled(glyph, style), name.into(), Span::styled(format!(" {subject}"), theme.muted)]
        .into()
}

fn call_in_full(tool: &Tool, subject: &str, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let mut parts = Vec::new();
    if tool.edits.is_empty() {
        parts.push((tool.command.as_deref().unwrap_or(&tool.input), Style::new()));
    }
    for edit in &tool.edits {
        parts.push((&edit.path, Style::new().bold()));
        parts.extend(edit.note.as_deref().map(|note| (note, theme.blocked)));
        parts.extend(edit.diff.lines().map(|line| match line.chars().next() {
            // Colours would make it look like a change that was made.
            _ if tool.status != ToolStatus::Done => (line, theme.muted),
            Some('+') => (line, theme.done),
            Some('-') => (line, theme.failed),
            _ => (line, theme.muted),
        }));
    }
    parts.extend(tool.output.as_deref().map(|output| (output.trim_end(), theme.muted)));
    let room = width.saturating_sub(INDENT.len() as u16);
    let rows = parts
        .into_iter()
        .flat_map(|(text, style)| verbatim(&spelled_out(text), style, theme, room));
    let indented = rows.map(|row| Line::from_iter([INDENT.into()].into_iter().chain(row.spans)));
    [heading(tool, subject, theme)].into_iter().chain(indented).collect()
}
