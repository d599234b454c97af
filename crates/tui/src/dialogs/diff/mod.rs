//! The diff of a pane, a task or a turn: to read, to comment on, and to take back.

mod actions;
mod colours;
mod commands;
mod draw;
mod following;
mod reader;
mod sheet;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use rekindle_protocol::methods::DiffPane;
use rekindle_terminal::input::Key;

use self::commands::{COMMANDS, Command};
use self::following::Following;
use self::reader::Reader;
use super::{Dialog, Flow};
use crate::app::App;
use crate::view::Canvas;

/// Replies, and the menus that take its place for a while, each hold on to it.
#[derive(Clone)]
struct DiffView(Rc<RefCell<State>>);

struct State {
    reader: Reader,
    following: Following,
    /// What was last drawn that can be clicked, by its item's number.
    spots: Vec<Spot>,
}

#[derive(Clone, Copy)]
enum Spot {
    Row(usize),
    File(usize),
    Button(Command),
}

pub(crate) fn open_focused(app: &mut App) {
    if let Some(pane) = app.focus() {
        open(app, pane.to_string());
    }
}

/// `subject` is a pane or a task.
pub(crate) fn open(app: &mut App, subject: String) {
    let params =
        DiffPane { pane: subject.clone(), lines: true, preview: true, ..DiffPane::default() };
    app.ask_and_wait(params, |app, diff| {
        let (reader, following) = (Reader::new(diff), Following::new(subject));
        app.open(DiffView(Rc::new(RefCell::new(State { reader, following, spots: Vec::new() }))));
    });
}

impl Dialog for DiffView {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let state = &mut *self.0.borrow_mut();
        state.spots = draw::draw(canvas, app, state);
    }

    fn tend(&mut self, now: Instant, app: &mut App) {
        self.0.borrow_mut().reader.fit(draw::Areas::of(app).page());
        self.follow(now, app);
        self.ask_for_colours(app);
    }

    fn due(&self) -> Option<Instant> {
        self.0.borrow().following.due()
    }

    fn takes_text(&self) -> bool {
        self.0.borrow().reader.typing.is_some()
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        self.0.borrow_mut().reader.fit(draw::Areas::of(app).page());
        if self.0.borrow().reader.typing.is_some() {
            self.type_key(key, app);
            return Flow::Stay;
        }
        let name = key.to_string();
        let mut meant = COMMANDS.iter().filter(|it| it.keys.split(' ').any(|key| key == name));
        let offered = meant.find(|it| it.command.label(&self.0.borrow().reader).is_some());
        offered.map_or(Flow::Stay, |it| self.run(it.command, app))
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        let mut state = self.0.borrow_mut();
        let command = match state.spots.get(item).copied().filter(|_| state.reader.typing.is_none())
        {
            Some(Spot::Row(row)) if row == state.reader.cursor || state.reader.is_in_list(row) => {
                state.reader.go_to(row);
                Some(Command::Choose)
            }
            Some(Spot::Row(row)) => {
                state.reader.go_to(row);
                None
            }
            Some(Spot::File(file)) => {
                state.reader.go_to_file(file);
                None
            }
            Some(Spot::Button(command)) => Some(command),
            None => None,
        };
        let command = command.filter(|it| it.label(&state.reader).is_some());
        drop(state);
        command.map_or(Flow::Stay, |command| self.run(command, app))
    }

    fn wheel(&mut self, rows: isize, _: &mut App) -> Flow {
        self.0.borrow_mut().reader.scroll(rows);
        Flow::Stay
    }

    fn paste(&mut self, text: &str, _: &mut App) -> Flow {
        let reader = &mut self.0.borrow_mut().reader;
        reader.typing.iter_mut().for_each(|typing| typing.field.paste(text));
        reader.search_as_typed();
        Flow::Stay
    }

    fn click_outside(&mut self) -> Flow {
        if self.0.borrow().reader.typing.is_some() { Flow::Stay } else { Flow::Close }
    }
}
