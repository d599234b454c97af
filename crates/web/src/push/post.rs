//! One POST, tried again while the network or the receiver is down.

use std::fmt;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use tokio_util::sync::CancellationToken;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const PATIENCE: Duration = Duration::from_secs(10);
/// Seconds before each further try.
const PAUSES: [u64; 3] = [1, 4, 15];

#[derive(Clone, Default)]
pub(super) struct Post {
    pub(super) is_put: bool,
    pub(super) url: String,
    pub(super) query: Vec<(&'static str, String)>,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) body: Vec<u8>,
}

/// It never has the URL, which is a secret.
pub(super) enum Refusal {
    Status(u16),
    NoUrl,
    Unreachable(String),
    Silent,
    /// The sender no longer wanted it sent.
    Stopped,
}

impl Post {
    pub(super) fn new(url: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { url: url.to_owned(), body: body.into(), ..Self::default() }
    }

    /// No try begins once `stop` is cancelled, but one that has begun is seen to its end.
    pub(super) async fn send(self, stop: &CancellationToken) -> Result<(), Refusal> {
        let mut pauses = PAUSES.into_iter().map(Duration::from_secs);
        while !stop.is_cancelled() {
            match (self.clone().send_once().await, pauses.next()) {
                (Err(refusal), Some(pause)) if refusal.may_pass() => {
                    _ = tokio::time::timeout(pause, stop.cancelled()).await;
                }
                (sent, _) => return sent,
            }
        }
        Err(Refusal::Stopped)
    }

    pub(super) async fn send_once(self) -> Result<(), Refusal> {
        let sent = tokio::task::spawn_blocking(move || self.exchange(PATIENCE)).await;
        sent.unwrap_or_else(|cause| Err(Refusal::Unreachable(cause.to_string())))
    }

    fn exchange(&self, patience: Duration) -> Result<(), Refusal> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            );
        let config = Agent::config_builder().tls_config(tls.build()).timeout_global(Some(patience));
        let agent = config.max_redirects(0).http_status_as_error(false).build().new_agent();
        let request = if self.is_put { agent.put(&self.url) } else { agent.post(&self.url) };
        let request = request.query_pairs(self.query.iter().map(|it| (it.0, it.1.as_str())));
        let login = authorization(&self.url).map(|value| ("authorization", value));
        let headers = self.headers.iter().chain(&login);
        let request = headers.fold(request, |request, it| request.header(it.0, &it.1));
        match request.send(&self.body).map(|response| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) => Err(Refusal::Status(status.as_u16())),
            Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => Err(Refusal::NoUrl),
            Err(ureq::Error::Timeout(_)) => Err(Refusal::Silent),
            Err(cause) => Err(Refusal::Unreachable(cause.to_string())),
        }
    }
}

/// For the user and the password in a URL, which `ureq` would send still percent-encoded.
fn authorization(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let colon = if login.contains(':') { "" } else { ":" };
    let decoded = Vec::from_iter(percent_decode_str(login).chain(colon.bytes()));
    Some(format!("Basic {}", BASE64_STANDARD.encode(decoded)))
}

impl Refusal {
    fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Silent | Self::Status(429 | 500..))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "it answered with status {status}"),
            Self::NoUrl => f.write_str("its URL is malformed"),
            Self::Unreachable(cause) => write!(f, "it cannot be reached: {cause}"),
            Self::Silent => write!(f, "it did not answer within {} s", PATIENCE.as_secs()),
            Self::Stopped => f.write_str("it had been seen or answered already"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_receiver_that_hangs_is_given_up() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let post = Post::new(&format!("http://{}", listener.local_addr().unwrap()), "");
        let refusal = post.exchange(Duration::from_millis(20)).unwrap_err();
        assert_eq!(refusal.to_string(), "it did not answer within 10 s");
    }

    #[test]
    fn a_percent_encoded_password_is_sent_decoded_and_once() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me%40x:p%2Fw%25@{}/topic", listener.local_addr().unwrap());
        let sending = std::thread::spawn(move || Post::new(&url, "").exchange(PATIENCE).is_ok());
        let (mut stream, _) = listener.accept().unwrap();
        let head =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let logins = Vec::from_iter(head.filter(|it| it.starts_with("authorization")));
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
        assert!(sending.join().unwrap());
        assert_eq!(
            logins,
            [format!("authorization: Basic {}", BASE64_STANDARD.encode("me@x:p/w%"))]
        );
    }
}
