//! Reads an input box off the screen.

use std::ops::Range;

use rekindle_terminal::{Attributes, Color, Line, Screen, Span};

use super::{Draft, Extent, InputBox, Mode};
use crate::Adapter;
use crate::screen::{POINTERS, menu_footer, undecorated};

/// The column in which the text after a pointer starts.
const INDENT: usize = 2;
/// Divides the box's rows from a panel to their right.
const DIVIDER: char = '│';
const RULES: [char; 3] = ['─', '▄', '▀'];
const SCROLL_MARKS: [char; 2] = ['↑', '↓'];

/// A box of this many rows may have scrolled, with no sign of it.
const TALL: usize = 10;

#[derive(Default)]
struct Contents {
    text: String,
    pointer: Option<char>,
    has_scrolled: bool,
}

impl Adapter {
    pub fn input_box(&self, screen: &Screen) -> InputBox {
        let modes = || self.merged(|it| &it.composer.modes);
        if let Some(mode) = modes().find(|mode| mode.is_named_on(screen)) {
            return InputBox::Mode(mode.clone());
        }
        let has_frame = self.is(|it| it.agent.cursor_in_box);
        let contents = match has_frame {
            _ if self.is_at_placeholder(screen) => Some(Contents::default()),
            true => at_cursor(screen, self.is(|it| it.composer.blank_when_empty)),
            false => after_pointer(screen, &Vec::from_iter(modes().filter_map(|it| it.pointer))),
        };
        let lacks_box = contents.as_ref().is_none_or(|it| !it.text.is_empty());
        let should_have_box = has_frame || self.built_in().is_some();
        if let Some(footer) = menu_footer(&screen.lines, should_have_box && lacks_box) {
            return InputBox::Menu(footer.to_owned());
        }
        match contents {
            None if has_frame => InputBox::Hidden,
            None => InputBox::Unknown,
            Some(Contents { text, pointer, .. }) if text.is_empty() => {
                let mode = modes().find(|mode| pointer.is_some() && mode.pointer == pointer);
                mode.cloned().map_or(InputBox::Empty, InputBox::Mode)
            }
            Some(Contents { text, has_scrolled, .. }) => {
                let is_folded = self.merged(|it| &it.composer.folds).any(|it| text.contains(it));
                let is_one_label = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
                let extent = if is_folded && is_one_label {
                    Extent::Label
                } else if is_folded || has_scrolled || text.lines().count() >= TALL {
                    Extent::Part
                } else {
                    Extent::Whole
                };
                InputBox::Draft(Draft { text, extent })
            }
        }
    }

    /// For a screen reader, an agent may leave the cursor on the row below.
    fn is_at_placeholder(&self, screen: &Screen) -> bool {
        let placeholders = self.first(|it| it.agent.placeholders.as_deref()).unwrap_or_default();
        let up_from_cursor = screen.lines.iter().take(usize::from(screen.cursor.row) + 1).rev();
        let mut rows = up_from_cursor.take(2).map(|line| line.text().trim_end());
        rows.any(|row| placeholders.iter().any(|placeholder| row.ends_with(placeholder)))
    }
}

impl Mode {
    fn is_named_on(&self, screen: &Screen) -> bool {
        let mut rows =
            screen.lines.iter().skip(usize::from(screen.cursor.row).saturating_sub(self.above));
        rows.any(|row| self.text.iter().any(|text| row.text().contains(text)))
    }
}

/// For a box that has only a frame. The rows above and below count too, while they have text in the
/// box's first column.
fn at_cursor(screen: &Screen, is_blank_when_empty: bool) -> Option<Contents> {
    let (row, cursor) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
    let left_of = |row: usize, column: usize| {
        let text: String = screen.lines.get(row)?.text().chars().take(column).collect();
        Some(undecorated(&text).to_owned()).filter(|text| !text.is_empty())
    };
    let column = cursor + usize::from(is_blank_when_empty);
    let own = left_of(row, column);
    let start = own.as_ref().map_or(cursor, |text| cursor.saturating_sub(text.chars().count() - 1));
    // A sidebar beside the box is set off by a gap.
    let whole = |row| Some(left_of(row, usize::MAX)?.split("      ").next()?.to_owned());
    let in_box = |row| left_of(row, start + 1).and(whole(row));
    let mut rows =
        Vec::from_iter(own.and(whole(row)).into_iter().chain((0..row).rev().map_while(in_box)));
    let frame = frame_around(&screen.lines, row);
    if rows.is_empty()
        && frame.as_ref().is_none_or(|inside| inside.start == row || !is_blank_when_empty)
    {
        return screen.lines.iter().skip(row).any(|it| !it.is_blank()).then(Contents::default);
    }
    if let Some(inside) = frame.filter(|_| is_blank_when_empty) {
        let edges = [inside.start - 1, inside.end];
        let has_scrolled =
            edges.iter().any(|&edge| screen.lines[edge].text().contains(SCROLL_MARKS));
        let rows = Vec::from_iter(inside.map(|row| left_of(row, usize::MAX).unwrap_or_default()));
        return Some(Contents {
            text: rows.join("\n").trim().to_owned(),
            pointer: None,
            has_scrolled,
        });
    }
    rows.reverse();
    rows.extend((row + 1..).map_while(in_box));
    Some(Contents { text: rows.join("\n"), ..Contents::default() })
}

