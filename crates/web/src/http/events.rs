//! The panes, and then what happens to them.

use axum::response::Response;
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Follow, ListPanes};
use rekindle_protocol::web::ToDevice;

use super::Visitor;
use super::socket::{self, Handler, Heard, Opening, Socket};

pub(super) async fn follow(visitor: Visitor, opening: Opening) -> Response {
    socket::open(visitor, opening, Events)
}

struct Events;

impl Handler for Events {
    async fn talk(self, visitor: &Visitor, socket: &mut Socket) -> Result<(), Error> {
        let (mut changes, mut known) =
            (visitor.store().changed.subscribe(), visitor.current()?.view());
        let mut events = visitor.upstream()?;
        events.call(Follow { since: None }).await?;
        let panes = visitor.upstream()?.call(ListPanes {}).await?;
        socket.send(&ToDevice::Panes { panes }).await?;
        loop {
            tokio::select! {
                event = events.next_line() => socket.send(&ToDevice::Event { event: event? }).await?,
                _ = changes.changed() => {
                    let device = visitor.current()?.view();
                    if std::mem::replace(&mut known, device.clone()) != device {
                        socket.send(&ToDevice::SessionChanged).await?;
                    }
                }
                heard = socket.listen() => if let Heard::Nothing = heard? {
                    socket.beat().await?;
                },
            }
        }
    }
}
