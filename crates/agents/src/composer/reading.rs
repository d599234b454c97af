//! Reads an input box off the screen.

use std::ops::Range;

use rekindle_terminal::{Attributes, Color, Line, Screen, Span};

use super::shape::Shape;
use super::{Draft, Extent, InputBox, Mode, Shelving};
use crate::Adapter;
use crate::screen::{POINTERS, menu_footer, undecorated};

/// The column in which the text after a pointer starts.
const INDENT: usize = 2;
/// Divides the box's rows from a panel to their right.
const DIVIDER: char = '│';
pub(super) const RULES: [char; 3] = ['─', '▄', '▀'];
const SCROLL_MARKS: [char; 2] = ['↑', '↓'];

/// A box of this many rows may have scrolled, with no sign of it.
const TALL: usize = 10;
/// A sidebar is set off from the text in a box by this gap.
pub(super) const GAP: &str = "      ";

#[derive(Default)]
pub(super) struct Contents {
    pub(super) text: String,
    pub(super) pointer: Option<char>,
    pub(super) has_scrolled: bool,
}

impl Adapter {
    pub fn input_box(&self, screen: &Screen) -> InputBox {
        let modes = || self.merged(|it| &it.composer.modes);
        if let Some(mode) = modes().find(|mode| mode.is_named_on(screen)) {
            return InputBox::Mode(mode.clone());
        }
        let has_frame = self.is(|it| it.agent.cursor_in_box);
        let frame = frame_around(&screen.lines, screen.cursor.row.into()).filter(|_| has_frame);
        let inside = frame.map_or(&[][..], |rows| &screen.lines[rows]);
        if self.is(|it| it.composer.colourless)
            && let Some(row) = inside.iter().find(|row| has_colour(row))
        {
            return InputBox::Menu(row.text().trim().to_owned());
        }
        let pointer = inside.first().and_then(|row| row.text().trim().chars().next());
        let mode_with =
            |sign: Option<char>| modes().find(|it| sign.is_some() && it.pointer == sign);
        if let Some(mode) = mode_with(pointer) {
            return InputBox::Mode(mode.clone());
        }
        let shape = self.first(|it| it.composer.shape.as_ref());
        let contents = match shape {
            Some(shape) if shape.excludes_cursor(screen) => None,
            _ if self.is_at_placeholder(screen) => Some(Contents::default()),
            Some(shape) if let Some(read) = shape.read(screen) => Some(read),
            Some(shape) if shape.is_the_only_one() => None,
            _ if has_frame => at_cursor(
                screen,
                self.is(|it| it.composer.blank_when_empty),
                self.first(|it| it.composer.other_pointer),
            ),
            _ => after_pointer(screen, &Vec::from_iter(modes().filter_map(|it| it.pointer))),
        };
        let lacks_box = contents.as_ref().is_none_or(|it| !it.text.is_empty());
        let should_have_box = has_frame || self.built_in().is_some();
        let footer = menu_footer(&screen.lines, should_have_box && lacks_box);
        // A notice ends as a menu's footer does, and in a narrow pane on a row of its own.
        if let Some(footer) = footer.filter(|_| self.notice(screen).is_none()) {
            return InputBox::Menu(footer.to_owned());
        }
        match contents {
            None if has_frame => InputBox::Hidden,
            // With a cursor in sight, its user may have chosen a box of another shape.
            None if matches!(shape, Some(Shape::Lead(_))) && !screen.cursor.visible => {
                InputBox::Hidden
            }
            None => InputBox::Unknown,
            Some(Contents { text, pointer, .. }) if text.is_empty() => {
                mode_with(pointer).cloned().map_or(InputBox::Empty, InputBox::Mode)
            }
            Some(Contents { text, has_scrolled, .. }) => {
                let folds = || self.merged(|it| &it.composer.folds);
                let is_folded = folds().any(|it| text.contains(it));
                let is_one_label = (text.starts_with('[')
                    && text.find(']') == Some(text.len() - 1))
                    || folds().any(|it| text.trim_end_matches(char::is_numeric) == it);
                let extent = if is_folded && is_one_label {
                    Extent::Label
                } else if is_folded || has_scrolled {
                    Extent::Part
                } else {
                    Extent::Whole
                };
                InputBox::Draft(Draft { text, extent })
            }
        }
    }

