//! A request as text that a person can read.

use std::fmt;

use super::{Question, Request};

/// Spells out each character that would not show, or would change how the others do.
pub fn spelled_out(text: &str) -> String {
    let is_hidden = |character: char| match character {
        '\n' | '\t' => false,
        // The two joiners are left alone, since emoji and some scripts need them.
        '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => true,
        '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e007f}' => true,
        other => other.is_control(),
    };
    let mut spelled = String::with_capacity(text.len());
    for character in text.chars() {
        match is_hidden(character) {
            true => spelled.extend(character.escape_default()),
            false => spelled.push(character),
        }
    }
    spelled
}

impl Request {
    /// The same request, with each of its texts [`spelled_out`].
    pub fn spelled_out(mut self) -> Self {
        let mut texts = Vec::new();
        match &mut self {
            Self::Command { command, directory, notes } => {
                texts.extend([command].into_iter().chain(directory).chain(notes));
            }
            Self::Edit { files } => {
                for file in files {
                    texts.extend(file.lines.iter_mut().map(|line| &mut line.text));
                    texts.extend(
                        file.notes.iter_mut().chain(&mut file.from).chain([&mut file.path]),
                    );
                }
            }
            Self::Tool { name, input } => texts.extend([name, input]),
            Self::Plan { markdown: text } | Self::Dialog { text } => texts.push(text),
            Self::Questions { questions } => {
                for Question { question, header, options, .. } in questions {
                    texts.extend(header.iter_mut().chain([question]));
                    for option in options {
                        texts.extend(option.description.iter_mut().chain([&mut option.label]));
                    }
                }
            }
        }
        texts.into_iter().for_each(|text| *text = spelled_out(text));
        self
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command { command: text, .. }
            | Self::Plan { markdown: text }
            | Self::Dialog { text } => f.write_str(text),
            Self::Edit { files } => files.iter().try_for_each(|file| file.fmt(f)),
            Self::Tool { name, input } => write!(f, "{name}\n{input}"),
            Self::Questions { questions } => {
                f.write_str(&Vec::from_iter(questions.iter().map(Question::to_string)).join("\n"))
            }
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let several = if self.takes_several { " (one or several)" } else { "" };
        writeln!(f, "{}{several}", self.question)?;
        self.options.iter().zip(1..).try_for_each(|(option, number)| match &option.description {
            Some(description) => writeln!(f, "  {number}. {}: {description}", option.label),
            None => writeln!(f, "  {number}. {}", option.label),
        })
    }
}
