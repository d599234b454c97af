//! What an agent draws but does not report. This is the least trusted source of all.

mod rules;

use rekindle_terminal::{Attributes, Color, Line, Screen, Span};

pub(crate) use self::rules::Rule;
pub use self::rules::{Dialog, Sighting};
use crate::Adapter;

/// Starts the input box, a prompt in the chat, and the selected choice of a dialog.
const POINTERS: [char; 2] = ['❯', '›'];
/// The column in which the input box's text starts.
const INDENT: usize = 2;

/// Where typed text would go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Focus {
    EmptyBox,
    /// The input box, after this text.
    Draft(String),
    /// A menu or a dialog, with this footer.
    Menu(String),
    Unknown,
}

pub fn focus(screen: &Screen, agent: Option<&Adapter>) -> Focus {
    match menu_footer(&screen.lines) {
        Some(footer) => Focus::Menu(footer.to_owned()),
        None if agent.is_some_and(|agent| is_at_placeholder(screen, agent)) => Focus::EmptyBox,
        None if agent.is_some_and(Adapter::keeps_cursor_in_box) => at_cursor(screen),
        None => after_pointer(screen),
    }
}

/// For a screen reader, Gemini CLI leaves the cursor on the row below.
fn is_at_placeholder(screen: &Screen, agent: &Adapter) -> bool {
    let up_from_cursor = screen.lines.iter().take(usize::from(screen.cursor.row) + 1).rev();
    let mut rows = up_from_cursor.take(2).map(|line| line.text().trim_end());
    rows.any(|row| agent.placeholders().iter().any(|placeholder| row.ends_with(placeholder)))
}

/// For a box that has only a frame. The row above counts too, if it has text in the same column.
fn at_cursor(screen: &Screen) -> Focus {
    let (row, column) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
    let left_of = |row: usize, column: usize| {
        let text: String = screen.lines.get(row)?.text().chars().take(column).collect();
        Some(rules::undecorated(&text).to_owned()).filter(|text| !text.is_empty())
    };
    let above = || left_of(row.checked_sub(1)?, column + 1).and(left_of(row - 1, usize::MAX));
    match left_of(row, column).or_else(above) {
        Some(draft) => Focus::Draft(draft),
        None if screen.lines.iter().skip(row).all(Line::is_blank) => Focus::Unknown,
        None => Focus::EmptyBox,
    }
}

fn after_pointer(screen: &Screen) -> Focus {
    let (row, column) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
    let down_to_cursor = screen.lines.get(..=row).filter(|_| column >= INDENT).unwrap_or_default();
    let first =
        down_to_cursor.iter().rposition(|line| !line.is_blank() && !line.text().starts_with("  "));
    let Some(first) = first.filter(|&first| screen.lines[first].text().starts_with(POINTERS))
    else {
        return Focus::Unknown;
    };
    let rows = &down_to_cursor[first..];
    // A placeholder is faint or coloured, but for the cell under the cursor.
    let is_typed = |span: Span<'_>| {
        let is_plain = !span.style.attributes.intersects(Attributes::DIM | Attributes::INVERSE);
        is_plain && span.style.foreground == Color::Default && !unpointed(span.text).is_empty()
    };
    if (first, column) == (row, INDENT) && !rows[0].spans().any(is_typed) {
        return Focus::EmptyBox;
    }
    Focus::Draft(rows.iter().map(|line| unpointed(line.text())).collect::<Vec<_>>().join(" "))
}

