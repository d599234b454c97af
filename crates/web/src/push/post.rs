//! One POST, tried again while the network or the receiver is down.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

const PATIENCE: Duration = Duration::from_secs(10);
/// Seconds before each further try.
const PAUSES: [u64; 3] = [1, 4, 15];

#[derive(Default)]
pub(super) struct Post {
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
}

impl Post {
    pub(super) fn new(url: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { url: url.to_owned(), body: body.into(), ..Self::default() }
    }

    pub(super) async fn send(self) -> Result<(), Refusal> {
        let (post, mut pauses) = (Arc::new(self), PAUSES.into_iter());
        loop {
            let post = post.clone();
            let sent = tokio::task::spawn_blocking(move || post.send_once()).await;
            match (
                sent.unwrap_or_else(|it| Err(Refusal::Unreachable(it.to_string()))),
                pauses.next(),
            ) {
                (Err(Refusal::Unreachable(_) | Refusal::Status(429 | 500..)), Some(pause)) => {
                    tokio::time::sleep(Duration::from_secs(pause)).await
                }
                (sent, _) => return sent,
            }
        }
    }

    fn send_once(&self) -> Result<(), Refusal> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            );
        let config = Agent::config_builder().tls_config(tls.build()).timeout_global(Some(PATIENCE));
        let agent = config.max_redirects(0).http_status_as_error(false).build().new_agent();
        let request =
            agent.post(&self.url).query_pairs(self.query.iter().map(|it| (it.0, it.1.as_str())));
        let request = self.headers.iter().fold(request, |request, it| request.header(it.0, &it.1));
        match request.send(&self.body).map(|response| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) => Err(Refusal::Status(status.as_u16())),
            Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => Err(Refusal::NoUrl),
            Err(cause) => Err(Refusal::Unreachable(cause.to_string())),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "it answered with status {status}"),
            Self::NoUrl => f.write_str("its URL is malformed"),
            Self::Unreachable(cause) => write!(f, "it cannot be reached: {cause}"),
        }
    }
}
