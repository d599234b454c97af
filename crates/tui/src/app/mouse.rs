//! What a click, a drag or the wheel does, by what is under it.

use std::time::{Duration, Instant};

use ratatui::layout::Position;
use rekindle_model::{Direction, PaneId};
use rekindle_terminal::input::{Button, Gesture, Key, Mouse};
use rekindle_terminal::{Modes, Switches};

use super::{App, Chord};
use crate::dialogs::{Flow, menus};
use crate::geometry::Divider;
use crate::scroll::Unit;
use crate::view::Target;

const ROWS_PER_STEP: isize = 3;
const DOUBLE_CLICK: Duration = Duration::from_millis(400);
/// A selection that is held past its pane's edge scrolls at this pace.
const EDGE_STEP: Duration = Duration::from_millis(40);

enum Drag {
    Divider(Divider),
    SidebarEdge,
    /// The button is down in a pane, and has not moved yet.
    Pressed(PaneId, Position),
    /// With when to scroll next, while it is past the edge.
    Selection(PaneId, Position, Option<Instant>),
    Program(PaneId),
}

#[derive(Default)]
pub(crate) struct Pointer {
    drag: Option<Drag>,
    /// Where, when, and how many in a row.
    clicks: Option<(Position, Instant, u8)>,
}

impl Pointer {
    pub(super) fn due(&self) -> Option<Instant> {
        if let Some(Drag::Selection(_, _, due)) = self.drag { due } else { None }
    }

    fn count_click(&mut self, at: Position) -> u8 {
        let earlier = self.clicks.filter(|it| it.0 == at && it.1.elapsed() < DOUBLE_CLICK);
        self.clicks.insert((at, Instant::now(), earlier.map_or(1, |it| it.2 % 3 + 1))).2
    }
}

impl App {
    pub(super) fn mouse(&mut self, mouse: Mouse) {
        let at = Position::new(mouse.col, mouse.row);
        let target = self.target_at(at);
        match (mouse.gesture(), self.pointer.drag.take(), target) {
            (Gesture::Drag, Some(drag), _) => self.drag(drag, mouse, at),
            (Gesture::Wheel(step), Some(Drag::Pressed(pane, from)), _) => {
                self.select_from(pane, from, Unit::Cell);
                self.wheel(pane, isize::from(step) * ROWS_PER_STEP);
                self.stretch(pane, at);
            }
            (Gesture::Wheel(step), Some(Drag::Selection(pane, ..)), _) => {
                self.wheel(pane, isize::from(step) * ROWS_PER_STEP);
                self.stretch(pane, at);
            }
            (Gesture::Wheel(_) | Gesture::Other, drag @ Some(_), _) => self.pointer.drag = drag,
            // A release, unless that was missed or another button has joined in.
            (_, Some(drag), _) => self.drop(drag, mouse),
            (gesture, _, target) if self.dialog.is_some() => self.in_dialog_at(gesture, target),
            (_, _, Some(Target::Pane(pane))) => self.in_pane(pane, mouse, at),
            (Gesture::Press(button), _, Some(target)) => self.press(button, target, at),
            (Gesture::Wheel(step), ..) if self.areas().sidebar.contains(at) => {
                let top = self.sidebar.top.unwrap_or(self.sidebar.shown.top);
                self.sidebar.top =
                    Some(top.saturating_add_signed(isize::from(step) * ROWS_PER_STEP));
                self.is_dirty = true;
            }
            _ => {}
        }
    }

    pub(super) fn target_at(&self, at: Position) -> Option<Target> {
        self.targets.iter().rfind(|(area, _)| area.contains(at)).map(|it| it.1.clone())
    }

    fn in_dialog_at(&mut self, gesture: Gesture, target: Option<Target>) {
        self.in_dialog(|dialog, app| match (gesture, target) {
            (Gesture::Press(Button::Left), Some(Target::Item(item))) => dialog.click(item, app),
            (Gesture::Hover | Gesture::Drag, Some(Target::Item(item))) => dialog.hover(item),
            (Gesture::Wheel(step), _) => dialog.wheel(isize::from(step) * ROWS_PER_STEP, app),
            (Gesture::Press(_), Some(Target::Item(_) | Target::Dialog)) => Flow::Stay,
            (Gesture::Press(_), _) => dialog.click_outside(),
            _ => Flow::Stay,
        });
    }

    fn press(&mut self, button: Button, target: Target, at: Position) {
        (self.keyboard.chord, self.is_dirty) = (Chord::None, true);
        match (button, target) {
            (Button::Left, Target::Button(callback)) => callback(self),
            (Button::Left, Target::SidebarEdge) => self.pointer.drag = Some(Drag::SidebarEdge),
            (Button::Left, Target::Divider(divider)) => {
                self.pointer.drag = Some(Drag::Divider(divider))
            }
            (Button::Left, Target::Rule(pane)) => {
                self.go_to(pane);
                let mut dividers = self.tiling().dividers.into_iter();
                let divider =
                    dividers.find(|it| it.direction == Direction::Down && it.line.contains(at));
                self.pointer.drag = divider.map(Drag::Divider);
            }
            (Button::Left, Target::Entry(_, pane)) => self.go_to(pane),
            (Button::Right, Target::Rule(pane)) => menus::open(self, menus::Of::Pane, pane, at),
            (Button::Right, Target::Entry(kind, pane)) => menus::open(self, kind, pane, at),
            _ => {}
        }
    }

