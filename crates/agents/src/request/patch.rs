//! The `*** Begin Patch` format, in which OpenAI's models edit several files at once.

use std::fmt;

use rekindle_diff::FileChange;
use serde_json::Value;

use super::edit::{Change, Files};

pub struct Patch<'a> {
    pub sections: Vec<Section<'a>>,
}

/// What a patch does to one file.
pub struct Section<'a> {
    pub verb: Verb,
    pub path: &'a str,
    pub moved_to: Option<&'a str>,
    lines: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Verb {
    Add,
    Delete,
    Update,
}

const HEADINGS: [(&str, Verb); 3] = [
    ("*** Add File: ", Verb::Add),
    ("*** Delete File: ", Verb::Delete),
    ("*** Update File: ", Verb::Update),
];
const END_OF_FILE: &str = "*** End of File";

impl<'a> Patch<'a> {
    /// The patch that is a tool's input, or one of its fields.
    pub(crate) fn of(input: &'a Value) -> Option<Self> {
        let fields = input.as_object().into_iter().flat_map(|it| it.values());
        let is_alone = input.as_object().is_none_or(|it| it.len() == 1);
        let mut texts = fields.chain([input]).filter_map(Value::as_str);
        texts.find_map(Self::parse).filter(|_| is_alone)
    }

    /// `None` if any line is not understood, since it might do what no section shows.
    pub fn parse(text: &'a str) -> Option<Self> {
        let body = text.trim().strip_prefix("*** Begin Patch")?.strip_suffix("*** End Patch")?;
        let mut sections = Vec::<Section<'_>>::new();
        for line in body.trim_start().lines() {
            let heading =
                |(start, verb): (&str, Verb)| Some((verb, line.trim().strip_prefix(start)?));
            if let Some((verb, path)) = HEADINGS.into_iter().find_map(heading) {
                // Agents differ on whether an indented heading is one, or a line of a file.
                if line.starts_with(char::is_whitespace) {
                    return None;
                }
                sections.push(Section { verb, path, moved_to: None, lines: Vec::new() });
            } else if let Some(path) = line.strip_prefix("*** Move to: ") {
                sections.last_mut()?.moved_to = Some(path.trim());
            } else if line.is_empty()
                || line.starts_with([' ', '+', '-', '@'])
                || line == END_OF_FILE
            {
                sections.last_mut()?.lines.push(line);
            } else {
                return None;
            }
        }
        (!sections.is_empty()).then_some(Self { sections })
    }

    pub(super) fn first_file(&self) -> Option<&'a str> {
        self.sections.first().map(|it| it.path)
    }

    pub(super) fn changes(&self, files: &Files<'_>) -> Vec<FileChange> {
        self.sections.iter().map(|section| section.change(files)).collect()
    }
}

/// What it does to which files. Deletions come first, since the end of a message may be cut.
impl fmt::Display for Patch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections = Vec::from_iter(&self.sections);
        sections.sort_by_key(|it| !matches!(it.verb, Verb::Delete));
        let words = sections.iter().map(|it| match (it.verb, it.moved_to) {
            (Verb::Delete, _) => format!("delete {}", it.path),
            (Verb::Add, _) => format!("write {}", it.path),
            (Verb::Update, None) => format!("change {}", it.path),
            (Verb::Update, Some(to)) => format!("move {} to {to}", it.path),
        });
        f.write_str(&Vec::from_iter(words).join(", "))
    }
}

impl Section<'_> {
    /// Its lines as the patch has them, which is with no line numbers.
    pub fn hunks(&self) -> String {
        joined(self.lines.iter().copied().filter(|line| *line != END_OF_FILE))
    }

    fn change(&self, files: &Files<'_>) -> FileChange {
        let added = joined(side(&self.lines, '-'));
        let change = match self.verb {
            Verb::Add => Change::Write(&added),
            Verb::Delete => Change::Delete,
            Verb::Update => Change::Rewrite { apply: &|old| self.apply(old), lines: self.hunks() },
        };
        let shown = files.change(self.path, change);
        let Some(to) = self.moved_to else { return shown };
        let how = if files.has(to) { "moved here, in place of another file" } else { "moved" };
        FileChange { from: Some(files.name(self.path)), path: files.name(to), ..shown }.noting(how)
    }

    /// Each chunk starts with `@@`, which may name a line that it follows. One that has no old lines
    /// goes at the end of the file.
    fn apply(&self, old: &str) -> Option<String> {
        let (mut text, mut from) = (Vec::from_iter(old.lines()), 0);
        let mut appended = Vec::new();
        for chunk in self.lines.chunk_by(|_, next| !next.starts_with("@@")) {
            let (anchor, chunk) = match chunk {
                [first, rest @ ..] if let Some(anchor) = first.strip_prefix("@@") => {
                    (anchor.trim(), rest)
                }
                whole => ("", whole),
            };
            if !anchor.is_empty() {
                from = find(&text, &[anchor], from)? + 1;
            }
            let (before, after) = (Vec::from_iter(side(chunk, '+')), side(chunk, '-'));
            if before.is_empty() {
                appended.extend(after);
                continue;
            }
            let last = text.len().saturating_sub(before.len());
            let start =
                find(&text, &before, if chunk.contains(&END_OF_FILE) { last } else { from })?;
            from = start + after.clone().count();
            text.splice(start..start + before.len(), after);
        }
        Some(joined(text.into_iter().chain(appended)))
    }
}

/// A chunk's text before or after its change: the lines that lack the other side's sign.
fn side<'a>(chunk: &[&'a str], other: char) -> impl Iterator<Item = &'a str> + Clone {
    let own = chunk.iter().filter(move |line| !line.starts_with([other, '*']));
    own.map(|line| line.get(1..).unwrap_or_default())
}

/// Where `wanted` starts. The same lines with other spaces at their ends count if no others do.
fn find(text: &[&str], wanted: &[&str], from: usize) -> Option<usize> {
    let readings: [fn(&str) -> &str; 3] = [|it| it, str::trim_end, str::trim];
    readings.into_iter().find_map(|read| {
        let fits =
            |lines: &[&str]| lines.iter().zip(wanted).all(|(it, other)| read(it) == read(other));
        Some(from + text.get(from..)?.windows(wanted.len()).position(fits)?)
    })
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}
