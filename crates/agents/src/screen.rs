//! What an agent draws but does not report. This is the least trusted source of all.

/// The opening words of the dialog on a screen, if it shows one. Some dialogs at start-up come with
/// neither a status report nor a hook.
pub fn dialog<'a>(screen: impl Iterator<Item = &'a str>) -> Option<String> {
    const HINTS: [&str; 5] = [
        "esc to exit",
        "esc to cancel",
        "enter to confirm",
        "enter to continue",
        "enter to select",
    ];
    let lines: Vec<_> = screen.map(|line| line.trim_matches([' ', '│'])).collect();
    let is_numbered = |choice: &str| {
        choice.split_once(". ").is_some_and(|(number, _)| number.trim().parse::<u8>().is_ok())
    };
    let choices: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix(['❯', '›'])).collect();
    let text = lines.join(" ").to_lowercase();
    let is_dialog = choices
        .iter()
        .any(|choice| is_numbered(choice) || HINTS.iter().any(|hint| text.contains(hint)));
    let worded = lines.iter().copied().filter(|line| line.contains(char::is_alphanumeric));
    is_dialog.then(|| worded.take(2).collect::<Vec<_>>().join(" "))
}

/// The error that ended the last turn. Codex reports only that there was one.
pub fn error<'a>(screen: impl DoubleEndedIterator<Item = &'a str>) -> Option<String> {
    let is_prompt = |line: &&str| line.starts_with('›');
    let above_input_box = screen.rev().skip_while(|line| !is_prompt(line)).skip(1);
    let mut last_turn: Vec<_> = above_input_box.take_while(|line| !is_prompt(line)).collect();
    last_turn.reverse();
    let start = last_turn.iter().rposition(|line| line.starts_with('■'))?;
    let paragraph = last_turn[start..].iter().map(|line| line.trim_start_matches('■').trim());
    Some(paragraph.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_is_told_from_an_input_box() {
        let trust = "────\n Adding a new directory:\n\n /src/lib\n\n ❯ No, start without it\n   Yes, add it\n · esc to exit";
        assert_eq!(dialog(trust.lines()).as_deref(), Some("Adding a new directory: /src/lib"));
        assert!(
            dialog("Choose a directory\n› 1. Use this one\n  2. Use that one".lines()).is_some()
        );
        assert_eq!(dialog("› Ask Codex to do anything\n  ? for shortcuts".lines()), None);
    }

    #[test]
    fn only_the_last_turns_error_counts() {
        let failed = "› hello\n\n■ rate\nlimited\n\n› Ask Codex to do anything";
        assert_eq!(error(failed.lines()).as_deref(), Some("rate limited"));
        assert_eq!(error(format!("{failed}\n\n› Ask Codex to do anything").lines()), None);
    }
}
