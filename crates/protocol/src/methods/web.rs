//! The methods that run the web endpoint. None of them can be called through it.

use std::path::PathBuf;

use rekindle_model::{Escaped, PaneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::view::Attachment;

method! {
    /// It stays on until `web.stop`, across restarts.
    "web.start", StartWeb {
        /// Without them, those that it last had.
        pub settings: Option<WebSettings>,
    } -> WebStatus,
    access: Socket,
}

method! { "web.stop", StopWeb {} -> (), access: Socket }
method! { "web.status", ShowWeb {} -> WebStatus, access: Socket }

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WebSettings {
    /// An IP address or `localhost`, a port, or both. Any address but loopback means TLS.
    pub listen: Option<String>,
    /// Where devices reach it, if that is through a proxy or by a name.
    pub url: Option<String>,
    /// Without it, one is made.
    pub certificate: Option<Certificate>,
}

/// The paths of two PEM files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Certificate {
    #[serde(with = "Escaped")]
    pub chain: PathBuf,
    #[serde(with = "Escaped")]
    pub key: PathBuf,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WebStatus {
    pub on: bool,
    pub listen: Option<String>,
    pub url: Option<String>,
    /// The SHA-256 of the certificate, if Rekindle has made that.
    pub fingerprint: Option<String>,
    /// Why it does not listen, though it is on.
    pub problem: Option<String>,
}

method! {
    /// A code that pairs one device.
    "web.pair", OfferPairing {
        #[serde(default)]
        pub read_only: bool,
    } -> Pairing,
    access: Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub code: String,
    pub link: String,
    pub expires_in_ms: u64,
}

method! { "web.devices", ListDevices {} -> Vec<DeviceView>, access: Socket }

method! {
    "web.rename", RenameDevice {
        /// An id, or a name that only one has.
        pub device: String,
        pub name: String,
    } -> DeviceView,
    access: Socket,
}

method! {
    /// Its connections end at once, and the prompts that it has queued are taken back.
    "web.revoke", RevokeDevice {
        /// An id, or a name that only one has.
        pub device: String,
    } -> Revocation,
    access: Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Revocation {
    #[serde(flatten)]
    pub device: DeviceView,
    #[serde(default)]
    pub prompts: Vec<LeftPrompt>,
}

/// A prompt that a device had queued when its pairing ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LeftPrompt {
    pub pane: PaneId,
    /// The key that it was queued with.
    #[serde(default)]
    pub key: String,
    /// Only its start, if it has a `problem`.
    pub text: String,
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// Why it could not be taken back, so that the agent may still get it.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceView {
    pub id: String,
    pub name: String,
    pub read_only: bool,
    /// It gets Web Push.
    pub push: bool,
    /// Why the last push failed, or why push has turned itself off.
    pub push_problem: Option<String>,
    /// Seconds since 1970, as is `last_seen`.
    pub paired: i64,
    pub last_seen: i64,
}