    /// What the agent says below its box that it will do by itself, unless Esc is pressed.
    pub fn notice<'a>(&self, screen: &'a Screen) -> Option<&'a str> {
        let below = screen.lines.iter().skip(usize::from(screen.cursor.row) + 1);
        let is_notice =
            |row: &&str| self.merged(|it| &it.composer.notices).any(|it| row.starts_with(it));
        below.map(|line| line.text().trim()).find(is_notice)
    }

    /// Whether Enter would run the agent's `shelve_command`. An agent suggests a command below its box
    /// only if nothing comes before it, and otherwise Enter would send the draft as a prompt.
    pub fn suggests_shelving(&self, screen: &Screen) -> bool {
        let Some(Shelving::Command(command)) = self.shelving() else { return false };
        let row = usize::from(screen.cursor.row);
        let is_suggestion = |line: &Line| {
            line.text().split_whitespace().next() == Some(command.trim_start_matches('/'))
        };
        frame_around(&screen.lines, row).is_some_and(|inside| {
            undecorated(screen.lines[row].text()).split_whitespace().last() == Some(command)
                && screen.lines[inside.end..].iter().any(is_suggestion)
        })
    }

    /// For a screen reader, an agent may leave the cursor on the row below.
    fn is_at_placeholder(&self, screen: &Screen) -> bool {
        let placeholders = self.first(|it| it.agent.placeholders.as_deref()).unwrap_or_default();
        let up_from_cursor = screen.lines.iter().take(usize::from(screen.cursor.row) + 1).rev();
        let mut rows = up_from_cursor.take(2).map(|line| line.text().trim_end());
        let own = screen.lines.get(usize::from(screen.cursor.row)).map_or("", Line::text);
        let ahead = String::from_iter(own.chars().skip(screen.cursor.col.into()));
        rows.any(|row| placeholders.iter().any(|placeholder| row.ends_with(placeholder)))
            || placeholders.iter().any(|placeholder| ahead.starts_with(placeholder))
    }
}

impl Mode {
    fn is_named_on(&self, screen: &Screen) -> bool {
        let mut rows =
            screen.lines.iter().skip(usize::from(screen.cursor.row).saturating_sub(self.above));
        let heading = self.heading.as_ref().zip(screen.lines.first());
        rows.any(|row| self.text.iter().any(|text| row.text().contains(text)))
            || heading.is_some_and(|(heading, row)| row.text().starts_with(heading))
    }
}

impl Contents {
    /// Blank rows count towards the height of the box, but they alone are no draft.
    pub(super) fn of(rows: &[impl AsRef<str>]) -> Self {
        let text = Vec::from_iter(rows.iter().map(|row| row.as_ref().trim())).join("\n");
        Self { text: text.trim().to_owned(), pointer: None, has_scrolled: rows.len() >= TALL }
    }
}

/// For a box that has only a frame. The rows above and below count too, while they have text in the
/// box's first column.
fn at_cursor(
    screen: &Screen,
    is_blank_when_empty: bool,
    pointer: Option<char>,
) -> Option<Contents> {
    let (row, cursor) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
    let left_of = |row: usize, column: usize| {
        let text: String = screen.lines.get(row)?.text().chars().take(column).collect();
        let text = text.strip_prefix(|it| Some(it) == pointer).unwrap_or(&text);
        Some(undecorated(text).to_owned()).filter(|text| !text.is_empty())
    };
    let column = cursor + usize::from(is_blank_when_empty);
    let own = left_of(row, column);
    let start = own.as_ref().map_or(cursor, |text| cursor.saturating_sub(text.chars().count() - 1));
    let whole = |row| Some(left_of(row, usize::MAX)?.split(GAP).next()?.to_owned());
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
        let contents = Contents::of(&rows);
        return Some(Contents { has_scrolled: has_scrolled || contents.has_scrolled, ..contents });
    }
    rows.reverse();
    rows.extend((row + 1..).map_while(in_box));
    Some(Contents::of(&rows))
}

fn has_colour(row: &Line) -> bool {
    row.spans().any(|span| span.style.foreground != Color::Default && !span.text.trim().is_empty())
}

