//! What a keeper does for its peers.

use std::time::{Duration, Instant};

use rekindle_agents::Route;
use rekindle_agents::escaped::to_os;
use rekindle_agents::request::Step;
use rekindle_model::{Pane, Record};
use rekindle_protocol::LONGEST_REQUEST;
use rekindle_protocol::stream::{Audience, Control, KEEPER_VERSION, Packet, Refusal, Typing};
use rekindle_terminal::Modes;
use rekindle_terminal::input::{self, Key};

use super::peer::Peer;
use super::{INPUT_BACKLOG, Keeper, MOST_HELD, MOST_PEERS};

const KITTY_ENTER: &[u8] = b"\x1b[13u";

impl Keeper {
    pub(super) fn admit(&mut self, peer: Peer) {
        if self.peers.len() < MOST_PEERS {
            self.peers.push(peer);
        }
    }

    pub(super) fn serve_peer(&mut self, index: usize) {
        for packet in self.peers[index].receive() {
            match packet {
                Packet::Input(bytes) => {
                    self.type_bytes(&bytes);
                    self.note_activity(index);
                }
                Packet::Control(control) => {
                    if let Some(reply) = self.handle_control(index, control) {
                        self.peers[index].send(&reply.into());
                    }
                }
                Packet::Frame(_) | Packet::Snapshot(_) => {}
            }
        }
    }

    fn handle_control(&mut self, index: usize, control: Control) -> Option<Control> {
        match control {
            Control::Hello { .. } => return Some(Control::Hello { version: KEEPER_VERSION }),
            Control::Type { input, unless_blocked } => {
                return Some(
                    self.type_input(&input, unless_blocked)
                        .map_or_else(refused, |()| Control::Typed),
                );
            }
            Control::Answer { decision, choice } => {
                let step = Step::Choose(choice);
                return self
                    .handle_control(index, Control::Step { decision, question: None, step });
            }
            Control::Step { decision, question, step } => {
                let taken = self.answer(decision, question.as_deref(), &step);
                return Some(taken.map_or_else(refused, |()| Control::Typed));
            }
            Control::Sleep { quiet_ms, is_dry_run } => {
                let why_awake = self.fall_asleep(Duration::from_millis(quiet_ms), is_dry_run).err();
                return Some(Control::Slept { why_awake });
            }
            Control::AwaitLook => {
                self.awaits_look = self.audience().viewers > 0;
                return Some(Control::Audience(self.audience()));
            }
            notification @ Control::Notify { .. } => {
                let viewers = self.tell_viewers(notification);
                return Some(Control::Audience(Audience { viewers, ..self.audience() }));
            }
            Control::Focus { has_focus } => {
                self.peers[index].last_active = has_focus.then(Instant::now);
                self.note_activity(index);
            }
            Control::Watch => self.peers[index].watch(),
            Control::Capture => self.peers[index].wants_snapshot = true,
            Control::Resize { size, is_passive } => {
                let earlier = self.peers[index].room.and_then(|(claimed, _)| claimed);
                let claimed = if is_passive { earlier } else { Some(Instant::now()) };
                self.peers[index].room = Some((claimed, size.clamped()));
                self.fit();
            }
            Control::Borrow { size } => {
                self.peers[index].is_borrowing = true;
                return self.handle_control(index, Control::Resize { size, is_passive: false });
            }
            Control::Palette { palette } => {
                self.terminal.set_palette(palette);
                self.pass_replies();
            }
            Control::KeepHistory { lines } => self.terminal.scrollback().keep(lines),
            Control::Adopt => {
                let stream = self.peers[index].passed.take()?;
                self.admit(Peer::viewer(stream.into()));
            }
            _ => return Some(refused(Refusal::Unsupported)),
        }
        None
    }

    /// A person is at this viewer, and so has seen whatever the pane had to tell.
    fn note_activity(&mut self, index: usize) {
        let Some(last_active) = &mut self.peers[index].last_active else { return };
        *last_active = Instant::now();
        if std::mem::take(&mut self.awaits_look) {
            self.reporter.record(Record::Seen);
        }
    }

    fn audience(&self) -> Audience {
        let viewers = || self.peers.iter().filter(|peer| peer.is_viewer() && !peer.is_closed);
        let idle = viewers().filter_map(|peer| peer.last_active).max().map(|since| since.elapsed());
        Audience {
            viewers: viewers().count(),
            idle_ms: idle.and_then(|it| it.as_millis().try_into().ok()),
        }
    }

