//! A command in a terminal of its own, over the panes and over any dialog. It has all input until
//! it ends. Its keeper lives only as long as its stream, so it is no part of the layout.

use std::path::PathBuf;

use ratatui::layout::{Margin, Position, Rect};
use rekindle_config::{Action, Binding};
use rekindle_model::Exit;
use rekindle_protocol::Error;
use rekindle_protocol::methods::OpenPopup;
use rekindle_protocol::stream::{Control, Packet};
use rekindle_terminal::input::{Gesture, Input, Key, Keystroke, Mouse, relay_paste};
use rekindle_terminal::{Modes, Screen, Size, Switches};

use super::mouse::wheel_as_arrows;
use super::windows::input_packets;
use super::{App, Effect, StreamId};
use crate::view::Target;

pub(crate) struct Popup {
    pub(crate) title: String,
    pub(crate) screen: Screen,
    /// How its command has failed. The popup then stays, so that the output can be read.
    pub(crate) failure: Option<String>,
    stream: StreamId,
    /// The size that its keeper was last told.
    size: Size,
    /// The prefix as it was typed, until the next key shows whom it is for.
    prefix: Option<Keystroke>,
}

impl Popup {
    /// The box, and the terminal in it.
    pub(crate) fn areas(screen: Size) -> (Rect, Rect) {
        let above_bar = Rect::new(0, 0, screen.cols, screen.rows - 1);
        let frame = above_bar.inner(Margin::new(screen.cols / 20, screen.rows / 20));
        (frame, frame.inner(Margin::new(1, 1)))
    }

    fn size_on(screen: Size) -> Size {
        let (_, body) = Self::areas(screen);
        Size { cols: body.width, rows: body.height }.clamped()
    }

    pub(super) fn awaits_command(&self) -> bool {
        self.prefix.is_some() || self.failure.is_some()
    }

    fn fail(&mut self, how: String) {
        self.failure.get_or_insert(how);
        (self.screen.modes, self.screen.cursor.visible) = (Modes::default(), false);
    }
}

impl App {
    /// A dialog that is open stays, for when the popup has closed. `cwd` may be `HOST:/…`.
    pub(crate) fn popup(&mut self, title: String, argv: Vec<String>, cwd: PathBuf) {
        self.close_popup();
        self.last_stream += 1;
        let (stream, size) = (self.last_stream, Popup::size_on(self.here.size));
        let env = Some(self.here.environment.clone());
        self.effects.push(Effect::OpenPopup(stream, OpenPopup { argv, cwd, env, size }));
        let screen = Screen::default();
        self.popup = Some(Popup { title, screen, failure: None, stream, size, prefix: None });
        self.is_dirty = true;
    }

    pub(crate) fn close_popup(&mut self) {
        let Some(popup) = self.popup.take() else { return };
        self.effects.push(Effect::HangUp(popup.stream));
        self.is_dirty = true;
        // One key too many for the popup must not answer the question of the pane below.
        if let Some(pane) = self.focus() {
            self.keyboard.guard(pane);
        }
    }

    pub(super) fn has_popup_on(&self, stream: StreamId) -> bool {
        self.popup.as_ref().is_some_and(|popup| popup.stream == stream)
    }

    pub(crate) fn popup_refused(&mut self, stream: StreamId, error: &Error) {
        if self.has_popup_on(stream) {
            self.close_popup();
            self.fail(error);
        }
    }

    pub(super) fn popup_lost(&mut self) {
        self.popup.iter_mut().for_each(|popup| popup.fail("lost its connection".to_owned()));
        self.is_dirty = true;
    }

    pub(super) fn popup_receives(&mut self, packet: Packet) {
        let Some(popup) = &mut self.popup else { return };
        self.is_dirty = true;
        match packet {
            Packet::Frame(frame) => popup.screen.apply(frame),
            Packet::Control(Control::Exited { exit }) if has_failed(exit) => {
                popup.fail(exit.to_string())
            }
            Packet::Control(Control::Exited { .. }) => self.close_popup(),
            Packet::Control(control) => self.pass_outwards(control),
            Packet::Input(_) | Packet::Snapshot(_) => {}
        }
    }

