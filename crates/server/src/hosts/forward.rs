//! Passes a request on to the machine that it is about.

use std::sync::Arc;
use std::time::Duration;

use rekindle_model::Host;
use rekindle_protocol::methods::*;
use rekindle_protocol::{AsyncClient, Code, Error, Method};
use serde_json::{Map, Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::connect::silence;
use super::names::{qualified, qualify, take_host};
use super::{Link, Mux, Status, Stream};
use crate::server::Shared;

/// What a host that has hung may cost a request that is not about it.
const PATIENCE: Duration = Duration::from_secs(2);
/// They change nothing, so they outlast an outage.
const WAITS: [&str; 2] = [WaitTurn::NAME, WaitMatch::NAME];
/// The mirror has all that they need.
const MIRRORED: [&str; 3] = [FocusPane::NAME, ShowPane::NAME, WaitUntil::NAME];
/// Nothing in the mirror follows from them.
const READS: [&str; 4] = [Attach::NAME, ReadChat::NAME, ReadHistory::NAME, ReadPane::NAME];

pub(crate) struct Forwarded {
    link: Arc<Link>,
    method: String,
    params: Map<String, Value>,
}

impl Forwarded {
    /// `None` for a request that this server answers itself.
    pub(crate) fn of(
        server: &Shared,
        method: &str,
        params: &Map<String, Value>,
    ) -> Result<Option<Self>, Error> {
        if server.hosts.lock().is_empty() || MIRRORED.contains(&method) {
            return Ok(None);
        }
        let mut params = params.clone();
        let host = take_host(&mut params, |host| server.hosts.link(host).is_some())?;
        let link = host.and_then(|host| server.hosts.link(host));
        Ok(link.map(|link| Self { link, method: method.to_owned(), params }))
    }

    pub(crate) fn timeout_ms(&self) -> Option<u64> {
        // The host's own error says more, so it gets time to arrive.
        Some(self.params.get("timeout_ms")?.as_u64()?.saturating_add(PATIENCE.as_millis() as u64))
    }

    /// With the connection, if that now carries a pane's stream.
    pub(crate) async fn answer(
        self,
        server: &Shared,
    ) -> Result<(Value, Option<AsyncClient<Stream>>), Error> {
        let (host, method) = (self.link.host, self.method.as_str());
        let (mut reply, client) = self.send().await?;
        if !READS.contains(&method) {
            _ = catch_up(&self.link).await;
        }
        qualify(host, &mut reply);
        if reply["workspaces"].is_array() {
            reply = json!(server.state().whole_layout());
        }
        Ok((reply, (method == Attach::NAME).then_some(client)))
    }

    async fn send(&self) -> Result<(Value, AsyncClient<Stream>), Error> {
        let has = |name| self.params.get(name).is_some_and(Value::is_string);
        let waits = WAITS.contains(&self.method.as_str()) || has("changed_since");
        let mut mux = if waits { until_up(&self.link).await? } else { self.link.open().await? };
        loop {
            let answered = async {
                let mut client = mux.client().await?;
                Ok::<_, Error>((client.call_by_name(&self.method, &self.params).await?, client))
            };
            match answered.await {
                Err(error) if error.code == Code::ServerLost && (waits || has("key")) => {
                    // The link is about to be found dead.
                    tokio::time::sleep(PATIENCE / 8).await;
                    mux = until_up(&self.link).await?;
                }
                Err(error) if error.code == Code::ServerLost => {
                    let message = format!("lost the connection to {}", self.link.host);
                    return Err(Error { code: Code::Unreachable, message, ..error });
                }
                answered => {
                    return answered.map_err(|error| {
                        let host = self.link.host;
                        Error {
                            message: format!("on {host}, {}", error.message),
                            ..error.readdressed(host)
                        }
                    });
                }
            }
        }
    }
}

async fn until_up(link: &Link) -> Result<Mux, Error> {
    link.until(|status| match status {
        Status::Up { mux, .. } => Some(Ok(mux.clone())),
        Status::Down(error) if error.code == Code::UnknownHost => Some(Err(error.clone())),
        _ => None,
    })
    .await
}

/// So that a wait for this pane starts from what is so now, if it is a host's.
pub(crate) async fn catch_up_with(server: &Shared, pane: &str) {
    if let Some(link) = server.hosts.link_to_pane(pane) {
        _ = catch_up(&link).await;
    }
}

/// The same, without waiting for a host that is down. Fails if one that is up does not answer.
pub(crate) async fn catch_up_if_reachable(server: &Shared, pane: &str) -> Result<(), Error> {
    match server.hosts.link_to_pane(pane) {
        Some(link) if link.is_up() => catch_up(&link).await,
        _ => Ok(()),
    }
}

/// So that the caller's next `ls` shows what it has just done.
async fn catch_up(link: &Link) -> Result<(), Error> {
    let mirrored = timeout(PATIENCE, until_mirrored(link)).await;
    mirrored.ok().and_then(Result::ok).ok_or_else(|| silence(link.host))
}

async fn until_mirrored(link: &Link) -> Result<(), Error> {
    let end = link.open().await?.client().await?.call(Follow { since: None }).await?.cursor;
    let end = end.parse().unwrap_or(0);
    link.until(|status| {
        (!matches!(status, Status::Up { cursor, .. } if *cursor < end)).then_some(Ok(()))
    })
    .await
}

pub(super) async fn call<M: Method>(host: Host, mux: &Mux, params: M) -> Result<M::Reply, Error> {
    qualified(host, mux.client().await?.call_by_name(M::NAME, params).await?)
}

/// `None` unless it answers soon.
pub(crate) async fn ask<M: Method>(link: Arc<Link>, params: M) -> Option<M::Reply> {
    let Status::Up { mux, .. } = link.status.borrow().clone() else { return None };
    timeout(PATIENCE, call(link.host, &mux, params)).await.ok()?.ok()
}

pub(crate) async fn ask_all<M>(server: &Shared, params: M) -> Vec<M::Reply>
where
    M: Method<Reply: Send> + Clone + Send + 'static,
{
    let asked = server.hosts.links().into_iter().map(|link| ask(link, params.clone()));
    JoinSet::from_iter(asked).join_all().await.into_iter().flatten().collect()
}
