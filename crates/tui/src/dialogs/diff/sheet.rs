//! A diff and its comments as rows of a given width. Nothing in it is cut.

use std::ops::Range;

use rekindle_protocol::methods::{Comment, FileChange, PaneDiff, Review};
use unicode_width::UnicodeWidthChar;

use crate::view::wrap;

pub(super) const TAB: &str = "    ";
/// The columns before the code: a line's number, its sign and a space.
pub(super) const GUTTER: u16 = 8;

/// The room that the rows have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Page {
    pub(super) width: u16,
    pub(super) height: u16,
    /// The files are listed in the first rows, since there is no room for them at the side.
    pub(super) lists_files: bool,
}

/// A file, a line and a comment are each named by their index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Row {
    Blank,
    Warning(String),
    Listed(usize),
    Heading(usize),
    /// These bytes of a line's code.
    Code {
        file: usize,
        line: usize,
        part: Range<usize>,
    },
    Comment {
        comment: usize,
        text: String,
    },
}

pub(super) fn rows(diff: &PaneDiff, review: &Review, page: Page) -> Vec<Row> {
    let mut sheet = Sheet { rows: Vec::new(), width: page.width.saturating_sub(GUTTER).max(1) };
    for warning in &diff.warnings {
        sheet
            .rows
            .extend(wrap(&format!("Note: {warning}."), page.width).into_iter().map(Row::Warning));
    }
    if page.lists_files && diff.files.len() > 1 {
        sheet.rows.extend((0..diff.files.len()).map(Row::Listed));
    }
    let comments = || review.comments.iter().enumerate();
    let elsewhere = comments().filter(|(_, it)| diff.files.iter().all(|file| file.path != it.path));
    elsewhere.for_each(|it| sheet.add_comment(it, false));
    for (index, file) in diff.files.iter().enumerate() {
        let own = comments().filter(|(_, it)| it.path == file.path);
        sheet.add_file(index, file, is_read(review, file), own);
    }
    sheet.rows
}

pub(super) fn is_read(review: &Review, file: &FileChange) -> bool {
    file.digest.as_ref().is_some_and(|digest| review.read.contains(digest))
}

struct Sheet {
    rows: Vec<Row>,
    /// That of the code.
    width: u16,
}

impl Sheet {
    /// A file that has been read is folded, but its comments stay in sight.
    fn add_file<'a>(
        &mut self,
        index: usize,
        file: &FileChange,
        is_read: bool,
        comments: impl Iterator<Item = (usize, &'a Comment)>,
    ) {
        let lines = if is_read { &[][..] } else { &file.lines };
        let placed = Vec::from_iter(comments.map(|it| (it.1.place_in(lines), it)));
        let at = |line: Option<usize>| placed.iter().filter(move |it| it.0 == line).map(|it| it.1);
        if !matches!(self.rows.last(), None | Some(Row::Heading(_))) {
            self.rows.push(Row::Blank);
        }
        self.rows.push(Row::Heading(index));
        at(None).for_each(|it| self.add_comment(it, false));
        for (line, text) in lines.iter().enumerate() {
            let parts = parts(text.code(), self.width.into());
            self.rows.extend(parts.into_iter().map(|part| Row::Code { file: index, line, part }));
            at(Some(line)).for_each(|it| self.add_comment(it, true));
        }
    }

    /// One that is not under its line says which line that was.
    fn add_comment(&mut self, (comment, it): (usize, &Comment), is_placed: bool) {
        let is_plain = is_placed && it.lines.len() == 1;
        let text =
            if is_plain { it.text.clone() } else { format!("{}: {}", it.location(), it.text) };
        self.rows
            .extend(wrap(&text, self.width).into_iter().map(|text| Row::Comment { comment, text }));
    }
}

/// Cuts a line into parts that each fit a row.
fn parts(code: &str, width: usize) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut used) = (Vec::new(), 0, 0);
    let is_short = code.len() <= width && !code.contains('\t');
    for (at, character) in code.char_indices().take_while(|_| !is_short) {
        let cells = if character == '\t' { TAB.len() } else { character.width().unwrap_or(1) };
        if used + cells > width && at > start {
            parts.push(start..at);
            (start, used) = (at, 0);
        }
        used += cells;
    }
    parts.push(start..code.len());
    parts
}
