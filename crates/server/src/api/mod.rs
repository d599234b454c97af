//! The public protocol's methods, one function each.

mod agents;
mod answer;
mod chat;
mod connection;
mod control;
mod conversations;
mod doctor;
mod explain;
mod fork;
mod hosts;
mod inbox;
mod interrupt;
mod layout;
mod new;
mod panes;
mod prompt;
mod resume;
mod routes;
mod schema;
mod task;
mod terminal;
mod wait;
mod web;

use std::time::Duration;

pub(crate) use connection::{accept, connect};
pub(crate) use inbox::events_after;
pub(crate) use prompt::continue_unasked;
pub(crate) use prompt::queue::take_up_queues;
use rekindle_protocol::{AsyncClient, Code, Error};
pub(crate) use resume::hand_to_shell;
pub use schema::schema;
pub(crate) use task::{TaskLocks, keep_purging, mend_unfinished, note_branch};

use crate::hosts::Stream;
use crate::link::Link;

type Answer<T> = Result<T, Error>;

/// What becomes of the connection after the reply.
enum Then {
    NextRequest,
    Events {
        after: i64,
    },
    HandOver(Box<Link>),
    /// It is joined to this one, to another machine.
    Join(Box<AsyncClient<Stream>>),
    ExitServer,
}

/// A request is dropped when its client leaves. This is for work that must not stop half done.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Answer<T>> + Send + 'static,
) -> Answer<T> {
    tokio::spawn(work).await.map_err(|cause| Error::failed("finish the request", cause))?
}

async fn within<T>(
    timeout_ms: Option<u64>,
    waiting_for: &str,
    work: impl Future<Output = Answer<T>>,
) -> Answer<T> {
    let limit = timeout_ms.map_or(Duration::MAX, Duration::from_millis);
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let hint = "see `rekindle show` and `rekindle read` for where the pane stands";
        Err(Error::new(Code::Timeout, format!("timed out waiting for {waiting_for}"), hint))
    })
}
