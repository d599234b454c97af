//! What an agent draws but does not report. This is the least trusted source of all.

mod dialog;
mod keys;
mod menu;
mod rows;
mod rules;

use rekindle_terminal::Line;

pub use self::dialog::{Dialog, Press};
pub(crate) use self::keys::key_names;
pub(crate) use self::rows::undecorated;
pub(crate) use self::rules::Rule;
pub use self::rules::Sighting;
use crate::Adapter;
use crate::request::{Account, Request};

/// Starts the input box, a prompt in the chat, and the selected choice of a dialog.
pub(crate) const POINTERS: [char; 2] = ['❯', '›'];

/// The opening words of the dialog that `lines` show, if they show one. Some dialogs at start-up
/// come with neither a status report nor a hook.
pub fn dialog(lines: &[Line]) -> Option<String> {
    let texts = || lines.iter().map(|line| line.text().trim_matches([' ', '│']));
    let is_numbered = |choice| {
        unpointed(choice).split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    let mut choices = texts().filter(|text| text.starts_with(POINTERS));
    let is_dialog = choices.any(|choice| is_numbered(choice) || menu_footer(lines, true).is_some());
    let worded = texts().filter(|text| text.contains(char::is_alphanumeric));
    is_dialog.then(|| worded.take(2).collect::<Vec<_>>().join(" "))
}

/// The whole screen, for a dialog that no rule fits. No key is known to answer it.
pub fn account_of_unknown(lines: &[Line]) -> Account {
    let text = rows::as_text(&Vec::from_iter(lines.iter().map(Line::text)));
    Account { request: Some(Request::Dialog { text }), ..Account::default() }
}

/// Says that an agent has not become ready, with the end of what it shows, where a question would be.
pub fn stalled_at(lines: &[Line]) -> String {
    const LONGEST: usize = 240;
    let words = lines.iter().flat_map(|line| undecorated(line.text()).split_whitespace());
    let shown = crate::secret::redact_text(&Vec::from_iter(words).join(" "));
    match shown.char_indices().nth_back(LONGEST) {
        _ if shown.is_empty() => "it has not become ready, and its screen is blank".to_owned(),
        Some((start, _)) => format!("it has not become ready, and shows: …{}", &shown[start..]),
        None => format!("it has not become ready, and shows: {shown}"),
    }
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

/// Most menus end by saying how to leave them. A program may also always say how to quit it.
pub(crate) fn menu_footer(lines: &[Line], counts_quitting: bool) -> Option<&str> {
    let leaves = |word: &str| match word {
        "back" | "cancel" | "close" | "dismiss" | "go" | "reject" | "skip" => true,
        "exit" | "quit" => counts_quitting,
        _ => false,
    };
    let says_how_to_leave = |text: &&str| {
        let text = text.to_lowercase();
        let words: Vec<_> = text
            .split([' ', '(', ')', '[', ']'])
            .filter(|word| !["", "to"].contains(word))
            .collect();
        words.windows(2).any(|pair| pair[0] == "esc" && leaves(pair[1]))
    };
    let texts = lines.iter().rev().map(|line| undecorated(line.text()));
    texts.filter(|text| !text.is_empty()).take(2).find(says_how_to_leave)
}

fn unpointed(text: &str) -> &str {
    text.trim_start_matches(POINTERS).trim()
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Screen, Size, Terminal};

    use super::*;

    /// `|` marks the cursor.
    fn screen(text: &str) -> Screen {
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        terminal
            .feed(format!("{}\x1b8", text.replace('\n', "\r\n").replace('|', "\x1b7")).as_bytes());
        terminal.screen()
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
    fn a_stalled_agent_is_reported_with_the_end_of_its_screen() {
        let stalled = |text: &str| stalled_at(&screen(text).lines);
        assert!(stalled("").ends_with("its screen is blank"));
        assert!(stalled("──\n│ Licence │\n\n Agree?").ends_with("shows: Licence Agree?"));
        let long = stalled(&format!("first {} Agree?", "é ".repeat(300)));
        assert!(long.ends_with("é Agree?") && long.contains('…') && !long.contains("first"));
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
