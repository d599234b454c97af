//! One line of text that is being typed, with readline's keys.

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;
use rekindle_terminal::input::Key;
use tui_input::{Input, InputRequest};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::view::Canvas;

/// No command line holds more.
const LONGEST: usize = 128 << 10;

#[derive(Clone, Default)]
pub(crate) struct Field(Input);

impl Field {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub(crate) fn text(&self) -> &str {
        self.0.value()
    }

    /// In bytes.
    pub(crate) fn cursor(&self) -> usize {
        self.around_cursor().0.len()
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.around_cursor().1.is_empty()
    }

    pub(crate) fn move_to(&mut self, offset: usize) {
        let before = self.text().char_indices().take_while(|&(at, _)| at < offset);
        self.0.handle(InputRequest::SetCursor(before.count()));
    }

    pub(crate) fn break_line(&mut self) {
        self.0.handle(InputRequest::InsertChar('\n'));
    }

    pub(crate) fn key(&mut self, key: Key) {
        let request = match (key.text(), key.to_string().as_str()) {
            (Some(character), _) => InputRequest::InsertChar(character),
            (_, "Backspace" | "C-h") => InputRequest::DeletePrevChar,
            (_, "Delete" | "C-d") => InputRequest::DeleteNextChar,
            (_, "C-w" | "M-Backspace" | "C-Backspace") => InputRequest::DeletePrevWord,
            (_, "M-d") => InputRequest::DeleteNextWord,
            (_, "C-u") => InputRequest::DeleteFromStart,
            (_, "C-k") => InputRequest::DeleteTillEnd,
            (_, "C-y") => InputRequest::Yank,
            (_, "Left") => InputRequest::GoToPrevChar,
            (_, "Right" | "C-f") => InputRequest::GoToNextChar,
            (_, "C-Left" | "M-b") => InputRequest::GoToPrevWord,
            (_, "C-Right" | "M-f") => InputRequest::GoToNextWord,
            (_, "Home" | "C-a") => InputRequest::GoToStart,
            (_, "End" | "C-e") => InputRequest::GoToEnd,
            _ => return,
        };
        self.0.handle(request);
    }

    /// Its lines stay apart, for a prompt.
    pub(crate) fn paste(&mut self, text: &str) {
        let mut text =
            text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n').to_owned();
        text.retain(|it| !it.is_control() || matches!(it, '\n' | '\t'));
        text.truncate(text.floor_char_boundary(LONGEST + 1));
        let (before, after) = self.around_cursor();
        let cursor = self.0.cursor() + text.chars().count();
        self.0 = Input::new([before, &text, after].concat()).with_cursor(cursor);
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, room: Rect, placeholder: &str, has_focus: bool) {
        let (before, after) = self.around_cursor();
        let [before, after] = [before, after].map(|it| it.replace('\n', "↵").replace('\t', " "));
        let mut used = 0;
        let overflows = |(_, character): &(usize, char)| {
            used += character.width().unwrap_or(0);
            used >= usize::from(room.width)
        };
        let start =
            before.char_indices().rev().find(overflows).map_or(0, |(at, it)| at + it.len_utf8());
        match self.text() {
            "" => canvas.write(room, Span::styled(placeholder, canvas.theme.muted)),
            _ => canvas.write(room, [&before[start..], &after].concat()),
        }
        if has_focus && !room.is_empty() {
            canvas.cursor = Some(Position::new(room.x + before[start..].width() as u16, room.y));
        }
    }

    fn around_cursor(&self) -> (&str, &str) {
        let text = self.text();
        text.split_at(text.char_indices().nth(self.0.cursor()).map_or(text.len(), |(at, _)| at))
    }
}
