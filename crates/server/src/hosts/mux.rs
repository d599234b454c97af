//! Many connections through one `ssh`, each with a pace of its own.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Poll, ready};

use rekindle_protocol::{AsyncClient, Error};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt, TokioAsyncReadCompatExt};
use yamux::{Config, Connection, Mode};

pub(crate) type Stream = Compat<yamux::Stream>;

#[derive(Clone)]
pub(crate) struct Mux(mpsc::UnboundedSender<oneshot::Sender<Stream>>);

impl Mux {
    /// It works while the future is polled, which ends with the pipe.
    pub(super) fn over(
        pipe: impl AsyncRead + AsyncWrite + Unpin,
    ) -> (Self, impl Future<Output = ()>) {
        let mut connection = Connection::new(pipe.compat(), Config::default(), Mode::Client);
        let ((sender, mut wishes), mut waiting) =
            (mpsc::unbounded_channel::<oneshot::Sender<_>>(), VecDeque::new());
        let drive = poll_fn(move |context| {
            while let Poll::Ready(Some(wish)) = wishes.poll_recv(context) {
                waiting.push_back(wish);
            }
            while !waiting.is_empty()
                && let Poll::Ready(opened) = connection.poll_new_outbound(context)
            {
                let Some((wish, stream)) = waiting.pop_front().zip(opened.ok()) else {
                    return Poll::Ready(());
                };
                _ = wish.send(stream.compat());
            }
            // The other side opens none, but this is what moves the bytes.
            while let Some(Ok(_)) = ready!(connection.poll_next_inbound(context)) {}
            Poll::Ready(())
        });
        (Self(sender), drive)
    }

    pub(crate) async fn client(&self) -> Result<AsyncClient<Stream>, Error> {
        let (wish, stream) = oneshot::channel();
        _ = self.0.send(wish);
        stream.await.map(AsyncClient::new).map_err(|_| Error::lost("ssh has ended"))
    }
}

/// The other side.
pub(super) async fn accept(
    pipe: impl AsyncRead + AsyncWrite + Unpin,
    mut take: impl FnMut(Stream),
) {
    let mut connection = Connection::new(pipe.compat(), Config::default(), Mode::Server);
    while let Some(Ok(stream)) = poll_fn(|context| connection.poll_next_inbound(context)).await {
        take(stream.compat());
    }
}

/// Copies both ways until either side ends. Both are then closed, because a server takes a
/// half-closed connection for a client that still waits.
pub(crate) async fn join(one: impl AsyncRead + AsyncWrite, other: impl AsyncRead + AsyncWrite) {
    let ((mut from_one, mut to_one), (mut from_other, mut to_other)) =
        (tokio::io::split(one), tokio::io::split(other));
    tokio::select! {
        _ = tokio::io::copy(&mut from_one, &mut to_other) => {}
        _ = tokio::io::copy(&mut from_other, &mut to_one) => {}
    }
}
