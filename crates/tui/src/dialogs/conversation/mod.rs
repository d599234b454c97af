//! A conversation, to read without starting its agent.

mod rows;
mod sheet;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use ratatui::layout::Rect;
use ratatui::text::Span;
use rekindle_protocol::Error;
use rekindle_protocol::methods::{
    ChatPage, ChatQuery, ChatState, ConversationView, Hit, ReadConversation,
};
use rekindle_terminal::input::Key;

use self::sheet::{Place, Sheet};
use super::{Dialog, Flow, is_cancel};
use crate::app::App;
use crate::view::{Canvas, Target, home_as_tilde};

const PAGE: u16 = 100;

type Reply = RefCell<Option<Result<ChatPage, Error>>>;

struct Reader {
    about: ConversationView,
    state: ChatState,
    sheet: Sheet,
    /// Where the reply with the page above is left, while that is asked for.
    awaited: Option<Rc<Reply>>,
    /// The list that it was opened from, and returns to.
    list: Option<Box<dyn Dialog>>,
}

/// It opens at the message of that hit, or else at its end.
pub(crate) fn open(app: &mut App, about: ConversationView, at: Option<Hit>) {
    app.ask_and_wait(request(app, &about, None), move |app, page| {
        let (state, list) = (page.state, app.dialog.take());
        let marked = at.iter().flat_map(Hit::pieces).filter(|it| it.1).map(|it| it.0).collect();
        let sheet = Sheet::new(page, at.map_or(Place::End, |it| Place::Message(it.message)));
        let sheet = sheet.with_marked(marked);
        app.open(Reader { about, state, sheet, awaited: None, list });
        app.is_dirty = true;
    });
}

/// Turns to its pane, if it is in one.
pub(crate) fn go_on_with(app: &mut App, about: &ConversationView) {
    match about.pane.filter(|pane| app.world.panes.contains_key(pane)) {
        Some(pane) => app.go_to(pane),
        None => app.reopen(about.id.clone()),
    }
}

pub(crate) fn name(about: &ConversationView) -> &str {
    about.title.as_ref().or(about.prompt.as_ref()).unwrap_or(&about.agent)
}

pub(crate) fn whereabouts(app: &App, about: &ConversationView) -> String {
    match &about.reopens_in {
        Some(checkout) => format!("removed task, reopens in {}", home_as_tilde(app, checkout)),
        None => home_as_tilde(app, about.directory.as_deref().unwrap_or_default()),
    }
}

fn request(app: &App, about: &ConversationView, before: Option<String>) -> ReadConversation {
    ReadConversation {
        conversation: about.id.clone(),
        query: ChatQuery { count: Some(PAGE), before, ..ChatQuery::default() },
        env: Some(app.here.environment.clone()),
    }
}

impl Reader {
    fn buttons(&self) -> Vec<(&'static str, &'static str)> {
        let go_on = match self.about.pane {
            Some(_) => Some(("r", "go to its pane")),
            None => (self.state != ChatState::Missing).then_some(("r", "reopen")),
        };
        let details = if self.sheet.shows_details() { "less" } else { "details" };
        let reading = [("t", details), ("p", "previous prompt"), ("n", "next")];
        let reading = reading.into_iter().filter(|_| self.state == ChatState::Ready);
        go_on.into_iter().chain([("q", "back")]).chain(reading).collect()
    }

    fn absence(&self) -> Option<&'static str> {
        match self.state {
            ChatState::Ready => None,
            ChatState::Empty | ChatState::Unknown => Some("Nothing has been said yet."),
            ChatState::Missing => Some("The transcript is missing, and there is no copy."),
            ChatState::Unsupported => Some("This agent keeps no chat that can be read."),
        }
    }

    fn press(&mut self, name: &str, app: &mut App) -> Flow {
        match name {
            "r" if self.buttons().iter().any(|(key, _)| *key == name) => {
                go_on_with(app, &self.about);
                return Flow::Close;
            }
            "t" => self.sheet.toggle_details(),
            "n" => self.sheet.go_to_next_prompt(),
            "p" => self.sheet.go_to(Place::PreviousPrompt),
            "g" | "Home" => self.sheet.go_to(Place::Start),
            "G" | "End" => self.sheet.go_to(Place::End),
            "j" | "Down" | "Enter" => self.sheet.shift(1),
            "k" | "Up" => self.sheet.shift(-1),
            "Space" | "PageDown" | "C-f" | "C-d" => self.sheet.turn_page(1),
            "b" | "PageUp" | "C-u" => self.sheet.turn_page(-1),
            name if is_cancel(name) || name == "q" => {
                app.dialog = self.list.take();
                return Flow::Close;
            }
            _ => {}
        }
        Flow::Stay
    }
}

impl Dialog for Reader {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let (theme, area) = (canvas.theme, Rect { height: app.areas().bar.y, ..canvas.area() });
        let room = canvas.panel(area, name(&self.about), theme.accent);
        let mut rows = room.rows();
        let (Some(head), Some(mut foot)) = (rows.next(), rows.next_back()) else { return };
        let heading = format!("{} · {}", self.about.agent, whereabouts(app, &self.about));
        canvas.write(head, Span::styled(heading, theme.muted));
        let body = Rect { y: head.bottom(), height: room.height - 2, ..room };
        self.sheet.fit(body.as_size(), &theme);
        let absence = self.absence().map(|words| Span::styled(words, theme.muted).into());
        for (line, row) in absence.into_iter().chain(self.sheet.shown()).zip(rows) {
            let marks = self.sheet.marks_in(&line);
            canvas.write(row, line);
            for columns in marks {
                let place =
                    Rect { x: row.x + columns.start, width: columns.end - columns.start, ..row };
                canvas.shade(place.intersection(row), theme.blocked.reversed());
            }
        }
        canvas.right(&mut foot, Span::styled(self.sheet.position(), theme.muted));
        for (index, (key, words)) in self.buttons().into_iter().enumerate() {
            let place = canvas.button(&mut foot, key, words);
            canvas.target(place, Target::Item(index));
        }
    }

    fn tend(&mut self, _: Instant, app: &mut App) {
        if let Some(reply) = self.awaited.as_ref().and_then(|it| it.take()) {
            (self.awaited, app.is_dirty) = (None, true);
            match reply {
                Ok(page) => self.sheet.add_earlier(page.messages, page.more),
                Err(error) => {
                    self.sheet.add_earlier(Vec::new(), None);
                    app.fail(&error);
                }
            }
        }
        if let Some(before) = self.sheet.wanted_page().filter(|_| self.awaited.is_none()) {
            let awaited = self.awaited.insert(Rc::default()).clone();
            app.attempt(request(app, &self.about, Some(before)), move |_, reply| {
                awaited.replace(Some(reply));
            });
        }
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        self.press(&key.to_string(), app)
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        self.buttons().get(item).map_or(Flow::Stay, |(key, _)| self.press(key, app))
    }

    fn wheel(&mut self, rows: isize, _: &mut App) -> Flow {
        self.sheet.shift(rows);
        Flow::Stay
    }
}
