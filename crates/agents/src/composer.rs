//! How the agents' input boxes take text.

/// Whether `text` is for the agent's interface or its shell, and so may begin no turn.
pub fn is_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    text.starts_with('!') || (text.starts_with('/') && !first_word[1..].contains('/'))
}

/// `text` in a form that Enter submits. After a backslash Enter would be a newline, and after
/// `@word` it would pick a file.
pub fn submittable(text: &str) -> String {
    let text = text.trim_end();
    let last_word = text.split_whitespace().next_back().unwrap_or_default();
    let needs_space = text.ends_with('\\') || last_word.starts_with(['@', '$']);
    format!("{text}{}", if needs_space { " " } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_not_a_slash_command() {
        assert!(is_command("/clear") && is_command("/add-dir /src/lib") && is_command("!ls"));
        assert!(!is_command("/src/main.rs is broken") && !is_command("fix it") && !is_command(""));
    }

    #[test]
    fn endings_that_would_swallow_enter_get_a_space() {
        assert_eq!(["a\\", "see @src", "a@b\n"].map(submittable), ["a\\ ", "see @src ", "a@b"]);
    }
}
