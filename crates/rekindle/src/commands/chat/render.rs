//! A message, for people.

use anstyle::{AnsiColor, Style};
use rekindle_model::text::printable;
use rekindle_protocol::methods::{Edit, Message, MessageKind, Role, Tool, ToolStatus};

use crate::output::{BOLD, DIM, ERROR, PLAIN, harmless};

/// Of a tool's output. `--json` has more.
const MOST_LINES: usize = 8;

pub(super) fn render(message: &Message) -> String {
    render_within(message, MOST_LINES)
}

/// With all of a tool's output, since a search may have found any line of it.
pub(super) fn render_whole(message: &Message) -> String {
    render_within(message, usize::MAX)
}

fn render_within(Message { role, kind, text, tool, .. }: &Message, most_lines: usize) -> String {
    let body = match (tool, kind, role) {
        (Some(tool), ..) => return format!("\n{}", call(tool, text, most_lines)),
        (_, MessageKind::Text, Role::User) => block("> ", "> ", text, BOLD),
        (_, MessageKind::Text, Role::Assistant) => block("", "", text, PLAIN),
        (_, MessageKind::Reasoning, _) => block("Thinking: ", "", text, DIM.italic()),
        (_, MessageKind::Error, _) => block("Error: ", "", text, ERROR),
        _ => block("-- ", "-- ", text, DIM),
    };
    format!("\n{body}")
}

fn call(tool: &Tool, subject: &str, most_lines: usize) -> String {
    let Tool { name, status, under_way, command, output, edits, .. } = tool;
    let (glyph, remark) = match status {
        ToolStatus::Failed => ('✗', ""),
        ToolStatus::Pending if !under_way => ('–', " (no result)"),
        _ => ('●', ""),
    };
    let mut text = block(
        &format!("{glyph} {}{remark}: ", printable(name)),
        "  ",
        command.as_deref().unwrap_or(subject),
        AnsiColor::Cyan.on_default(),
    );
    for Edit { path, diff, note, .. } in edits {
        let heading = [path].into_iter().filter(|_| edits.len() > 1).chain(note);
        text.extend(heading.map(|line| block("  ", "", line, PLAIN)));
        for line in diff.lines() {
            let style = match line.chars().next() {
                // Colours would make it look like a change that was made.
                _ if glyph != '●' => DIM,
                Some('+') => AnsiColor::Green.on_default(),
                Some('-') => AnsiColor::Red.on_default(),
                _ => DIM,
            };
            text += &block("  ", "", line, style);
        }
    }
    let lines = Vec::from_iter(output.iter().flat_map(|it| it.lines()));
    let style = if *status == ToolStatus::Failed { ERROR } else { DIM };
    text.extend(lines.iter().take(most_lines).map(|line| block("  │ ", "", line, style)));
    if let Some(more @ 1..) = lines.len().checked_sub(most_lines) {
        text += &block("  │ ", "", &format!("… and {more} more"), DIM);
    }
    text
}

fn block(first: &str, others: &str, text: &str, style: Style) -> String {
    let margins = [first].into_iter().chain(std::iter::repeat(others));
    let line = |(margin, line): (&str, &str)| {
        let line = harmless(line);
        format!("{style}{margin}{line}{style:#}\n")
    };
    margins.zip(text.trim_end().split('\n')).map(line).collect()
}
