//! What takes the keyboard for a while. `Picker`, `Menu` and `Form` are the kinds; the other
//! modules say what is in them.

pub(crate) mod continuing;
mod conversation;
pub(crate) mod diff;
pub(crate) mod directories;
pub(crate) mod drafts;
mod field;
pub(crate) mod finish;
mod form;
pub(crate) mod inbox;
pub(crate) mod layout;
mod menu;
pub(crate) mod menus;
pub(crate) mod new_agent;
pub(crate) mod palette;
mod picker;
pub(crate) mod preview;
pub(crate) mod prompts;
pub(crate) mod search;
pub(crate) mod usage;

use std::time::Instant;

use rekindle_terminal::input::Key;

pub(crate) use self::field::Field;
pub(crate) use self::menu::Menu;
use crate::app::App;
use crate::view::Canvas;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Stay,
    Close,
}

/// An `item` is the number that it gave to a [`Target::Item`](crate::view::Target::Item).
pub(crate) trait Dialog {
    fn draw(&mut self, canvas: &mut Canvas, app: &App);
    fn key(&mut self, key: Key, app: &mut App) -> Flow;
    fn click(&mut self, item: usize, app: &mut App) -> Flow;

    /// Whether a letter is now typed into it. Otherwise it is a command, and is given as the Latin
    /// letter in its place.
    fn takes_text(&self) -> bool {
        false
    }

    /// Brings it in line with what has happened, and with the time, before it is drawn.
    fn tend(&mut self, _now: Instant, _app: &mut App) {}

    /// When [`Self::tend`] next has something to do.
    fn due(&self) -> Option<Instant> {
        None
    }

    fn hover(&mut self, _item: usize) -> Flow {
        Flow::Stay
    }

    fn wheel(&mut self, _rows: isize, _app: &mut App) -> Flow {
        Flow::Stay
    }

    fn paste(&mut self, _text: &str, _app: &mut App) -> Flow {
        Flow::Stay
    }

    fn click_outside(&mut self) -> Flow {
        Flow::Close
    }
}

fn is_cancel(name: &str) -> bool {
    matches!(name, "Esc" | "C-c" | "C-g")
}

/// How far a key moves in a list.
fn step_of(name: &str) -> Option<isize> {
    match name {
        "Up" | "C-p" | "S-Tab" => Some(-1),
        "Down" | "C-n" | "Tab" => Some(1),
        "PageUp" => Some(-10),
        "PageDown" => Some(10),
        _ => None,
    }
}