    pub(super) fn fit_popup(&mut self) {
        let size = Popup::size_on(self.here.size);
        if let Some(popup) = self.popup.as_mut().filter(|popup| popup.size != size) {
            popup.size = size;
            let resize = Control::Resize { size, is_passive: false };
            self.effects.push(Effect::Send(popup.stream, resize.into()));
        }
    }

    pub(super) fn popup_input(&mut self, input: Input) {
        let Some(popup) = &self.popup else { return };
        let (modes, has_failed) = (popup.screen.modes, popup.failure.is_some());
        let bytes = match input {
            Input::Key(stroke) if has_failed && is_dismissal(stroke.command()) => {
                return self.close_popup();
            }
            Input::Key(stroke) => {
                self.popup_keys(stroke).iter().flat_map(|it| it.encode(modes)).collect()
            }
            Input::Paste(bytes) => relay_paste(&bytes, modes),
            Input::Mouse(mouse) => self.popup_mouse(mouse, modes),
            Input::Focus(_) | Input::Reply(_) => return,
        };
        if let Some(popup) = &self.popup {
            self.effects.extend(input_packets(&bytes).map(|it| Effect::Send(popup.stream, it)));
        }
    }

    /// Returns the keys that are for the program. After the prefix, only those that close the popup
    /// or detach are ours, since a program that hangs needs a way out.
    fn popup_keys(&mut self, stroke: Keystroke) -> Vec<Keystroke> {
        let is_second = self.popup.as_ref().is_some_and(|popup| popup.prefix.is_some());
        let how = if is_second { Binding::AfterPrefix } else { Binding::Chord };
        let (is_prefix, action) = (self.is_prefix(&stroke), self.action_of(how, &stroke));
        let (Some(popup), Some(_)) = (&mut self.popup, stroke.key) else { return vec![stroke] };
        self.is_dirty |= is_prefix || is_second;
        match (popup.prefix.take(), action) {
            (Some(prefix), _) if is_prefix => return vec![prefix],
            (None, _) if is_prefix => popup.prefix = Some(stroke),
            (_, Some(Action::ClosePane)) => self.close_popup(),
            (_, Some(Action::Detach)) => self.act(Action::Detach),
            (prefix, _) => return prefix.into_iter().chain([stroke]).collect(),
        }
        Vec::new()
    }

    fn popup_mouse(&mut self, mouse: Mouse, modes: Modes) -> Vec<u8> {
        let (at, (_, body)) = (Position::new(mouse.col, mouse.row), Popup::areas(self.here.size));
        match (mouse.gesture(), self.target_at(at)) {
            (Gesture::Press(_), Some(Target::Button(press))) => {
                press(self);
                Vec::new()
            }
            (Gesture::Press(_), _) if !body.contains(at) => Vec::new(),
            _ if modes.switches.intersects(Switches::MOUSE) => {
                let within =
                    |at: u16, start, end: u16| at.min(end.saturating_sub(1)).saturating_sub(start);
                let (col, row) =
                    (within(at.x, body.x, body.right()), within(at.y, body.y, body.bottom()));
                mouse.at(col, row).encode(modes)
            }
            (Gesture::Wheel(step), _) if modes.switches.contains(Switches::ALTERNATE_SCREEN) => {
                wheel_as_arrows(step.into(), modes).into_bytes()
            }
            _ => Vec::new(),
        }
    }
}

/// Ctrl-C is how many programs are left, and so is no failure.
fn has_failed(exit: Exit) -> bool {
    let interrupted = Exit::Signal(rustix::process::Signal::INT.as_raw());
    exit != Exit::SUCCESS && exit.shell_status() != interrupted.shell_status()
}

fn is_dismissal(key: Option<Key>) -> bool {
    key.is_some_and(|key| matches!(key.to_string().as_str(), "Enter" | "Esc" | "q" | "C-c"))
}
