//! What stands in for a WebSocket: one long response to the device, and a POST for what it sends.
//!
//! iOS opens no WebSocket under a certificate that was accepted by hand, and some proxies pass none.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::extract::Path;
use axum::http::header::{CONTENT_TYPE, HeaderName};
use axum::response::{IntoResponse, Response};
use futures_util::stream::poll_fn;
use rekindle_protocol::Error;
use rekindle_protocol::web::FromDevice;
use tokio::sync::mpsc;

use super::{Body, Reply, Visitor, reply};

/// Proxies and browsers know not to buffer this type.
pub(super) const MEDIA_TYPE: &str = "text/event-stream";

/// `None` is a mere sign of life.
type Posted = Option<FromDevice>;

/// The way into each open stream, by its device's id and its own name.
#[derive(Default)]
pub(crate) struct Streams(Mutex<HashMap<(String, String), mpsc::Sender<Posted>>>);

pub(super) struct Stream {
    to_device: mpsc::Sender<String>,
    from_device: mpsc::Receiver<Posted>,
}

impl Streams {
    fn open_ones(&self) -> MutexGuard<'_, HashMap<(String, String), mpsc::Sender<Posted>>> {
        let mut streams = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        streams.retain(|_, it| !it.is_closed());
        streams
    }
}

impl Stream {
    /// Each way holds one message, so whoever sends waits for a slow reader.
    pub(super) fn open(visitor: &Visitor) -> Result<(Self, Response), Error> {
        let ((to_device, mut sent), (posts, from_device)) = (mpsc::channel(1), mpsc::channel(1));
        // With a counter, a late POST could reach another pane's stream after a restart.
        let name = u64::from_ne_bytes(crate::random()?).to_string();
        visitor.site.streams.open_ones().insert((visitor.device.id.clone(), name.clone()), posts);
        let events = poll_fn(move |it| sent.poll_recv(it).map(|it| it.map(Ok::<_, Infallible>)));
        let headers = [
            (CONTENT_TYPE, MEDIA_TYPE),
            (HeaderName::from_static("rekindle-stream"), &name),
            // Without this, nginx buffers it all the same.
            (HeaderName::from_static("x-accel-buffering"), "no"),
        ];
        let response = (headers, axum::body::Body::from_stream(events)).into_response();
        Ok((Self { to_device, from_device }, response))
    }

    pub(super) async fn send(&self, line: &str) -> Result<(), Error> {
        self.to_device.send(format!("data: {line}\n\n")).await.map_err(Error::lost)
    }

    /// `None` once the device has left.
    pub(super) async fn receive(&mut self) -> Option<Posted> {
        tokio::select! {
            biased;
            posted = self.from_device.recv() => posted,
            () = self.to_device.closed() => None,
        }
    }
}

pub(super) async fn post(
    Visitor { device, site }: Visitor,
    Path(name): Path<String>,
    messages: Body<Vec<FromDevice>>,
) -> Reply<()> {
    let ended = || Error::lost("that stream has ended");
    let stream = site.streams.open_ones().get(&(device.id, name)).cloned().ok_or_else(ended)?;
    for posted in [None].into_iter().chain(messages?.0.into_iter().map(Some)) {
        stream.send(posted).await.map_err(|_| ended())?;
    }
    reply(())
}
