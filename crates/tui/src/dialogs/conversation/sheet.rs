//! The messages that have been read so far, and which of their rows are in view.

use std::ops::Range;

use ratatui::layout::Size;
use ratatui::text::Line;
use rekindle_protocol::methods::{ChatPage, Message, MessageKind, Role};
use unicode_width::UnicodeWidthStr;

use super::rows;
use crate::view::Theme;

/// Where the view is to go. That may be in a page that has yet to come.
pub(super) enum Place {
    Start,
    End,
    Message(String),
    PreviousPrompt,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// Oldest first, each with its rows once it is laid out.
    messages: Vec<(Message, Option<Vec<Line<'static>>>)>,
    /// The cursor of the page above them.
    more: Option<String>,
    /// The message at the top of the view, and how many of its rows are above that.
    top: (usize, usize),
    goal: Option<Place>,
    size: Size,
    details: bool,
    /// The words that a search has found.
    marked: Vec<String>,
}

impl Sheet {
    pub(super) fn new(last: ChatPage, place: Place) -> Self {
        let mut sheet = Self { goal: Some(place), ..Self::default() };
        sheet.add_earlier(last.messages, last.more);
        sheet.top = (0, 0);
        sheet
    }

    pub(super) fn with_marked(self, marked: Vec<String>) -> Self {
        Self { marked, ..self }
    }

    /// The columns of the row that have a marked word.
    pub(super) fn marks_in(&self, row: &Line<'_>) -> Vec<Range<u16>> {
        let text = row.to_string();
        let column = |at: usize| text[..at].width().try_into().unwrap_or(u16::MAX);
        let places = self.marked.iter().flat_map(|word| text.match_indices(word));
        places.map(|(at, word)| column(at)..column(at + word.len())).collect()
    }

    pub(super) fn add_earlier(&mut self, messages: Vec<Message>, more: Option<String>) {
        self.top.0 += messages.len();
        self.messages.splice(..0, messages.into_iter().map(|message| (message, None)));
        self.more = more;
    }

    /// The cursor of the page above, if that is needed now or soon.
    pub(super) fn wanted_page(&self) -> Option<String> {
        const NEAR: usize = 40;
        let is_wanted = match &self.goal {
            Some(Place::End) => self.messages.len() < NEAR,
            Some(place) => self.find(place).is_none(),
            None => self.top.0 < NEAR,
        };
        self.more.clone().filter(|_| is_wanted)
    }

    /// Lays out what is new or no longer fits, and then goes to the goal if that has come.
    pub(super) fn fit(&mut self, size: Size, theme: &Theme) {
        if std::mem::replace(&mut self.size, size).width != size.width {
            self.forget_rows();
        }
        let sought = self.goal.as_ref().filter(|it| matches!(it, Place::Message(_)));
        let sought = sought.and_then(|place| self.find(place));
        let is_detail = |at: usize| {
            matches!(self.messages[at].0.kind, MessageKind::Tool | MessageKind::Reasoning)
        };
        if !self.details && sought.is_some_and(is_detail) {
            self.toggle_details();
        }
        for (message, laid_out) in &mut self.messages {
            laid_out.get_or_insert_with(|| rows::of(message, self.details, theme, size.width));
        }
        let found = self.goal.as_ref().and_then(|place| self.find(place));
        if found.is_some() || self.more.is_none() {
            self.top = found.or(self.goal.as_ref().map(|_| 0)).map_or(self.top, |it| (it, 0));
            self.top.1 += sought.map_or(0, |at| self.rows_above_mark(at));
            self.goal = None;
        }
        self.move_by(0);
    }

    /// How many rows of a long message to pass over, so that its first mark is in view.
    fn rows_above_mark(&self, message: usize) -> usize {
        let mut rows = self.messages[message].1.iter().flatten();
        let first = rows.position(|row| !self.marks_in(row).is_empty()).unwrap_or(0);
        first.saturating_sub(usize::from(self.size.height / 2))
    }

    /// The index of the message that is to be at the top.
    fn find(&self, place: &Place) -> Option<usize> {
        match place {
            Place::Start => self.more.is_none().then_some(0),
            Place::End => Some(self.messages.len()),
            Place::Message(id) => self.messages.iter().position(|it| it.0.id == *id),
            Place::PreviousPrompt => {
                self.prompts_in(0..self.top.0 + usize::from(self.top.1 > 0)).next_back()
            }
        }
    }

    fn prompts_in(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        range.filter(|&at| self.messages.get(at).is_some_and(|it| it.0.role == Role::User))
    }

    pub(super) fn go_to(&mut self, place: Place) {
        // Several keys may come before the next `fit`.
        match self.find(&place) {
            Some(index) => (self.top, self.goal) = ((index, 0), None),
            None => self.goal = Some(place),
        }
    }

    pub(super) fn go_to_next_prompt(&mut self) {
        let next = self.prompts_in(self.top.0 + 1..self.messages.len()).next();
        (self.top, self.goal) = ((next.unwrap_or(self.messages.len()), 0), None);
    }

    pub(super) fn shift(&mut self, rows: isize) {
        self.goal = None;
        self.move_by(rows);
    }

