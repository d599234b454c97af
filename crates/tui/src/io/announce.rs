//! Shows a notification through the user's own terminal, which also works over ssh.

use std::fmt::Display;

use rekindle_agents::environment::Environment;
use rekindle_model::text::printable;

/// Terminals that know several of the sequences would show each, so only one is sent. The bell
/// after it is for a terminal that knows none, and for tmux, which passes none on.
pub(super) fn sequence(
    terminal: &Environment,
    id: impl Display,
    title: &str,
    body: &str,
) -> String {
    let is = |known| is_one_of(terminal, known);
    let (title, body) = (printable(title), printable(body));
    let command = if is(&["kitty"]) {
        format!("99;i={id}:d=0;{title}\x1b\\\x1b]99;i={id}:p=body;{body}")
    } else if is(&["foot", "rxvt", "ghostty", "wezterm"]) || terminal.contains_key("VTE_VERSION") {
        format!("777;notify;{};{body}", title.replace(';', ","))
    } else {
        // A number and a semicolon at its start would make it one of ConEmu's commands.
        let text = if body.is_empty() { title } else { format!("{title}: {body}") };
        format!(
            "9;{}{text}",
            if text.starts_with(|it: char| it.is_ascii_digit()) { " " } else { "" }
        )
    };
    format!("\x1b]{command}\x1b\\\x07")
}

/// Of the three sequences, only kitty's can close a notification.
pub(super) fn withdrawal(terminal: &Environment, id: &str) -> String {
    match is_one_of(terminal, &["kitty"]) {
        true => format!("\x1b]99;i={id}:p=close;\x1b\\"),
        false => String::new(),
    }
}

fn is_one_of(terminal: &Environment, known: &[&str]) -> bool {
    let names =
        ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].iter().filter_map(|&name| terminal.get(name));
    let names = names.cloned().collect::<String>().to_lowercase();
    known.iter().any(|name| names.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_kitty_is_told_to_close_one() {
        let told = |term: &str| withdrawal(&[("TERM".into(), term.into())].into(), "n1");
        assert_eq!([told("xterm-kitty"), told("foot")], ["\x1b]99;i=n1:p=close;\x1b\\", ""]);
    }

    #[test]
    fn each_terminal_gets_the_sequence_that_it_knows() {
        let shown =
            |term: &str| sequence(&[("TERM".into(), term.into())].into(), "n1", "4;a", "b\x1b[m");
        assert_eq!(shown("xterm-256color"), "\x1b]9; 4;a: b [m\x1b\\\x07");
        assert_eq!(shown("foot"), "\x1b]777;notify;4,a;b [m\x1b\\\x07");
        assert_eq!(
            shown("xterm-kitty"),
            "\x1b]99;i=n1:d=0;4;a\x1b\\\x1b]99;i=n1:p=body;b [m\x1b\\\x07"
        );
    }
}