/// The rows between the nearest rules above and below `row`.
pub(super) fn frame_around(lines: &[Line], row: usize) -> Option<Range<usize>> {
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
    // In a box that has scrolled, the pointer is out of sight.
    if let Some(inside) =
        frame_around(&screen.lines, row).filter(|it| it.start == first + 1 && it.len() > 1)
    {
        let contents = Contents { has_scrolled: true, ..Contents::of(&texts[inside]) };
        return Some(contents).filter(|it| !it.text.is_empty());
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
    let contents = Contents::of(&texts[first..=last]);
    let text = contents.text.strip_prefix(pointer)?.trim_start().to_owned();
    Some(Contents { text, pointer: Some(pointer), ..contents })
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
    fn a_pointer_of_the_agents_own_is_no_draft() {
        let agent = "cursor_in_box = true\n[composer]\nother_pointer = '*'";
        assert_eq!(read(agent, "───\n* |a suggestion\n───"), InputBox::Empty);
        assert_eq!(read(agent, "───\n* mine|\n───"), draft("mine"));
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
            ("───\n  |\n\n───", InputBox::Unknown),
            ("> |\nEsc to quit", InputBox::Unknown),
        ] {
            assert_eq!(read("", text), expected, "{text}");
        }
    }

    #[test]
    fn a_box_beside_a_bar_is_read_wherever_the_cursor_is() {
        let manifest = "cursor_in_box = true\nplaceholders = ['Ask…']\n[composer]\nshape.bar = '┃'";
        let tall = InputBox::Draft(Draft { text: "end".into(), extent: Extent::Part });
        for (text, expected) in [
            ("┃ |", InputBox::Empty),
            ("┃ |Ask… for example this", InputBox::Empty),
            (&format!("┃ |{:60}a sidebar", ""), InputBox::Empty),
            ("┃ |one\n┃ two", draft("one\ntwo")),
            ("┃ |\n┃\n┃ one\n┃\n┃ two", draft("one\n\ntwo")),
            ("┃ one\n┃\n┃ |", draft("one")),
            (&format!("{}┃ end|", "┃\n".repeat(9)), tall),
        ] {
            let screen = format!("┃ /help ┃\n┃\n{text}\n┃\n┃ a model\n╹");
            assert_eq!(read(manifest, &screen), expected, "{text}");
        }
    }

    #[test]
    fn a_box_in_the_last_frame_is_read_without_the_cursor() {
        for (text, expected) in [
            ("›", InputBox::Empty),
            ("› \x1b[2mTry this\x1b[m", InputBox::Empty),
            ("› \x1b[7mT\x1b[;90mry this\x1b[m", InputBox::Empty),
            ("› one\n\n  two", draft("one\n\ntwo")),
        ] {
            let screen = format!("───\n› earlier\n───\n{text}\n───\na footer\n|");
            assert_eq!(read("[composer]\nshape = 'last_frame'", &screen), expected, "{text}");
        }
    }

    #[test]
    fn a_box_is_read_after_its_lead() {
        let label = InputBox::Draft(Draft { text: "txt #12".into(), extent: Extent::Label });
        for (text, expected) in [
            ("╰─ |", InputBox::Empty),
            ("╰─ |one\n\n   two", draft("one\n\ntwo")),
            ("╰─ /new|\n❯ new  Start anew", draft("/new")),
            ("╰─ txt #12 |", label),
            ("╰────╯|", InputBox::Unknown),
            ("╰────╯\x1b[?25l|", InputBox::Hidden),
            ("│ [Esc cancel] │\n╰──╯|", InputBox::Menu("[Esc cancel]".into())),
        ] {
            let manifest = "[composer]\nshape.lead = '╰─ '\nfolds = ['txt #']";
            assert_eq!(read(manifest, &format!(" a status line\n{text}")), expected, "{text}");
        }
    }

    #[test]
    fn a_cursor_that_is_beside_no_edge_is_in_no_box() {
        let manifest = "cursor_in_box = true\n[composer]\nshape.edge = '│'";
        assert_eq!(read(manifest, " │ > | │\n ╰──╯\na footer"), InputBox::Empty);
        assert_eq!(read(manifest, " ❯ a choice\n ────|\na footer"), InputBox::Hidden);
    }

    #[test]
    fn a_box_is_read_after_its_prefix() {
        let manifest = "cursor_in_box = true\n[composer]\nshape.prefix_end = '> '";
        assert_eq!(read(manifest, "main.rs\nask> |"), InputBox::Empty);
        assert_eq!(read(manifest, "main.rs\nask> one|\nask> a > b"), draft("one\na > b"));
    }

    #[test]
    fn a_box_is_read_beside_its_margin() {
        let manifest = "cursor_in_box = true\n[composer]\nshape.margin = ':::'";
        assert_eq!(read(manifest, "  > one\n::: two|\n:::\nhelp"), draft("one\ntwo"));
        assert_eq!(read(manifest, "a dialog|\n  > one\n:::"), InputBox::Hidden);
    }

    #[test]
    fn a_mode_is_known_by_its_pointer_far_above_the_cursor() {
        let manifest = "cursor_in_box = true\n[composer]\nmodes = [{ pointer = '!' }]";
        for (first, is_mode) in [("! one", true), ("> ! one", false)] {
            let shown = read(manifest, &format!("▄▄\n {first}\n   two\n   three|\n▀▀"));
            assert_eq!(matches!(shown, InputBox::Mode(_)), is_mode);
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
