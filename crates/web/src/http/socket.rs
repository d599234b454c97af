//! A WebSocket that notices when a phone has gone without a word.

use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use rekindle_protocol::web::{FromDevice, ToDevice};
use rekindle_protocol::{Code, Error};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, timeout};

use super::{LONGEST_MESSAGE, Visitor};

const BEAT: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(15);

pub(super) struct Socket {
    socket: WebSocket,
    beats: Interval,
    last_heard: Instant,
}

/// Something that talks on a socket until there is a reason to stop.
pub(super) trait Handler: Send + 'static {
    fn talk(
        self,
        visitor: &Visitor,
        socket: &mut Socket,
    ) -> impl Future<Output = Result<(), Error>> + Send;
}

pub(super) enum Heard {
    Message(FromDevice),
    /// It is time for [`Socket::beat`].
    Nothing,
}

pub(super) fn open(visitor: Visitor, upgrade: WebSocketUpgrade, handler: impl Handler) -> Response {
    let upgrade = upgrade.max_message_size(LONGEST_MESSAGE).max_frame_size(LONGEST_MESSAGE);
    upgrade.protocols(["rekindle"]).on_upgrade(|socket| async move {
        let Ok(_place) = visitor.site.sockets.try_acquire() else { return };
        let mut socket = Socket { socket, beats: interval(BEAT), last_heard: Instant::now() };
        socket.beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        if let Err(error) = visitor.while_welcome(handler.talk(&visitor, &mut socket)).await {
            _ = socket.send(&ToDevice::Error { error }).await;
        }
    })
}

impl Socket {
    pub(super) async fn send(&mut self, message: &ToDevice) -> Result<(), Error> {
        self.write(Message::text(serde_json::json!(message).to_string())).await
    }

    /// It can be cancelled, and loses nothing.
    pub(super) async fn listen(&mut self) -> Result<Heard, Error> {
        loop {
            let message = tokio::select! {
                biased;
                message = self.socket.recv() => message,
                _ = self.beats.tick() => return Ok(Heard::Nothing),
            };
            self.last_heard = Instant::now();
            match message.transpose().map_err(Error::lost)? {
                Some(Message::Text(text)) => {
                    let malformed = |cause| Error::new(Code::Usage, cause, "load the page again");
                    return serde_json::from_str(&text).map(Heard::Message).map_err(malformed);
                }
                None | Some(Message::Close(_)) => return Err(Error::lost("the device has left")),
                Some(_) => {}
            }
        }
    }

    pub(super) async fn beat(&mut self) -> Result<(), Error> {
        if self.last_heard.elapsed() > PATIENCE {
            return Err(Error::lost("the device does not answer"));
        }
        self.write(Message::Ping(Default::default())).await?;
        self.send(&ToDevice::Beat).await
    }

    async fn write(&mut self, message: Message) -> Result<(), Error> {
        timeout(PATIENCE, self.socket.send(message))
            .await
            .map_err(Error::lost)?
            .map_err(Error::lost)
    }
}
