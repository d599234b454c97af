//! A pane's screen, as text for a terminal. The page never gets a program's own bytes.

use std::time::Duration;

use axum::extract::{Path, WebSocketUpgrade};
use axum::response::Response;
use rekindle_protocol::methods::Attach;
use rekindle_protocol::stream::{Control, Packet, Typing};
use rekindle_protocol::web::{FromDevice, ToDevice};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::input::Mouse;
use rekindle_terminal::{Mirror, Modes, Screen, Switches};

use super::Visitor;
use super::socket::{self, Handler, Heard, Socket};
use crate::Upstream;

/// For a program that does not read its input.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn attach(
    visitor: Visitor,
    Path(pane): Path<String>,
    upgrade: WebSocketUpgrade,
) -> Response {
    socket::open(visitor, upgrade, Terminal { pane })
}

struct Terminal {
    pane: String,
}

impl Handler for Terminal {
    async fn talk(self, visitor: &Visitor, socket: &mut Socket) -> Result<(), Error> {
        let mut pane = visitor.upstream()?;
        pane.call(Attach { pane: self.pane, quiet: true, ..Attach::default() }).await?;
        // A page may lie open in a pocket, so it holds back no notification.
        pane.send(Control::Focus { has_focus: false }).await?;
        let (mut screen, mut mirror) = (Screen::default(), Mirror::default());
        let mut controls = Controls::default();
        loop {
            tokio::select! {
                packet = pane.next_packet() => if let Packet::Frame(frame) = packet? {
                    screen.apply(frame);
                    let (size, ansi) = (screen.size, mirror.show(screen.clone().into()));
                    let scrolls_itself = scrolls_itself(screen.modes);
                    socket.send(&ToDevice::Frame { size, ansi, scrolls_itself }).await?;
                },
                heard = socket.listen() => match heard? {
                    Heard::Message(message) => {
                        visitor.require_control()?;
                        pass_on(controls.packet(message, screen.modes), &mut pane).await?;
                    }
                    Heard::Nothing => socket.beat().await?,
                },
            }
        }
    }
}

async fn pass_on(packet: Packet, pane: &mut Upstream) -> Result<(), Error> {
    let stuck = |_| Error::new(Code::Timeout, "the program takes no input", "wait, or close it");
    tokio::time::timeout(PATIENCE, pane.send(packet)).await.map_err(stuck)?
}

/// What a device's messages mean to the pane's keeper.
#[derive(Default)]
struct Controls {
    has_borrowed: bool,
}

impl Controls {
    fn packet(&mut self, message: FromDevice, modes: Modes) -> Packet {
        let press =
            |keys, unless_blocked| Control::Type { input: Typing::Keys(keys), unless_blocked };
        match message {
            FromDevice::Input { text } => Packet::Input(text.into()),
            FromDevice::Keys { keys } => press(keys, false).into(),
            FromDevice::Wheel { steps, col, row } => {
                let (is_up, count) = (steps < 0, steps.unsigned_abs().into());
                if modes.switches.intersects(Switches::MOUSE) || !scrolls_itself(modes) {
                    return Packet::Input(
                        Mouse::wheel(is_up).at(col, row).encode(modes).repeat(count),
                    );
                }
                // In a dialog, arrows would move the choice.
                press(vec![if is_up { "Up" } else { "Down" }.to_owned(); count], true).into()
            }
            // A phone's size changes by itself, as when its keyboard opens. Someone may have typed
            // at another client by then, and keeps the pane.
            FromDevice::TakeOver { size } if std::mem::replace(&mut self.has_borrowed, true) => {
                Control::Resize { size, is_passive: true }.into()
            }
            FromDevice::TakeOver { size } => Control::Borrow { size }.into(),
        }
    }
}

fn scrolls_itself(modes: Modes) -> bool {
    modes.switches.intersects(Switches::MOUSE | Switches::ALTERNATE_SCREEN)
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::Size;

    use super::*;

    #[test]
    fn only_the_first_size_takes_the_pane() {
        let (mut controls, size) = (Controls::default(), Size { cols: 40, rows: 20 });
        let mut take_over = || controls.packet(FromDevice::TakeOver { size }, Modes::default());
        assert_eq!(take_over(), Control::Borrow { size }.into());
        assert_eq!(take_over(), Control::Resize { size, is_passive: true }.into());
    }

    #[test]
    fn the_wheel_is_what_the_program_scrolls_by_and_moves_no_choice() {
        let wheel = |steps, switches| {
            let modes = Modes { switches, ..Modes::default() };
            Controls::default().packet(FromDevice::Wheel { steps, col: 4, row: 0 }, modes)
        };
        let mouse = Switches::MOUSE_CLICK | Switches::MOUSE_SGR | Switches::ALTERNATE_SCREEN;
        assert_eq!(wheel(-2, mouse), Packet::Input(b"\x1b[<64;5;1M\x1b[<64;5;1M".into()));
        assert_eq!(wheel(1, Switches::MOUSE_CLICK), Packet::Input(b"\x1b[Ma%!".into()));
        let down = Control::Type { input: Typing::Keys(vec!["Down".into()]), unless_blocked: true };
        assert_eq!(wheel(1, Switches::ALTERNATE_SCREEN), down.into());
        assert_eq!(wheel(-1, Switches::empty()), Packet::Input(Vec::new()));
    }
}