/// The rows between the nearest rules above and below `row`.
fn frame_around(lines: &[Line], row: usize) -> Option<Range<usize>> {
    let is_rule = |line: &Line| line.text().starts_with(RULES);
    let top = lines.get(..row)?.iter().rposition(is_rule)?;
    Some(top + 1..row + lines[row..].iter().position(is_rule)?)
}

fn after_pointer(screen: &Screen, mode_pointers: &[char]) -> Option<Contents> {
    let (row, column) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
    let in_box = |line: &Line| {
        let mut beyond = line.text().char_indices().skip(column);
        let end = beyond.find(|&(_, it)| it == DIVIDER).map_or(line.text().len(), |(at, _)| at);
        line.text()[..end].trim_end().trim_end_matches(SCROLL_MARKS).trim_end().to_owned()
    };
    let texts = Vec::from_iter(screen.lines.iter().map(in_box));
    let is_continued = |text: &String| text.is_empty() || text.starts_with("  ");
    let first =
        texts.get(..=row).filter(|_| column >= INDENT)?.iter().rposition(|it| !is_continued(it))?;
    let last =
        row + texts[row + 1..].iter().take_while(|it| !it.is_empty() && is_continued(it)).count();
    let joined = |rows: &[String]| Vec::from_iter(rows.iter().map(|it| it.trim())).join("\n");
    // In a box that has scrolled, the pointer is out of sight.
    if let Some(inside) =
        frame_around(&screen.lines, row).filter(|it| it.start == first + 1 && it.len() > 1)
    {
        return Some(Contents { text: joined(&texts[inside]), pointer: None, has_scrolled: true });
    }
    let pointer = texts[first]
        .chars()
        .next()
        .filter(|it| POINTERS.contains(it) || mode_pointers.contains(it))?;
    // A placeholder is faint or coloured, but for the cell under the cursor.
    let is_typed = |span: Span<'_>| {
        let is_plain = !span.style.attributes.intersects(Attributes::DIM | Attributes::INVERSE);
        is_plain
            && span.style.foreground == Color::Default
            && !span.text.trim_start_matches(pointer).trim().is_empty()
    };
    let mut own_spans = screen.lines[row].spans().take_while(|span| !span.text.contains(DIVIDER));
    if (first, column) == (row, INDENT) && !own_spans.any(is_typed) {
        return Some(Contents { pointer: Some(pointer), ..Contents::default() });
    }
    let text = joined(&texts[first..=last]);
    let text = text[pointer.len_utf8()..].trim_start().to_owned();
    Some(Contents { text, pointer: Some(pointer), has_scrolled: false })
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Size, Terminal};

    use super::*;
    use crate::{Catalog, Source};

    /// `|` marks the cursor.
    fn read(manifest: &str, text: &str) -> InputBox {
        let text = format!("{}\x1b8", text.replace('\n', "\r\n").replace('|', "\x1b7"));
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        terminal.feed(text.as_bytes());
        let source =
            Source { name: "own".into(), text: format!("[agent]\nkind = 'generic'\n{manifest}") };
        Catalog::new(&[source]).of_binary("own").unwrap().input_box(&terminal.screen())
    }

    fn draft(text: &str) -> InputBox {
        InputBox::Draft(Draft { text: text.to_owned(), extent: Extent::Whole })
    }

    #[test]
    fn a_box_is_read_after_its_pointer() {
        for (text, expected) in [
            ("› hi\n\n› |\x1b[2mAsk anything\x1b[m\n\n  fix esc handling", InputBox::Empty),
            ("───\n❯\u{a0}|\x1b[7m \x1b[m\n───\n  esc to interrupt", InputBox::Empty),
            ("❯ two\n\n  lines|\n  and more\n───", draft("two\n\nlines\nand more")),
            ("› |/rejected", draft("/rejected")),
            ("› |        │› in a panel", InputBox::Empty),
            (
                "› 4. Read Only|\n\n  enter select · esc back",
                InputBox::Menu("enter select · esc back".into()),
            ),
            ("❯ an earlier prompt\n|", InputBox::Unknown),
            ("$ |", InputBox::Unknown),
            ("> |\nEsc to quit", InputBox::Unknown),
        ] {
            assert_eq!(read("", text), expected, "{text}");
        }
    }

    #[test]
    fn a_box_with_no_pointer_is_read_at_the_cursor() {
        for (text, expected) in [
            ("▄▄▄▄\n > |  Type your message\n▀▀▀▀", InputBox::Empty),
            ("  ┃      a sidebar\n  ┃  |", InputBox::Empty),
            (" * |  Type here\n▀▀▀▀", InputBox::Empty),
            (">  Type here\n|", InputBox::Empty),
            // The keys go to a background shell.
            (" >  Type here\n a footer\n|", InputBox::Hidden),
            (" > /clear|", draft("/clear")),
            ("────\none\n\ntwo\n\n|\n────", draft("one\n\ntwo")),
            ("────\n|one\ntwo\n────", draft("one\ntwo")),
            (" a footer\n|", InputBox::Hidden),
            ("────\ntwo\n|", draft("two")),
            ("┃\n┃  one        a sidebar\n┃  t|wo", draft("one\ntwo")),
            ("│ (Press Esc to close) │\n│ │\n╰──╯|", InputBox::Menu("(Press Esc to close)".into())),
        ] {
            assert_eq!(
                read(
                    "cursor_in_box = true\nplaceholders = ['Type here']\n[composer]\nblank_when_empty = true",
                    text
                ),
                expected,
                "{text}"
            );
        }
    }
}