    /// Checks and types in one step, so that no dialog can open in between.
    pub(super) fn type_input(
        &mut self,
        input: &Typing,
        unless_blocked: bool,
    ) -> Result<(), Refusal> {
        if unless_blocked {
            self.read_output();
            self.stop_expecting_keys();
        }
        let bytes = encode(input, self.input_modes()).ok_or(Refusal::Unsupported)?;
        if self.child.is_none() {
            Err(Refusal::Ended)
        } else if unless_blocked && self.observer.is_blocked() {
            Err(Refusal::Blocked)
        } else if unless_blocked && self.is_agent_in_background() {
            Err(Refusal::InBackground)
        } else if self.input.len() + bytes.len() > INPUT_BACKLOG + LONGEST_REQUEST
            || self.held_bytes() >= MOST_HELD
        {
            Err(Refusal::InputFull)
        } else {
            self.type_bytes(&bytes);
            Ok(())
        }
    }

    fn type_bytes(&mut self, bytes: &[u8]) {
        if !self.hold(bytes) {
            self.type_to_program(bytes);
        }
    }

    pub(super) fn type_to_program(&mut self, bytes: &[u8]) {
        self.observer.before_input(|| self.terminal.screen());
        self.input.extend_from_slice(bytes);
        self.write_input();
        let now = Instant::now();
        self.pace.refill(now);
        self.observer.input(bytes, now);
        self.foreground.input(bytes);
        if bytes.contains(&b'\r') || bytes.starts_with(KITTY_ENTER) {
            self.tracker.expect_job(now);
            self.note_enter();
        }
    }

    /// Without its hooks, an agent may work with no sign of it, and must not then be started over.
    fn note_enter(&mut self) {
        let may_lack_hooks = self.observer.agent().is_some_and(|it| it.route() == Route::Installed);
        let is_unused = |pane: Pane| pane.can_start_over() && pane.status.decisions().is_empty();
        if may_lack_hooks && self.tracker.pane().is_some_and(is_unused) {
            self.reporter.record(Record::Entered);
        }
    }

    /// Resizes the terminal for the viewer with the latest claim, or else to the pane's own size.
    pub(super) fn fit(&mut self) {
        let open = self.peers.iter().filter(|peer| !peer.is_closed);
        let rooms = open.filter_map(|peer| Some((peer.room?, peer.is_borrowing)));
        let size = match rooms.max_by_key(|&((claimed, _), _)| claimed) {
            Some(((_, size), true)) => size,
            Some(((_, size), false)) => {
                // The size is recorded at the next pause, though a sleeping screen may not take it.
                if std::mem::replace(&mut self.own_size, size) != size {
                    self.settling.output(Instant::now());
                }
                size
            }
            None => self.own_size,
        };
        let size = self.size_in_sleep(size);
        if size != self.terminal.size() && self.pty.resize(size).is_ok() {
            self.terminal.resize(size);
            self.changed();
        }
    }

    /// Returns how many viewers were told.
    pub(super) fn tell_viewers(&mut self, control: Control) -> usize {
        let packet = control.into();
        let viewers = self.peers.iter_mut().filter(|peer| peer.is_viewer() && !peer.is_behind());
        viewers.map(|peer| peer.send(&packet)).count()
    }

    /// Sends the screen to the peers that wait for it, unless it is half drawn or too soon.
    pub(super) fn send_frames(&mut self, now: Instant) {
        self.peers.iter_mut().for_each(Peer::flush);
        if self.peers.extract_if(.., |peer| peer.is_closed).count() > 0 {
            self.fit();
        }
        let has_ended = self.child.is_none();
        if !self.peers.iter().any(|peer| peer.wants_frame() || peer.wants_snapshot) {
            self.pace.rest();
        } else if self.pace.admit(now, self.terminal.is_drawing()) || has_ended {
            let (for_viewers, screen) = (self.input_modes(), self.terminal.followed_screen());
            for peer in self.peers.iter_mut().filter(|peer| peer.wants_frame()) {
                peer.show(screen, if peer.is_viewer() { for_viewers } else { screen.modes });
            }
            self.send_snapshots();
        }
        if has_ended {
            self.peers.iter_mut().for_each(Peer::tell_of_end);
        }
    }

    fn send_snapshots(&mut self) {
        if self.peers.iter().any(|peer| peer.wants_snapshot) {
            self.save();
            let packet = Packet::Snapshot(self.terminal.snapshot());
            for peer in self.peers.iter_mut().filter(|peer| peer.wants_snapshot) {
                peer.wants_snapshot = false;
                peer.send(&packet);
            }
        }
    }
}

fn refused(reason: Refusal) -> Control {
    Control::Refused { reason }
}

fn encode(input: &Typing, modes: Modes) -> Option<Vec<u8>> {
    let text = match input {
        Typing::Text(text) => text.clone(),
        Typing::Paste(text) => input::paste(text, modes),
        Typing::Keys(names) => names
            .iter()
            .map(|name| Some(name.parse::<Key>().ok()?.encode(modes)))
            .collect::<Option<_>>()?,
    };
    Some(to_os(text).into_encoded_bytes())
}