    /// A program that has asked for the mouse gets it, unless Shift is held, or Control over a link.
    fn in_pane(&mut self, pane: PaneId, mouse: Mouse, at: Position) {
        let switches = self.modes_of(pane).switches;
        let is_scrolled = self.scrolls.contains_key(&pane);
        let is_theirs = switches.intersects(Switches::MOUSE) && !mouse.has_shift() && !is_scrolled;
        let was_focused = self.focus() == Some(pane);
        match mouse.gesture() {
            Gesture::Press(Button::Left)
                if mouse.has_control()
                    && let Some(tile) = self.tiling().tile(pane)
                    && let Some(link) = self.link_at(&tile, tile.cell_at(at.x, at.y))
                    && (link.is_evident() || !is_theirs) =>
            {
                self.open_link(pane, link)
            }
            // The click that picks a pane must not also press something in it, such as "Allow".
            Gesture::Press(Button::Left) if is_theirs && !was_focused => self.go_to(pane),
            Gesture::Press(Button::Left) if is_theirs && self.is_for_wrapped_word(pane, at) => {
                self.select_whole(pane, at, Unit::Word)
            }
            Gesture::Press(_) if is_theirs => {
                self.go_to(pane);
                self.pointer.drag = Some(Drag::Program(pane));
                self.pass_on(pane, mouse);
            }
            Gesture::Wheel(_) | Gesture::Hover | Gesture::Other if is_theirs => {
                self.pass_on(pane, mouse)
            }
            Gesture::Wheel(step)
                if switches.contains(Switches::ALTERNATE_SCREEN) && !is_scrolled =>
            {
                self.type_in(pane, wheel_as_arrows(step.into(), self.modes_of(pane)).as_bytes());
            }
            Gesture::Wheel(step) => self.wheel(pane, isize::from(step) * ROWS_PER_STEP),
            Gesture::Press(Button::Left) => {
                self.go_to(pane);
                match self.pointer.count_click(at) {
                    1 => self.pointer.drag = Some(Drag::Pressed(pane, at)),
                    2 => self.select_whole(pane, at, Unit::Word),
                    _ => self.select_whole(pane, at, Unit::Line),
                }
            }
            Gesture::Press(Button::Middle) => {
                self.go_to(pane);
                self.paste_copied();
            }
            Gesture::Press(Button::Right) if self.only.is_none() => {
                menus::open(self, menus::Of::Pane, pane, at)
            }
            _ => {}
        }
    }

    fn select_whole(&mut self, pane: PaneId, at: Position, unit: Unit) {
        self.select_from(pane, at, unit);
        self.pointer.drag = Some(Drag::Selection(pane, at, None));
    }

    /// Counts a click. An agent that takes the mouse would select only one row of a word.
    fn is_for_wrapped_word(&mut self, pane: PaneId, at: Position) -> bool {
        let has_agent = self.world.panes.get(&pane).is_some_and(|it| it.agent.is_some());
        let is_wrapped = |app: &Self| {
            let tile = app.tiling().tile(pane);
            tile.is_some_and(|tile| app.is_word_wrapped(&tile, tile.cell_at(at.x, at.y)))
        };
        self.pointer.count_click(at) == 2 && has_agent && is_wrapped(self)
    }

    fn drag(&mut self, drag: Drag, mouse: Mouse, at: Position) {
        self.is_dirty |= !matches!(drag, Drag::Program(_));
        match &drag {
            Drag::Program(pane) => self.pass_on(*pane, mouse),
            Drag::SidebarEdge => self.sidebar.width = Some(at.x + 1),
            Drag::Divider(divider) => self.move_divider(
                divider,
                if divider.direction == Direction::Right { at.x } else { at.y },
            ),
            &Drag::Pressed(pane, from) => {
                self.select_from(pane, from, Unit::Cell);
                return self.stretch(pane, at);
            }
            &Drag::Selection(pane, ..) => return self.stretch(pane, at),
        }
        self.pointer.drag = Some(drag);
    }

    pub(super) fn keep_dragging(&mut self, now: Instant) {
        if let Some(Drag::Selection(pane, at, Some(due))) = self.pointer.drag
            && due <= now
        {
            self.stretch(pane, at);
        }
    }

    fn stretch(&mut self, pane: PaneId, at: Position) {
        let is_past_edge = self.select_to(pane, at);
        self.pointer.drag =
            Some(Drag::Selection(pane, at, is_past_edge.then(|| Instant::now() + EDGE_STEP)));
    }

    fn drop(&mut self, drag: Drag, mouse: Mouse) {
        match drag {
            Drag::Program(pane) => self.pass_on(pane, mouse),
            Drag::Selection(pane, ..) => self.finish_selecting(pane),
            Drag::Divider(_) => self.save_tree(),
            Drag::SidebarEdge | Drag::Pressed(..) => {}
        }
    }

    fn pass_on(&mut self, pane: PaneId, mouse: Mouse) {
        let Some(tile) = self.tiling().tile(pane) else { return };
        let hidden = self.windows.get(&pane).map_or(0, |it| it.hidden_rows(tile.body.height));
        let (col, row) = tile.cell_at(mouse.col, mouse.row);
        self.type_in(pane, &mouse.at(col, row + hidden).encode(self.modes_of(pane)));
    }
}

/// What a full-screen program gets for the wheel, unless it has asked for the mouse.
pub(super) fn wheel_as_arrows(step: isize, modes: Modes) -> String {
    let arrow = if step < 0 { "Up" } else { "Down" }.parse::<Key>();
    arrow.map(|key| key.encode(modes)).unwrap_or_default().repeat(ROWS_PER_STEP.unsigned_abs())
}
