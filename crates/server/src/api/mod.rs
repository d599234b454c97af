//! The public protocol. A method's function checks its request, passes it on and shapes the reply.

mod agents;
mod connection;
mod control;
mod explain;
mod hosts;
mod inbox;
mod layout;
mod panes;
mod popups;
mod prompts;
mod routes;
mod schema;
mod terminal;
mod web;

use rekindle_protocol::AsyncClient;

pub(crate) use self::connection::{accept, connect};
pub use self::schema::schema;
use crate::hosts::Stream;
use crate::link::Link;

/// What becomes of the connection after the reply.
enum Then {
    NextRequest,
    Events {
        after: i64,
    },
    HandOver(Box<Link>),
    Popup(Box<popups::Popup>),
    /// It is joined to this one, to another machine.
    Join(Box<AsyncClient<Stream>>),
    ExitServer,
}
