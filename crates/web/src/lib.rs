//! The web endpoint. It runs in the server's process, but as a client of the public protocol.

mod address;
mod devices;
mod http;
mod listen;
mod pairing;
mod push;
mod revoking;
mod store;
mod tls;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rekindle_os::clock::now;
use rekindle_protocol::methods::{DeviceView, Pairing, Revocation, WebSettings, WebStatus};
use rekindle_protocol::{AsyncClient, Code, Error, Remedy};
use tokio::net::UnixStream;

use self::address::Address;
use self::devices::Device;
use self::listen::Listening;
use self::pairing::Pairings;
pub use self::push::{Parcel, Receipt};
use self::store::Store;

pub type Dial = Box<dyn Fn() -> std::io::Result<UnixStream> + Send + Sync>;
type Upstream = AsyncClient<UnixStream>;

/// At boot, the network may come up after the server.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Web {
    shared: Arc<Shared>,
    endpoint: Arc<tokio::sync::Mutex<Endpoint>>,
}

/// What outlasts a change of the settings.
struct Shared {
    store: Store,
    dial: Dial,
    pairings: Mutex<Pairings>,
    /// Each revocation holds a share of it, so that a farewell can wait for its prompts.
    revoking: tokio::sync::RwLock<()>,
}

enum Endpoint {
    Off,
    On(Listening),
    Failed(Error),
}

impl Shared {
    fn upstream(&self) -> Result<Upstream, Error> {
        (self.dial)().map(Upstream::new).map_err(Error::lost)
    }

    fn pairings(&self) -> MutexGuard<'_, Pairings> {
        self.pairings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Web {
    pub fn new(directory: PathBuf, dial: Dial) -> Self {
        let (store, revoking) = (Store::new(directory), Default::default());
        let shared = Shared { store, dial, pairings: Mutex::default(), revoking };
        Self { shared: shared.into(), endpoint: Arc::new(Endpoint::Off.into()) }
    }

    /// Turns the endpoint on as the server starts, if it was on before.
    pub async fn come_back(&self) {
        tokio::spawn(self.shared.clone().expire_prompts());
        let mut endpoint = self.endpoint.lock().await;
        *endpoint = self.as_stored();
        if let Endpoint::Failed(error) = &*endpoint {
            tracing::error!("the web endpoint is down: {error}");
            tokio::spawn(self.clone().keep_trying());
        }
    }

    /// Returns once the port is free. The next server turns the endpoint on again.
    pub async fn step_aside(&self) {
        self.endpoint.lock().await.close().await;
    }

    /// If the new settings do not work, the old ones stay.
    pub async fn start(&self, settings: Option<WebSettings>) -> Result<WebStatus, Error> {
        http::page::require()?;
        let (mut endpoint, stored) = (self.endpoint.lock().await, self.shared.store.read()?);
        let settings = settings.unwrap_or(stored.settings.clone());
        // A certificate of the user's own may have been renewed.
        let is_same = settings == stored.settings && settings.certificate.is_none();
        if !(is_same && matches!(*endpoint, Endpoint::On(_))) {
            let address = Address::of(&settings)?;
            endpoint.close().await;
            let started =
                Listening::start(&self.shared, address, &settings).and_then(|listening| {
                    // The system may have chosen the port.
                    let settings =
                        WebSettings { listen: listening.status.listen.clone(), ..settings };
                    self.shared.store.edit(|it| (it.is_on, it.settings) = (true, settings))?;
                    Ok(listening)
                });
            match started {
                Ok(listening) => *endpoint = Endpoint::On(listening),
                Err(error) => {
                    *endpoint = self.as_stored();
                    return Err(error);
                }
            }
        }
        Ok(endpoint.status())
    }

    pub async fn stop(&self) -> Result<(), Error> {
        self.step_aside().await;
        *self.shared.pairings() = Pairings::default();
        self.shared.store.edit(|it| it.is_on = false)
    }

    pub async fn status(&self) -> WebStatus {
        self.endpoint.lock().await.status()
    }

    pub async fn offer_pairing(&self, is_read_only: bool) -> Result<Pairing, Error> {
        let off = || {
            Error::new(
                Code::NotRunning,
                "the web endpoint is off",
                Remedy::command("web", "turns it on"),
            )
        };
        let url = self.status().await.url.ok_or_else(off)?;
        let code = self.shared.pairings().offer(random()?, is_read_only, Instant::now());
        // A browser never sends what is after the `#`.
        Ok(Pairing {
            link: format!("{url}/#pair={code}"),
            code,
            expires_in_ms: pairing::LASTS.as_millis() as u64,
        })
    }

    pub fn devices(&self) -> Result<Vec<DeviceView>, Error> {
        Ok(self.shared.store.read()?.devices.iter().map(Device::view).collect())
    }

    pub fn rename(&self, device: &str, name: &str) -> Result<DeviceView, Error> {
        self.shared.store.edit(|it| it.rename(device, name))?
    }

    pub async fn revoke(&self, device: String) -> Result<Revocation, Error> {
        self.shared.clone().revoke(device, false).await
    }

    fn as_stored(&self) -> Endpoint {
        let started = self.shared.store.read().and_then(|stored| {
            let start =
                || Listening::start(&self.shared, Address::of(&stored.settings)?, &stored.settings);
            stored.is_on.then(start).transpose()
        });
        started.map_or_else(Endpoint::Failed, |it| it.map_or(Endpoint::Off, Endpoint::On))
    }

    async fn keep_trying(self) {
        let mut pause = Duration::from_millis(250);
        loop {
            tokio::time::sleep(pause).await;
            let mut endpoint = self.endpoint.lock().await;
            let Endpoint::Failed(_) = *endpoint else { return };
            (*endpoint, pause) = (self.as_stored(), LONGEST_PAUSE.min(pause * 2));
        }
    }
}

impl Endpoint {
    async fn close(&mut self) {
        if let Self::On(listening) = std::mem::replace(self, Self::Off) {
            listening.close().await;
        }
    }

    fn status(&self) -> WebStatus {
        match self {
            Self::Off => WebStatus::default(),
            Self::On(listening) => listening.status.clone(),
            Self::Failed(error) => {
                WebStatus { on: true, problem: Some(error.to_string()), ..WebStatus::default() }
            }
        }
    }
}

/// What a device's queued prompts are marked with, also on other machines.
fn sender(device: &str) -> String {
    format!("{device}@{}", machine_name())
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    let filled = aws_lc_rs::rand::fill(&mut bytes);
    filled.map(|()| bytes).map_err(|cause| Error::failed("get random bytes", cause))
}

fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().to_lowercase()
}
