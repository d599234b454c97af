//! The panes that are shown. Each has a stream of its own, straight from its keeper.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rekindle_model::{NotificationId, PaneId};
use rekindle_protocol::methods::ReadHistory;
use rekindle_protocol::stream::{Control, Packet};
use rekindle_protocol::view::{Notification, Process};
use rekindle_terminal::input::{Input, relay_paste};
use rekindle_terminal::{Modes, Palette, Screen, Size, Switches};

use super::{App, Effect, Link};
use crate::geometry::Tile;

/// Long enough for a keeper's first frame, and too short to be seen.
const FIRST_FRAME: Duration = Duration::from_millis(60);
/// Input goes in pieces, so that a keeper can stop taking it.
const LONGEST_INPUT: usize = 16 << 10;

const MOST_EARLY: usize = 4096;

pub(crate) type StreamId = u64;

pub(crate) struct Window {
    pub(crate) screen: Screen,
    stream: Option<StreamId>,
    /// The keeper and the state that it last tried to show.
    tried: Option<(Option<i32>, Process)>,
    last_sent: LastSent,
    /// Until when it is worth waiting for its first screen.
    awaited: Option<Instant>,
    typed: Option<Instant>,
    /// What was typed before the first frame, which says how to encode it.
    early: Option<Vec<Input>>,
    has_ended: bool,
}

/// What this stream has been told.
#[derive(Default)]
struct LastSent {
    size: Option<Size>,
    palette: Palette,
    focus: Option<bool>,
    /// The program, as against its keeper.
    program_focus: Option<bool>,
}

impl Window {
    fn new() -> Self {
        Self {
            screen: Screen::default(),
            stream: None,
            tried: None,
            last_sent: LastSent::default(),
            awaited: Some(Instant::now() + FIRST_FRAME),
            typed: None,
            early: None,
            has_ended: false,
        }
    }

    pub(super) fn try_again(&mut self) {
        self.tried = None;
    }

    pub(super) fn is_over(&self) -> bool {
        self.stream.is_none() || self.has_ended
    }

    pub(super) fn was_just_typed_in(&self) -> bool {
        self.typed.is_some_and(|time| time.elapsed() < Duration::from_secs(10))
    }

    /// The rows above the window, where another client has made the pane taller than it.
    pub(crate) fn hidden_rows(&self, height: u16) -> u16 {
        self.screen.cursor.row.saturating_add(1).saturating_sub(height)
    }

    /// The size that another client has given the pane.
    pub(crate) fn foreign_size(&self) -> Option<Size> {
        let is_settled =
            self.stream.is_some() && self.awaited.is_none() && !self.screen.lines.is_empty();
        Some(self.screen.size).filter(|&size| is_settled && Some(size) != self.last_sent.size)
    }

    fn send(&self, packet: impl Into<Packet>, effects: &mut Vec<Effect>) {
        effects.extend(self.stream.map(|stream| Effect::Send(stream, packet.into())));
    }

    fn tell_focus(&mut self, has_focus: bool, effects: &mut Vec<Effect>) {
        if self.last_sent.focus.replace(has_focus) != Some(has_focus) {
            self.send(Control::Focus { has_focus }, effects);
        }
        let is_news = !self.screen.lines.is_empty()
            && self.last_sent.program_focus.replace(has_focus) != Some(has_focus);
        if is_news && self.screen.modes.switches.contains(Switches::FOCUS) {
            self.send(Packet::Input(if has_focus { "\x1b[I" } else { "\x1b[O" }.into()), effects);
        }
    }
}

impl App {
    pub(crate) fn modes_of(&self, pane: PaneId) -> Modes {
        self.windows.get(&pane).map(|window| window.screen.modes).unwrap_or_default()
    }

    /// Until when to put off drawing, so that no pane shows blank or cut for a moment.
    pub(crate) fn awaited(&self) -> Option<Instant> {
        self.windows.values().filter_map(|window| window.awaited).max()
    }

