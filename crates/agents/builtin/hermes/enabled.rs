//! The list `plugins.enabled` in Hermes's `config.yaml`.
//!
//! Only that list's lines change, so the user's comments stay. A form that is not known is refused.

use std::ops::Range;

use crate::hook::BadSettings;

const SECTION: &str = "plugins:";
const LIST: &str = "enabled:";

pub(super) fn with(text: &str, name: &str) -> Result<String, BadSettings> {
    if without(text, name) != text {
        return Ok(text.to_owned());
    }
    let mut file = Lines::of(text);
    let section = file.section().unwrap_or_else(|| file.insert(file.0.len(), SECTION.to_owned()));
    let unknown = BadSettings::Field { field: "plugins.enabled".to_owned(), expected: "a list" };
    if file.content(section) != SECTION {
        return Err(unknown);
    }
    let list = file.list(section).unwrap_or_else(|| {
        let indent = file.within(section).next().map_or(2, |first| file.indent(first));
        file.insert(section + 1, format!("{:indent$}{LIST}", ""))
    });
    let first = file.within(list).next();
    if let Some((_, rest)) = file.content(list).split_once(" [") {
        let comma = if rest.trim() == "]" { "" } else { ", " };
        file.0[list] = file.0[list].replacen('[', &format!("[{name}{comma}"), 1);
    } else if file.content(list) == LIST && first.is_none_or(|it| file.is_item(it)) {
        let indent = file.indent(first.unwrap_or(list));
        file.insert(list + 1, format!("{:indent$}- {name}", ""));
    } else {
        return Err(unknown);
    }
    Ok(file.0.concat())
}

/// A key goes with its last entry.
pub(super) fn without(text: &str, name: &str) -> String {
    let mut file = Lines::of(text);
    let Some((section, list)) = file.section().and_then(|it| Some((it, file.list(it)?))) else {
        return text.to_owned();
    };
    let ours = file.within(list).find(|&it| file.content(it) == format!("- {name}"));
    if let Some(ours) = ours {
        file.0.remove(ours);
        for key in [list, section] {
            if file.within(key).next().is_none() {
                file.0.remove(key);
            }
        }
    }
    for (with, rest) in [("[{}, ", "["), ("[{}]", "[]"), (", {},", ","), (", {}]", "]")] {
        if let Some(line) = file.0.get_mut(list).filter(|_| ours.is_none()) {
            *line = line.replacen(&with.replace("{}", name), rest, 1);
        }
    }
    file.0.concat()
}

/// Each line has its ending.
struct Lines(Vec<String>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.split_inclusive('\n').map(str::to_owned).collect())
    }

    fn section(&self) -> Option<usize> {
        let is_it = |&it: &usize| self.content(it).replace(['"', '\''], "").starts_with(SECTION);
        self.filled(0..self.0.len()).filter(|&it| self.indent(it) == 0).find(is_it)
    }

    fn list(&self, section: usize) -> Option<usize> {
        let indent = self.indent(self.within(section).next()?);
        let is_it = |&it: &usize| self.content(it).replace(['"', '\''], "").starts_with(LIST);
        self.within(section).filter(|&it| self.indent(it) == indent).find(is_it)
    }

    /// The lines of a key's value. A list's items may be indented no further than their key.
    fn within(&self, key: usize) -> impl Iterator<Item = usize> {
        let belongs =
            move |&it: &usize| self.indent(it) + usize::from(self.is_item(it)) > self.indent(key);
        self.filled(key + 1..self.0.len()).take_while(belongs)
    }

    fn filled(&self, lines: Range<usize>) -> impl Iterator<Item = usize> {
        lines.filter(|&it| !self.content(it).is_empty())
    }

    fn is_item(&self, line: usize) -> bool {
        self.content(line).starts_with("- ")
    }

    fn content(&self, line: usize) -> &str {
        self.0[line].trim_start_matches('\u{feff}').split('#').next().unwrap_or_default().trim()
    }

    fn indent(&self, line: usize) -> usize {
        self.0[line].chars().take_while(|&it| it == ' ').count()
    }

    /// Returns `at`.
    fn insert(&mut self, at: usize, line: String) -> usize {
        let has_returns = self.0.first().is_some_and(|it| it.ends_with("\r\n"));
        let ending = if has_returns { "\r\n" } else { "\n" };
        if let Some(before) = self.0[..at].last_mut().filter(|it| !it.ends_with('\n')) {
            before.push_str(ending);
        }
        self.0.insert(at, line + ending);
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_added_once_and_taken_out_again() {
        for (before, after) in [
            ("", "plugins:\n  enabled:\n  - x\n"),
            ("a: 1\r\n", "a: 1\r\nplugins:\r\n  enabled:\r\n  - x\r\n"),
            ("\u{feff}plugins:\n    b: 1\n", "\u{feff}plugins:\n    enabled:\n    - x\n    b: 1\n"),
            ("plugins:\n enabled: # c\n   - y\n", "plugins:\n enabled: # c\n   - x\n   - y\n"),
            ("plugins:\n  enabled: []\n", "plugins:\n  enabled: [x]\n"),
            ("plugins:\n  enabled: [y]\n", "plugins:\n  enabled: [x, y]\n"),
            ("plugins:\n b:\n  enabled: 1\n", "plugins:\n enabled:\n - x\n b:\n  enabled: 1\n"),
        ] {
            assert_eq!(with(before, "x").unwrap(), after);
            assert_eq!(with(after, "x").unwrap(), after);
            assert_eq!(without(after, "x"), before);
        }
    }

    #[test]
    fn other_forms_are_refused() {
        for text in
            ["plugins: {enabled: [y]}", "plugins:\n  enabled: *all", "plugins:\n enabled:\n  [y]"]
        {
            assert!(with(text, "x").is_err(), "{text}");
        }
    }
}
