//! A connection that notices when a phone has gone without a word. It is a WebSocket, or a
//! [`Stream`] for a device that cannot have one.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use rekindle_protocol::web::{FromDevice, ToDevice};
use rekindle_protocol::{Code, Error};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, timeout};

use super::stream::{self, Stream};
use super::{Failure, LONGEST_MESSAGE, Visitor};

const BEAT: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(15);

/// Which kind of connection a request asks for.
pub(super) enum Opening {
    WebSocket(WebSocketUpgrade),
    Stream,
}

pub(super) struct Socket {
    wire: Wire,
    beats: Interval,
    last_heard: Instant,
}

enum Wire {
    WebSocket(Box<WebSocket>),
    Stream(Stream),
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

impl<S: Send + Sync> FromRequestParts<S> for Opening {
    type Rejection = WebSocketUpgradeRejection;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Self::Rejection> {
        if parts.headers.get(ACCEPT).is_some_and(|it| it == stream::MEDIA_TYPE) {
            return Ok(Self::Stream);
        }
        WebSocketUpgrade::from_request_parts(parts, state).await.map(Self::WebSocket)
    }
}

pub(super) fn open(visitor: Visitor, opening: Opening, handler: impl Handler) -> Response {
    match opening {
        Opening::WebSocket(upgrade) => upgrade
            .max_message_size(LONGEST_MESSAGE)
            .max_frame_size(LONGEST_MESSAGE)
            .protocols(["rekindle"])
            .on_upgrade(|socket| serve(visitor, Wire::WebSocket(socket.into()), handler)),
        Opening::Stream => match Stream::open(&visitor) {
            Ok((stream, response)) => {
                tokio::spawn(serve(visitor, Wire::Stream(stream), handler));
                response
            }
            Err(error) => Failure(error).into_response(),
        },
    }
}

async fn serve(visitor: Visitor, wire: Wire, handler: impl Handler) {
    let Ok(_place) = visitor.site.sockets.try_acquire() else { return };
    let mut socket = Socket { wire, beats: interval(BEAT), last_heard: Instant::now() };
    socket.beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    if let Err(error) = visitor.while_welcome(handler.talk(&visitor, &mut socket)).await {
        _ = socket.send(&ToDevice::Error { error }).await;
    }
}

impl Socket {
    pub(super) async fn send(&mut self, message: &ToDevice) -> Result<(), Error> {
        let text = serde_json::json!(message).to_string();
        timeout(PATIENCE, self.wire.send(text)).await.map_err(Error::lost)?
    }

    /// It can be cancelled, and loses nothing.
    pub(super) async fn listen(&mut self) -> Result<Heard, Error> {
        loop {
            let message = tokio::select! {
                biased;
                message = self.wire.receive() => message?,
                _ = self.beats.tick() => return Ok(Heard::Nothing),
            };
            self.last_heard = Instant::now();
            if let Some(message) = message {
                return Ok(Heard::Message(message));
            }
        }
    }

    /// A browser answers a WebSocket's ping by itself. On a stream, the page answers the beat.
    pub(super) async fn beat(&mut self) -> Result<(), Error> {
        if self.last_heard.elapsed() > PATIENCE {
            return Err(Error::lost("the device does not answer"));
        }
        if let Wire::WebSocket(socket) = &mut self.wire {
            let ping = socket.send(Message::Ping(Default::default()));
            timeout(PATIENCE, ping).await.map_err(Error::lost)?.map_err(Error::lost)?;
        }
        self.send(&ToDevice::Beat).await
    }
}

impl Wire {
    async fn send(&mut self, text: String) -> Result<(), Error> {
        match self {
            Self::WebSocket(socket) => socket.send(Message::text(text)).await.map_err(Error::lost),
            Self::Stream(stream) => stream.send(&text).await,
        }
    }

    /// `None` for a mere sign of life.
    async fn receive(&mut self) -> Result<Option<FromDevice>, Error> {
        let left = || Error::lost("the device has left");
        match self {
            Self::WebSocket(socket) => match socket.recv().await.ok_or_else(left)? {
                Ok(Message::Text(text)) => serde_json::from_str(&text)
                    .map(Some)
                    .map_err(|cause| Error::new(Code::Usage, cause, "load the page again")),
                Ok(Message::Close(_)) => Err(left()),
                other => other.map(|_| None).map_err(Error::lost),
            },
            Self::Stream(stream) => stream.receive().await.ok_or_else(left),
        }
    }
}
