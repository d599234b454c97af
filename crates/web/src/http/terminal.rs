//! A pane's screen, as text for a terminal. The page never gets a program's own bytes.

use std::time::Duration;

use axum::extract::Path;
use axum::response::Response;
use rekindle_protocol::methods::Attach;
use rekindle_protocol::stream::{Control, Packet, Typing};
use rekindle_protocol::web::{FromDevice, ToDevice};
use rekindle_protocol::{Code, Error};
use rekindle_terminal::{Mirror, Screen};

use super::Visitor;
use super::socket::{self, Handler, Heard, Opening, Socket};
use crate::Upstream;

/// For a program that does not read its input.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn attach(
    visitor: Visitor,
    Path(pane): Path<String>,
    opening: Opening,
) -> Response {
    socket::open(visitor, opening, Terminal { pane })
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
        loop {
            tokio::select! {
                packet = pane.next_packet() => if let Packet::Frame(frame) = packet? {
                    screen.apply(frame);
                    let (size, ansi) = (screen.size, mirror.show(screen.clone().into()));
                    socket.send(&ToDevice::Frame { size, ansi }).await?;
                },
                heard = socket.listen() => match heard? {
                    Heard::Message(message) => {
                        visitor.require_control()?;
                        pass_on(message, &mut pane).await?;
                    }
                    Heard::Nothing => socket.beat().await?,
                },
            }
        }
    }
}

async fn pass_on(message: FromDevice, pane: &mut Upstream) -> Result<(), Error> {
    let packet = match message {
        FromDevice::Input { text } => Packet::Input(text.into()),
        FromDevice::Keys { keys } => {
            Control::Type { input: Typing::Keys(keys), unless_blocked: false }.into()
        }
        FromDevice::TakeOver { size } => Control::Borrow { size }.into(),
    };
    let stuck = |_| Error::new(Code::Timeout, "the program takes no input", "wait, or close it");
    tokio::time::timeout(PATIENCE, pane.send(packet)).await.map_err(stuck)?
}
