//! Takes connections, and bounds what a stranger can hold open.

use std::collections::VecDeque;
use std::net::{IpAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rekindle_protocol::methods::{WebSettings, WebStatus};
use rekindle_protocol::{Code, Error};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::task::{AbortHandle, JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::address::Address;
use crate::http::{self, Site};
use crate::{Shared, tls};

const MOST_CONNECTIONS: usize = 128;
/// Far fewer than a keeper takes, so that devices cannot crowd others out of a pane.
const MOST_SOCKETS: usize = 64;
/// For a handshake, and for the head of each request.
const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_HEAD: usize = 32 << 10;

/// Dropping it ends every connection.
pub(crate) struct Listening {
    pub(crate) status: WebStatus,
    is_open: watch::Sender<()>,
    task: JoinHandle<()>,
}

impl Listening {
    pub(crate) fn start(
        shared: &Arc<Shared>,
        mut address: Address,
        settings: &WebSettings,
    ) -> Result<Self, Error> {
        let (tls, fingerprint) = match &settings.certificate {
            Some(certificate) => (Some(tls::from_user(certificate)?), None),
            None => address
                .is_tls
                .then(|| tls::self_signed(&shared.store, &address.names))
                .transpose()?
                .unzip(),
        };
        let listener = bind(&mut address).map_err(|cause| {
            let message = format!("cannot listen on {}: {cause}", address.socket);
            Error::new(Code::Failed, message, "choose another address or port with --listen")
        })?;
        let (listen, url) = (Some(address.socket.to_string()), Some(address.url(outward_address)));
        let (is_open, open) = watch::channel(());
        let site = Arc::new(Site {
            shared: shared.clone(),
            address,
            open,
            sockets: Semaphore::new(MOST_SOCKETS),
            streams: Default::default(),
        });
        let task = tokio::spawn(async move {
            tokio::select! {
                () = accept(listener, tls, http::router(site.clone())) => {}
                () = site.closed() => {}
            }
        });
        Ok(Self {
            status: WebStatus { on: true, listen, url, fingerprint, problem: None },
            is_open,
            task,
        })
    }

    /// Returns once the port is free.
    pub(crate) async fn close(self) {
        drop(self.is_open);
        _ = self.task.await;
    }
}

fn bind(address: &mut Address) -> std::io::Result<TcpListener> {
    let listener = std::net::TcpListener::bind(address.socket)?;
    address.socket = listener.local_addr()?;
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

/// The one that the default route uses. Connecting a UDP socket sends nothing.
fn outward_address() -> Option<IpAddr> {
    let socket = UdpSocket::bind("0.0.0.0:0").ok()?;
    socket.connect("192.0.2.1:9").and_then(|()| socket.local_addr()).ok().map(|it| it.ip())
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, router: Router) {
    let (mut connections, mut by_age) = (JoinSet::new(), VecDeque::new());
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => by_age.retain(|it: &AbortHandle| !it.is_finished()),
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => by_age.push_back(connections.spawn(greet(stream, tls.clone(), router.clone()))),
                // Most likely out of descriptors, until a client leaves.
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            },
        }
        // If the newest were refused instead, idle connections could keep a device out.
        by_age.drain(..by_age.len().saturating_sub(MOST_CONNECTIONS)).for_each(|it| it.abort());
    }
}

async fn greet(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router) {
    _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return serve(stream, router).await };
    if let Ok(Ok(stream)) = tokio::time::timeout(PATIENCE, tls.accept(stream)).await {
        serve(stream, router).await;
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, router: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LONGEST_HEAD);
    _ = http
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
        .with_upgrades()
        .await;
}