/// The opening words of the dialog that `lines` show, if they show one. Some dialogs at start-up
/// come with neither a status report nor a hook.
pub fn dialog(lines: &[Line]) -> Option<String> {
    let texts = || lines.iter().map(|line| line.text().trim_matches([' ', '│']));
    let is_numbered = |choice| {
        unpointed(choice).split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    let mut choices = texts().filter(|text| text.starts_with(POINTERS));
    let is_dialog = choices.any(|choice| is_numbered(choice) || menu_footer(lines).is_some());
    let worded = texts().filter(|text| text.contains(char::is_alphanumeric));
    is_dialog.then(|| worded.take(2).collect::<Vec<_>>().join(" "))
}

/// The error that ended the last turn, for an agent whose manifest says what marks one.
pub fn error(lines: &[Line], agent: &Adapter) -> Option<String> {
    let mark = agent.first(|it| it.agent.error_mark.as_deref())?;
    let last_turn = lines.rsplit(|line| line.text().starts_with(POINTERS)).nth(1)?;
    let start = last_turn.iter().rposition(|line| line.text().starts_with(mark))?;
    let paragraph =
        last_turn[start..].iter().map(|line| line.text().trim_start_matches(mark).trim());
    Some(paragraph.take_while(|text| !text.is_empty()).collect::<Vec<_>>().join(" "))
}

/// Most menus end by saying how to leave it.
fn menu_footer(lines: &[Line]) -> Option<&str> {
    const LEAVING: [&str; 7] = ["back", "cancel", "close", "dismiss", "exit", "go", "quit"];
    let says_how_to_leave = |text: &&str| {
        let text = text.to_lowercase();
        let words: Vec<_> =
            text.split([' ', '(', ')']).filter(|word| !["", "to"].contains(word)).collect();
        words.windows(2).any(|pair| pair[0] == "esc" && LEAVING.contains(&pair[1]))
    };
    let texts = lines.iter().rev().map(|line| rules::undecorated(line.text()));
    texts.filter(|text| !text.is_empty()).take(2).find(says_how_to_leave)
}

fn unpointed(text: &str) -> &str {
    text.trim_start_matches(POINTERS).trim()
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Size, Terminal};

    use super::*;

    /// `|` marks the cursor.
    fn screen(text: &str) -> Screen {
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        terminal
            .feed(format!("{}\x1b8", text.replace('\n', "\r\n").replace('|', "\x1b7")).as_bytes());
        terminal.screen()
    }

    #[test]
    fn knows_where_text_would_go() {
        let draft = |text: &str| Focus::Draft(text.to_owned());
        for (text, expected) in [
            (
                "› hi\n\n› |\x1b[2mAsk Codex to do anything\x1b[m\n\n  fix esc handling",
                Focus::EmptyBox,
            ),
            ("───\n❯\u{a0}|\x1b[7m \x1b[m\n───\n  esc to interrupt", Focus::EmptyBox),
            ("❯ two\n\n  lines|\n───", draft("two  lines")),
            ("› |/rejected", draft("/rejected")),
            (
                "› 4. Read Only|\n\n  enter select · esc back",
                Focus::Menu("enter select · esc back".into()),
            ),
            ("❯ an earlier prompt\n|", Focus::Unknown),
            ("$ |", Focus::Unknown),
        ] {
            assert_eq!(focus(&screen(text), None), expected, "{text}");
        }
    }

    #[test]
    fn a_box_with_no_pointer_is_read_at_the_cursor() {
        let gemini = crate::Catalog::default().of_binary("gemini");
        for (text, expected) in [
            ("▄▄▄▄\n > |  Type your message\n▀▀▀▀", Focus::EmptyBox),
            ("  ┃      a sidebar\n  ┃  |", Focus::EmptyBox),
            (" * |  Type your message or @path/to/file\n▀▀▀▀", Focus::EmptyBox),
            (">  Type your message or @path/to/file\n|", Focus::EmptyBox),
            // The keys go to a background shell.
            (" >  Type your message or @path/to/file\n a footer\n|", Focus::Unknown),
            (" > /clear|", Focus::Draft("/clear".into())),
            (" a footer\n|", Focus::Unknown),
            ("────\ntwo\n|", Focus::Draft("two".into())),
            ("│ (Press Esc to close) │\n│ │\n╰──╯|", Focus::Menu("(Press Esc to close)".into())),
        ] {
            assert_eq!(focus(&screen(text), gemini.as_ref()), expected, "{text}");
        }
    }

    #[test]
    fn a_dialog_is_told_from_an_input_box() {
        let trust =
            "────\n Adding a new directory:\n\n /src/lib\n\n ❯ No\n   Yes, add it\n · esc to exit";
        assert_eq!(
            dialog(&screen(trust).lines).as_deref(),
            Some("Adding a new directory: /src/lib")
        );
        assert!(
            dialog(&screen("Choose a directory\n› 1. Use this one\n  2. Use that one").lines)
                .is_some()
        );
        assert_eq!(dialog(&screen("› Ask Codex to do anything\n  ? for shortcuts").lines), None);
    }

    #[test]
    fn only_the_last_turns_error_counts() {
        let failed = "› hello\n\n■ rate\nlimited\n\n› Ask Codex to do anything";
        let codex = crate::Catalog::default().of_binary("codex").unwrap();
        let error = |text: &str| error(&screen(text).lines, &codex);
        assert_eq!(error(failed).as_deref(), Some("rate limited"));
        assert_eq!(error(&format!("{failed}\n\n› Ask Codex to do anything")), None);
    }
}