    pub(super) fn stop_awaiting(&mut self, now: Instant) {
        self.windows.values_mut().for_each(|window| _ = window.awaited.take_if(|due| *due <= now));
    }

    /// A key or a paste.
    pub(super) fn give(&mut self, pane: PaneId, input: Input) {
        let Some(window) = self.windows.get_mut(&pane) else { return };
        match (&mut window.early, input) {
            _ if window.stream.is_none() => {
                window.try_again();
                self.say("This pane is not taking input");
                self.is_dirty = true;
            }
            (Some(early), input) => early.extend((early.len() < MOST_EARLY).then_some(input)),
            (None, Input::Key(stroke)) => self.type_in(pane, &stroke.encode(self.modes_of(pane))),
            (None, Input::Paste(bytes)) => {
                self.type_in(pane, &relay_paste(&bytes, self.modes_of(pane)))
            }
            (None, _) => {}
        }
    }

    pub(super) fn type_in(&mut self, pane: PaneId, bytes: &[u8]) {
        let Some(window) = self.windows.get_mut(&pane) else { return };
        window.typed = Some(Instant::now());
        input_packets(bytes).for_each(|packet| window.send(packet, &mut self.effects));
    }

    /// Someone is at this client, so it decides the size of what it shows.
    pub(super) fn claim_sizes(&mut self, is_taking_over: bool) {
        for window in self.windows.values() {
            if let Some(size) =
                window.last_sent.size.filter(|&it| is_taking_over || it != window.screen.size)
            {
                window.send(Control::Resize { size, is_passive: false }, &mut self.effects);
            }
        }
    }

    /// Opens a window for each pane that is shown, closes the others, and keeps each told.
    pub(super) fn tend_windows(&mut self) {
        let tiles = if self.farewell.is_some() { Vec::new() } else { self.tiling().tiles };
        // With no server, a stream that was closed could not be had again.
        let can_close = self.link == Link::Up || self.farewell.is_some();
        self.windows.retain(|pane, window| {
            if tiles.iter().any(|tile| tile.pane == *pane) {
                return true;
            }
            window.tell_focus(false, &mut self.effects);
            let stays = !can_close || window.early.as_ref().is_some_and(|early| !early.is_empty());
            self.effects.extend(window.stream.filter(|_| !stays).map(Effect::Detach));
            stays
        });
        for tile in tiles {
            self.connect(tile.pane);
            self.keep_told(tile);
        }
    }

    fn connect(&mut self, pane: PaneId) {
        let window = self.windows.entry(pane).or_insert_with(Window::new);
        let Some(view) = self.world.panes.get(&pane) else { return };
        let state = (view.keeper_pid, view.process);
        if window.stream.is_some()
            || self.link != Link::Up
            || window.tried.replace(state) == Some(state)
        {
            return;
        }
        // The server hands over a pane that is on its way back as soon as it is there.
        if view.keeper_pid.is_some() || view.process == Process::Restoring {
            self.last_stream += 1;
            window.stream = Some(self.last_stream);
            window.last_sent = LastSent::default();
            window.early = Some(Vec::new());
            window.has_ended = false;
            self.effects.push(Effect::Attach(self.last_stream, pane));
        }
        if view.keeper_pid.is_none() && window.screen.lines.is_empty() {
            self.fetch(
                ReadHistory { pane: pane.to_string(), before: None, count: 0 },
                move |app, page| {
                    if let Some(window) =
                        app.windows.get_mut(&pane).filter(|it| it.screen.lines.is_empty())
                    {
                        (window.screen, window.awaited) =
                            (Screen { modes: Modes::default(), ..page.screen }, None);
                    }
                },
            );
        }
    }

