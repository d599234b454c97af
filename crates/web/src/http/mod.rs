//! The routes. A handler that takes a [`Visitor`] runs only for a paired device.

mod call;
mod device;
mod events;
mod guard;
pub(crate) mod page;
mod socket;
mod stream;
mod terminal;
mod visitor;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Json, Router, middleware};
use rekindle_protocol::{Code, Error, Outcome};
use tokio::sync::{Semaphore, watch};

use self::stream::Streams;
use self::visitor::Visitor;
use crate::Shared;
use crate::address::Address;

/// Of a request's body, and of a WebSocket's message.
const LONGEST_MESSAGE: usize = 1 << 20;
/// Of what a stranger or a subscription may send.
const LONGEST_SMALL: usize = 8 << 10;

pub(crate) struct Site {
    pub(crate) shared: Arc<Shared>,
    pub(crate) address: Address,
    /// Its sender goes when the endpoint is turned off.
    pub(crate) open: watch::Receiver<()>,
    /// Each WebSocket and each stream holds a permit.
    pub(crate) sockets: Semaphore,
    pub(crate) streams: Streams,
}

impl Site {
    pub(crate) async fn closed(&self) {
        _ = self.open.clone().changed().await;
    }
}

pub(crate) fn router(site: Arc<Site>) -> Router {
    let small = DefaultBodyLimit::max(LONGEST_SMALL);
    Router::new()
        .route("/api/pair", post(device::pair).layer(small))
        .route("/api/farewell", post(device::farewell).delete(device::forget_prompts))
        .route(
            "/api/session",
            get(device::session).patch(device::rename).delete(device::unpair).layer(small),
        )
        .route("/api/push", put(device::subscribe).delete(device::unsubscribe).layer(small))
        .route("/api/call/{method}", post(call::call).layer(DefaultBodyLimit::max(LONGEST_MESSAGE)))
        .route("/api/push/test", post(device::test_push))
        .route("/api/events", get(events::follow))
        .route("/api/terminal/{pane}", get(terminal::attach))
        .route(
            "/api/stream/{name}",
            post(stream::post).layer(DefaultBodyLimit::max(LONGEST_MESSAGE)),
        )
        .fallback(get(page::serve))
        .layer(middleware::from_fn_with_state(site.clone(), guard::guard))
        .with_state(site)
}

type Reply<T> = Result<Json<Outcome<T>>, Failure>;
type Body<T> = Result<Json<T>, JsonRejection>;

fn reply<T>(result: T) -> Reply<T> {
    Ok(Json(Outcome::Result(result)))
}

/// An error as the socket would give it, with a status to match.
struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<JsonRejection> for Failure {
    fn from(cause: JsonRejection) -> Self {
        Self(match cause.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => Error::new(Code::Usage, cause.body_text(), "send one JSON object"),
        })
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::Usage => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::TooManyTries => StatusCode::TOO_MANY_REQUESTS,
            Code::ServerLost => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(Outcome::<()>::Error(self.0))).into_response()
    }
}

fn too_large() -> Error {
    let hint = format!("a prompt or a paste may have {} MiB", LONGEST_MESSAGE >> 20);
    Error::new(Code::TooLarge, "the request is too long", hint)
}
