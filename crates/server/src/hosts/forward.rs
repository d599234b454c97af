//! Passes a request on to the machine that it is about.

use std::sync::Arc;
use std::time::Duration;

use rekindle_model::Host;
use rekindle_protocol::methods::Follow;
use rekindle_protocol::{AfterReply, AsyncClient, Code, Error, InOutage, Method, Qualify, Routing};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::connect::silence;
use super::{Link, Mux, Status, Stream};
use crate::server::Shared;

/// What a host that has hung may cost a request that is not about it.
const PATIENCE: Duration = Duration::from_secs(2);

/// A request for a host, whose reply is an `R`.
pub(crate) struct Forwarded<R> {
    request: Request,
    after_reply: AfterReply,
    qualify: fn(&mut R, Host),
    pub(crate) timeout_ms: Option<u64>,
}

/// The part that is the same for every method, so that it is compiled only once.
struct Request {
    link: Arc<Link>,
    method: &'static str,
    params: Value,
    in_outage: InOutage,
}

pub(crate) enum Reply<R> {
    Plain(R),
    /// The caller is to get the layout of all machines.
    WholeLayout,
    /// The connection now carries a pane's stream.
    Stream(R, Box<AsyncClient<Stream>>),
}

impl<R: DeserializeOwned> Forwarded<R> {
    /// `None` for a request that this server answers itself, whose parameters stay as they are.
    pub(crate) fn of<M: Method<Reply = R>>(
        server: &Shared,
        params: &mut M,
    ) -> Result<Option<Self>, Error> {
        let Some(mut route) = params.route() else { return Ok(None) };
        let host = route.take_host(|host| server.hosts.link(host).is_some())?;
        let Some(host) = host else { return Ok(None) };
        let link = server.hosts.link(host).ok_or_else(|| super::unknown(&host.to_string()))?;
        let Routing { after_reply, in_outage, timeout_ms, qualify, .. } = route;
        params.clear_local();
        Ok(Some(Self {
            request: Request { link, method: M::NAME, params: json!(params), in_outage },
            after_reply,
            qualify,
            // The host's own error says more, so it gets time to arrive.
            timeout_ms: timeout_ms.map(|it| it.saturating_add(PATIENCE.as_millis() as u64)),
        }))
    }

    pub(crate) async fn answer(self) -> Result<Reply<R>, Error> {
        let link = &self.request.link;
        let (reply, client) = self.request.send().await?;
        if matches!(self.after_reply, AfterReply::CatchUp | AfterReply::WholeLayout) {
            _ = catch_up(link).await;
        }
        let mut reply = parse(link.host, reply)?;
        (self.qualify)(&mut reply, link.host);
        Ok(match self.after_reply {
            AfterReply::Nothing | AfterReply::CatchUp => Reply::Plain(reply),
            AfterReply::WholeLayout => Reply::WholeLayout,
            AfterReply::JoinStream => Reply::Stream(reply, client.into()),
        })
    }
}

impl Request {
    async fn send(&self) -> Result<(Value, AsyncClient<Stream>), Error> {
        let Self { link, method, params, in_outage } = self;
        let mut mux = match in_outage {
            InOutage::Wait => until_up(link).await?,
            InOutage::Fail | InOutage::Resend => link.open().await?,
        };
        loop {
            let answered = async {
                let mut client = mux.client().await?;
                Ok::<_, Error>((client.call_by_name(method, params).await?, client))
            };
            match answered.await {
                Ok(answered) => return Ok(answered),
                Err(mut error) if error.code != Code::ServerLost => {
                    error.qualify(link.host);
                    let message = format!("on {}, {}", link.host, error.message);
                    return Err(Error { message, ..error });
                }
                Err(error) if *in_outage == InOutage::Fail => {
                    let message = format!("lost the connection to {}", link.host);
                    return Err(Error { code: Code::Unreachable, message, ..error });
                }
                Err(_) => {
                    // The link still counts as up for a moment after it has been cut.
                    tokio::time::sleep(PATIENCE / 8).await;
                    mux = until_up(link).await?;
                }
            }
        }
    }
}

/// Fields that a later version has added are ignored.
pub(super) fn parse<T: DeserializeOwned>(host: Host, value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(|cause| {
        let message = format!("cannot understand Rekindle on {host}: {cause}");
        Error::new(Code::UnsupportedVersion, message, "install the same version on both machines")
    })
}

async fn until_up(link: &Link) -> Result<Mux, Error> {
    link.until(|status| match status {
        Status::Up { mux, .. } => Some(Ok(mux.clone())),
        Status::Down(error) if error.code == Code::UnknownHost => Some(Err(error.clone())),
        _ => None,
    })
    .await
}

/// Brings the mirror up to date if the pane is a host's, so that a wait starts from its present state.
pub(crate) async fn catch_up_with(server: &Shared, pane: &str) {
    if let Some(link) = server.hosts.link_to_pane(pane) {
        _ = catch_up(&link).await;
    }
}

/// Like [`catch_up_with`], but skips a host that is down, and fails if one that is up is silent.
pub(crate) async fn catch_up_if_reachable(server: &Shared, pane: &str) -> Result<(), Error> {
    match server.hosts.link_to_pane(pane) {
        Some(link) if link.is_up() => catch_up(&link).await,
        _ => Ok(()),
    }
}

/// Waits until the mirror has every event that the host has now.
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

pub(super) async fn call<M>(host: Host, mux: &Mux, params: M) -> Result<M::Reply, Error>
where
    M: Method<Reply: Qualify>,
{
    let mut reply: M::Reply =
        parse(host, mux.client().await?.call_by_name(M::NAME, params).await?)?;
    reply.qualify(host);
    Ok(reply)
}

/// `None` unless it answers soon.
pub(crate) async fn ask<M: Method<Reply: Qualify>>(link: Arc<Link>, params: M) -> Option<M::Reply> {
    let Status::Up { mux, .. } = link.status.borrow().clone() else { return None };
    timeout(PATIENCE, call(link.host, &mux, params)).await.ok()?.ok()
}

/// For a reply that may be long, and that nothing can stand in for.
pub(crate) async fn ask_patiently<M>(link: Arc<Link>, params: M) -> Result<M::Reply, Error>
where
    M: Method<Reply: Qualify>,
{
    call(link.host, &link.open().await?, params).await
}

pub(crate) async fn ask_all<M>(server: &Shared, params: M) -> Vec<M::Reply>
where
    M: Method<Reply: Qualify + Send> + Clone + Send + 'static,
{
    let asked = server.hosts.links().into_iter().map(|link| ask(link, params.clone()));
    JoinSet::from_iter(asked).join_all().await.into_iter().flatten().collect()
}
