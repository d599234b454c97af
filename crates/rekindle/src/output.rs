//! Prints for people or for scripts. Text from panes is untrusted, and is never printed raw.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use rekindle_model::text;
use rekindle_protocol::view::Tone;
use rekindle_protocol::{Code, Error};
use rekindle_terminal::{is_direction_control, without_direction_controls};
use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const BOLD: Style = Style::new().bold();

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();

// The exit statuses.
pub(crate) const FAILED: u8 = 1;
pub(crate) const WRONG_USAGE: u8 = 2;
pub(crate) const BLOCKED: u8 = 3;
pub(crate) const TIMED_OUT: u8 = 124;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

/// A piece of one line in a table.
pub(crate) struct Cell(String, Style);

impl Cell {
    pub(crate) fn new(text: impl Display, style: Style) -> Self {
        Self(text::printable(&text.to_string()), style)
    }

    pub(crate) fn plain(text: impl Display) -> Self {
        Self::new(text, PLAIN)
    }

    pub(crate) fn toned(text: impl Display, tone: Tone) -> Self {
        let style = match tone {
            Tone::Quiet => PLAIN,
            Tone::Working => AnsiColor::Cyan.on_default(),
            Tone::Done => AnsiColor::Green.on_default(),
            Tone::Blocked => AnsiColor::Yellow.on_default(),
            Tone::Failed => AnsiColor::Red.on_default(),
        };
        Self::new(text, style)
    }

    /// A lifecycle, attention, process or kind, in the colour of what it means.
    pub(crate) fn state(state: impl Serialize) -> Self {
        let word = rekindle_protocol::view::word(state);
        let style = match word.as_str() {
            "failed" | "error" | "unreachable" => AnsiColor::Red.on_default(),
            "blocked" | "warning" | "input_required" | "permission_required" | "resumable" => {
                AnsiColor::Yellow.on_default()
            }
            "done" | "unread" | "ok" => AnsiColor::Green.on_default(),
            "working" | "restoring" => AnsiColor::Cyan.on_default(),
            "none" | "unknown" | "exited" => DIM,
            _ => PLAIN,
        };
        Self(word, style)
    }
}

impl Output {
    /// Prints `value` as JSON, or else what `for_people` makes of it.
    pub(crate) fn print<T: Serialize>(self, value: &T, for_people: impl FnOnce(&T) -> String) {
        let text = if self.json { to_json(value) + "\n" } else { for_people(value) };
        write_or_leave(anstream::stdout(), without_direction_controls(&text).as_bytes());
    }

    /// For commands whose success needs no words.
    pub(crate) fn quietly(self, value: &impl Serialize) {
        self.print(value, |_| String::new());
    }

    /// Keeps escape sequences, also in a pipe.
    pub(crate) fn print_raw(self, text: impl AsRef<[u8]>) {
        write_or_leave(io::stdout(), text.as_ref());
    }

    pub(crate) fn warn(self, warning: &str) {
        let label = AnsiColor::Yellow.on_default().bold();
        _ = writeln!(anstream::stderr(), "{label}warning:{label:#} {}", text::printable(warning));
    }

    /// JSON has them in its own fields.
    pub(crate) fn warn_people(self, warnings: &[String]) {
        warnings.iter().filter(|_| !self.json).for_each(|warning| self.warn(warning));
    }

    pub(crate) fn fail(self, error: &Error) -> ExitCode {
        let hint = error.hint_with(|remedy| remedy.as_command(None));
        let (message, hint) = (text::printable(&error.message), text::printable(&hint));
        _ = if self.json {
            writeln!(io::stderr(), "{}", to_json(&json!({ "error": error })))
        } else {
            writeln!(
                anstream::stderr(),
                "{ERROR}error:{ERROR:#} {message}\n{BOLD}hint:{BOLD:#} {hint}"
            )
        };
        ExitCode::from(status_of(error))
    }
}

pub(crate) fn status_of(error: &Error) -> u8 {
    match error.code {
        Code::Usage => WRONG_USAGE,
        Code::Timeout => TIMED_OUT,
        _ => FAILED,
    }
}

/// JSON may hold some controls as they are, and a terminal would act on them.
fn to_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    let acts = |it: char| it.is_control() || is_direction_control(it);
    let escaped = |piece: &str| match piece.chars().next_back().filter(|&it| acts(it)) {
        Some(control) => {
            format!("{}\\u{:04x}", piece.trim_end_matches(control), u32::from(control))
        }
        None => piece.to_owned(),
    };
    json.split_inclusive(acts).map(escaped).collect()
}

/// A reader that has left, as `head` does, wants no more and no complaint.
fn write_or_leave(mut stdout: impl Write, bytes: &[u8]) {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(cause) => {
            _ = writeln!(io::stderr(), "error: cannot write the output: {cause}");
            std::process::exit(1);
        }
    }
}

/// Rows in aligned columns, under `headings`.
pub(crate) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> String {
    let rows: Vec<_> =
        [headings.map(|heading| Cell::new(heading, BOLD))].into_iter().chain(rows).collect();
    align(&rows, terminal_width())
}

pub(crate) fn terminal_width() -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok()?;
    Some(usize::from(size.ws_col)).filter(|&columns| columns > 0)
}

/// Named values, one to a line.
pub(crate) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Cell)>) -> String {
    columns(fields.into_iter().map(|(name, value)| [Cell::new(name, DIM), value]))
}

/// Aligned, with no headings, and never cut.
pub(crate) fn columns<const N: usize>(rows: impl IntoIterator<Item = [Cell; N]>) -> String {
    align(&Vec::from_iter(rows), None)
}

/// The last column is cut to keep each row within `columns`.
fn align<const N: usize>(rows: &[[Cell; N]], columns: Option<usize>) -> String {
    const GAP: usize = 2;
    const NARROWEST_LAST: usize = 20;
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0)
    });
    let used: usize = widths[..N - 1].iter().map(|width| width + GAP).sum();
    let room =
        columns.map_or(usize::MAX, |columns| columns.saturating_sub(used).max(NARROWEST_LAST));
    let mut text = String::new();
    for row in rows {
        let mut padding = 0;
        for (column, Cell(cell, style)) in row.iter().enumerate() {
            if !cell.is_empty() {
                let shown = if column == N - 1 { text::fit(cell, room) } else { cell.clone() };
                text += &format!("{:padding$}{style}{shown}{style:#}", "");
                padding = 0;
            }
            padding += widths[column] - cell.width() + GAP;
        }
        text.push('\n');
    }
    text
}

/// A command line that a shell would read back the same.
pub(crate) fn quoted(argv: &[String]) -> String {
    shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_else(|_| argv.join(" "))
}

/// A line of untrusted text, with its spacing and without its escape sequences.
pub(crate) fn harmless(line: &str) -> String {
    line.replace(|it: char| it.is_control() && it != '\t', "")
}
