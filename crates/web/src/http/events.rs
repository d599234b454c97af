//! The panes, and then what happens to them.

use axum::extract::WebSocketUpgrade;
use axum::response::Response;
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Follow, ListPanes};
use rekindle_protocol::web::ToDevice;

use super::Visitor;
use super::socket::{self, Handler, Heard, Socket};

pub(super) async fn follow(visitor: Visitor, upgrade: WebSocketUpgrade) -> Response {
    socket::open(visitor, upgrade, Events)
}

struct Events;

impl Handler for Events {
    async fn talk(self, visitor: &Visitor, socket: &mut Socket) -> Result<(), Error> {
        let mut events = visitor.upstream()?;
        events.call(Follow { since: None }).await?;
        let panes = visitor.upstream()?.call(ListPanes {}).await?;
        socket.send(&ToDevice::Panes { panes }).await?;
        loop {
            tokio::select! {
                event = events.next_line() => socket.send(&ToDevice::Event { event: event? }).await?,
                heard = socket.listen() => if let Heard::Nothing = heard? {
                    socket.beat().await?;
                },
            }
        }
    }
}
