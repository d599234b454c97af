//! Other machines. Each has a server of its own, of which this one is a client, through `ssh`.

mod connect;
mod follow;
mod forward;
mod heartbeat;
mod list;
mod mux;
mod relay;
mod ssh;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rekindle_model::Host;
use rekindle_protocol::methods::HostView;
use rekindle_protocol::{Code, Error, Remedy};
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

pub(crate) use self::forward::{
    Forwarded, Reply, ask, ask_all, ask_patiently, catch_up_if_reachable, catch_up_with,
};
pub(crate) use self::list::List;
use self::mux::Mux;
pub(crate) use self::mux::{Stream, join};
pub use self::relay::relay;
pub use self::ssh::{Remote, TOO_OLD};
use crate::background::log;
use crate::server::Shared;

const QUICK_LOGIN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Hosts(Mutex<BTreeMap<Host, (Arc<Link>, AbortHandle)>>);

pub(crate) struct Link {
    pub(crate) host: Host,
    remote: Remote,
    status: watch::Sender<Status>,
    /// Someone wants it, so the pause before the next try is cut short.
    wanted: Notify,
}

#[derive(Clone)]
enum Status {
    /// The first try is under way, or the host has just been reached and the mirror is catching up.
    Connecting,
    Up {
        mux: Mux,
        /// The last of its events that the mirror has.
        cursor: u64,
    },
    Down(Error),
}

pub(crate) async fn start(server: &Shared) {
    let List(hosts) = match List::read(&server.paths) {
        Ok(list) => list,
        Err(error) => return tracing::error!("{error}"),
    };
    let gone =
        Vec::from_iter(server.world().mirrors.keys().copied().filter(|it| !hosts.contains_key(it)));
    hosts.into_iter().for_each(|(host, remote)| _ = connect(server, host, remote));
    log(server.store.run(|state| gone.into_iter().try_for_each(|it| state.forget_host(it))).await);
}

pub(crate) fn connect(server: &Shared, host: Host, remote: Remote) -> Arc<Link> {
    let status = watch::Sender::new(Status::Connecting);
    let link = Arc::new(Link { host, remote, status, wanted: Notify::new() });
    // What the last server knew of the host must not pass for its present state.
    drop(connect::cut_off(server, host, format!("connecting to {host}")));
    let task = tokio::spawn(connect::keep_connected(server.clone(), link.clone()));
    server.hosts.lock().insert(host, (link.clone(), task.abort_handle()));
    link
}

pub(crate) async fn disconnect(server: &Shared, host: Host) -> Result<(), Error> {
    if let Some((link, task)) = server.hosts.lock().remove(&host) {
        task.abort();
        link.status.send_replace(Status::Down(unknown(&host.to_string())));
    }
    server.store.run(move |state| state.forget_host(host)).await
}

pub(crate) fn unknown(host: &str) -> Error {
    let message = format!("there is no host {:?}", rekindle_model::text::one_line(host));
    Error::new(Code::UnknownHost, message, Remedy::command("host ls", "lists them"))
}

impl Hosts {
    pub(crate) fn link(&self, host: Host) -> Option<Arc<Link>> {
        self.lock().get(&host).map(|it| it.0.clone())
    }

    fn link_to_pane(&self, pane: &str) -> Option<Arc<Link>> {
        self.link(Host::split(pane)?.0)
    }

    pub(crate) fn links(&self) -> Vec<Arc<Link>> {
        self.lock().values().map(|it| it.0.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Host, (Arc<Link>, AbortHandle)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link {
    pub(crate) fn view(&self, server: &Shared) -> HostView {
        let (Remote { destination, command }, status) =
            (self.remote.clone(), self.status.borrow().clone());
        HostView {
            name: self.host,
            destination,
            command,
            reachable: matches!(status, Status::Up { .. }),
            problem: if let Status::Down(error) = status { Some(error) } else { None },
            panes: server.world().panes_abroad().filter(|it| it.host == Some(self.host)).count(),
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        matches!(*self.status.borrow(), Status::Up { .. })
    }

    /// It waits for the first try, and for a moment in case a host that was down is back.
    pub(crate) async fn open(&self) -> Result<Mux, Error> {
        let is_back = self.until(|status| (!matches!(status, Status::Down(_))).then_some(()));
        _ = tokio::time::timeout(QUICK_LOGIN, is_back).await;
        self.until(|status| match status {
            Status::Connecting => None,
            Status::Up { mux, .. } => Some(Ok(mux.clone())),
            Status::Down(error) => Some(Err(error.clone())),
        })
        .await
    }

    async fn until<T>(&self, check: impl Fn(&Status) -> Option<T>) -> T {
        let mut status = self.status.subscribe();
        if matches!(*status.borrow(), Status::Down(_)) {
            self.wanted.notify_waiters();
        }
        loop {
            if let Some(answer) = check(&status.borrow_and_update()) {
                return answer;
            }
            _ = status.changed().await;
        }
    }
}