    pub(super) fn turn_page(&mut self, pages: isize) {
        self.shift(pages * usize::from(self.size.height.saturating_sub(1).max(1)).cast_signed());
    }

    pub(super) fn shows_details(&self) -> bool {
        self.details
    }

    pub(super) fn toggle_details(&mut self) {
        self.details = !self.details;
        self.forget_rows();
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = Line<'static>> {
        let below = self.messages.iter().skip(self.top.0).flat_map(|it| it.1.iter().flatten());
        below.skip(self.top.1).take(self.size.height.into()).cloned()
    }

    /// In a word, since the length of the whole is not known.
    pub(super) fn position(&self) -> &'static str {
        let is_at_start = self.row_of_top() == 0 && self.more.is_none();
        match (is_at_start, self.row_of_top() >= self.lowest_top()) {
            _ if self.goal.is_some() => "loading…",
            (true, true) => "",
            (true, false) => "start",
            (false, true) => "end",
            (false, false) => "↕",
        }
    }

    fn forget_rows(&mut self) {
        self.messages.iter_mut().for_each(|it| it.1 = None);
        self.top.1 = 0;
    }

    fn heights(&self) -> impl Iterator<Item = usize> {
        self.messages.iter().map(|it| it.1.as_ref().map_or(0, Vec::len))
    }

    fn row_of_top(&self) -> usize {
        self.heights().take(self.top.0).sum::<usize>() + self.top.1
    }

    fn lowest_top(&self) -> usize {
        self.heights().sum::<usize>().saturating_sub(self.size.height.into())
    }

    /// It does nothing while rows are yet to be laid out.
    fn move_by(&mut self, rows: isize) {
        if self.messages.iter().any(|it| it.1.is_none()) {
            return;
        }
        let lowest = self.lowest_top();
        let mut row = self.row_of_top().min(lowest).saturating_add_signed(rows).min(lowest);
        let is_within = |height: usize| row.checked_sub(height).map(|rest| row = rest).is_none();
        let index = self.heights().position(is_within);
        self.top = index.map_or((0, 0), |index| (index, row));
    }
}

#[cfg(test)]
mod tests {
    use rekindle_protocol::methods::{ChatState, MessageKind};

    use super::*;

    const SIZE: Size = Size { width: 20, height: 4 };

    /// Each tenth is a prompt.
    fn messages(numbers: Range<usize>) -> Vec<Message> {
        let message = |number: usize| Message {
            id: number.to_string(),
            role: if number.is_multiple_of(10) { Role::User } else { Role::Assistant },
            kind: MessageKind::Text,
            text: format!("m{number}"),
            time: None,
            tool: None,
            tokens: None,
        };
        numbers.map(message).collect()
    }

    /// The second half of 200 messages.
    fn opened_at(place: Place) -> Sheet {
        let (conversation, version) = Default::default();
        let (messages, more) = (messages(100..200), Some("above".to_owned()));
        Sheet::new(
            ChatPage { state: ChatState::Ready, conversation, messages, more, version },
            place,
        )
    }

    fn seen(sheet: &mut Sheet) -> String {
        sheet.fit(SIZE, &Theme::default());
        String::from_iter(sheet.shown().map(|row| row.to_string()))
    }

    #[test]
    fn it_reads_back_until_it_has_the_message_to_open_at() {
        let mut sheet = opened_at(Place::Message("42".into()));
        seen(&mut sheet);
        assert_eq!(sheet.wanted_page().as_deref(), Some("above"));
        sheet.add_earlier(messages(0..100), None);
        assert_eq!(seen(&mut sheet), "m42m43");
        sheet.go_to(Place::PreviousPrompt);
        assert_eq!(seen(&mut sheet), "› m40m41");
        sheet.go_to_next_prompt();
        assert_eq!(seen(&mut sheet), "› m50m51");
    }

    #[test]
    fn it_opens_at_a_marked_word_deep_in_what_is_otherwise_hidden() {
        let mut sheet = opened_at(Place::Message("101".into())).with_marked(vec!["w30".into()]);
        let thought = &mut sheet.messages[1].0;
        thought.kind = MessageKind::Reasoning;
        thought.text = String::from_iter((0..60).map(|it| format!("{} w{it} ", "x".repeat(5))));
        assert!(seen(&mut sheet).contains("w30") && sheet.shows_details());
        assert_eq!(sheet.marks_in(&"日本 w30".into()).pop(), Some(5..8));
    }

    #[test]
    fn the_view_holds_still_when_the_page_above_comes() {
        let mut sheet = opened_at(Place::End);
        assert_eq!((seen(&mut sheet).as_str(), sheet.wanted_page()), ("m198m199", None));
        sheet.shift(-2 * 97);
        assert_eq!(seen(&mut sheet), "m101m102");
        assert!(sheet.wanted_page().is_some());
        sheet.add_earlier(messages(0..100), None);
        assert_eq!(seen(&mut sheet), "m101m102");
        sheet.go_to(Place::Start);
        assert_eq!((seen(&mut sheet).as_str(), sheet.position()), ("› m0m1", "start"));
    }
}