    fn keep_told(&mut self, tile: Tile) {
        let has_focus = self.is_looking() && self.focus() == Some(tile.pane);
        let is_passive = !self.keyboard.is_in_use();
        let Some(window) = self.windows.get_mut(&tile.pane).filter(|it| it.stream.is_some()) else {
            return;
        };
        let size = tile.size();
        if window.last_sent.size.replace(size) != Some(size) {
            window.awaited = Some(Instant::now() + FIRST_FRAME)
                .filter(|_| window.screen.size != size || window.screen.lines.is_empty());
            window.send(Control::Resize { size, is_passive }, &mut self.effects);
        }
        if window.last_sent.palette != self.here.palette {
            window.last_sent.palette = self.here.palette.clone();
            window.send(Control::Palette { palette: self.here.palette.clone() }, &mut self.effects);
        }
        window.tell_focus(has_focus, &mut self.effects);
    }

    pub(crate) fn stream_opened(&mut self, stream: StreamId, keeper: Option<i32>) {
        if let Some(window) = window_of(self, stream) {
            window.tried = Some((keeper, Process::Live));
        }
    }

    pub(crate) fn stream_closed(&mut self, stream: StreamId) {
        if self.has_popup_on(stream) {
            return self.popup_lost();
        }
        if let Some(window) = window_of(self, stream) {
            (window.stream, window.awaited, window.early) = (None, None, None);
            window.screen.modes = Modes::default();
        }
        self.leave_if_over();
    }

    pub(crate) fn receive(&mut self, stream: StreamId, packet: Packet) {
        if self.has_popup_on(stream) {
            return self.popup_receives(packet);
        }
        let own = self.windows.iter_mut().find(|(_, window)| window.stream == Some(stream));
        let Some((&pane, window)) = own else { return };
        match packet {
            Packet::Frame(frame) => {
                let is_framed_anew =
                    (frame.size, &frame.title) != (window.screen.size, &window.screen.title);
                window.screen.apply(frame);
                // A frame from before our size has arrived would be redrawn at once.
                window.awaited.take_if(|_| Some(window.screen.size) == window.last_sent.size);
                self.is_dirty |= is_framed_anew;
                for input in window.early.take().unwrap_or_default() {
                    self.give(pane, input);
                }
            }
            Packet::Control(Control::Ended) => {
                window.has_ended = true;
                self.leave_if_over();
            }
            Packet::Control(Control::Notify { id, title, body }) => {
                self.announce(NotificationId { host: pane.host, ..id }, title, body)
            }
            Packet::Control(control) => self.pass_outwards(control),
            Packet::Input(_) | Packet::Snapshot(_) => {}
        }
    }

    /// Gives the outer terminal what a program has meant for it.
    pub(super) fn pass_outwards(&mut self, control: Control) {
        match control {
            Control::Bell => self.effects.push(Effect::Write("\x07".to_owned())),
            Control::Copy { data } => {
                if let Ok(text) = BASE64_STANDARD.decode(data) {
                    self.copy(String::from_utf8_lossy(&text).into_owned());
                    self.is_dirty = true;
                }
            }
            _ => {}
        }
    }

    /// Each keeper that is shown passes it on.
    pub(super) fn announce(&mut self, id: NotificationId, title: String, body: String) {
        if !self.announced.contains(&id) {
            self.announced.insert(0, id);
            self.announced.truncate(32);
            self.effects.push(Effect::Announce { id: id.to_string(), title, body });
        }
    }

    /// `inbox` is about to replace the one that is known.
    pub(super) fn withdraw_read(&mut self, inbox: &[Notification]) {
        let is_read = |id: &NotificationId| inbox.iter().all(|it| it.id != *id || it.read);
        let announced =
            self.world.unread.iter().map(|it| it.id).filter(|id| self.announced.contains(id));
        self.effects.extend(announced.filter(is_read).map(|id| Effect::Withdraw(id.to_string())));
    }
}

pub(super) fn input_packets(bytes: &[u8]) -> impl Iterator<Item = Packet> {
    bytes.chunks(LONGEST_INPUT).map(|piece| Packet::Input(piece.to_vec()))
}

fn window_of(app: &mut App, stream: StreamId) -> Option<&mut Window> {
    app.windows.values_mut().find(|window| window.stream == Some(stream))
}
