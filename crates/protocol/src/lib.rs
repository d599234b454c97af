//! The public protocol, and clients for it.
//!
//! A request is one line of JSON, and so is its reply. After `pane.attach`, the connection carries
//! the [`stream`] of that pane instead.

mod async_client;
mod client;
mod decision;
mod error;
mod method;
pub mod methods;
mod paths;
mod qualify;
mod routing;
mod setback;
pub mod socket;
mod status;
pub mod stream;
pub mod usage;
pub mod view;
pub mod web;

pub use async_client::AsyncClient;
pub use client::Client;
pub use error::{Code, Error};
pub use method::{Access, Device, Method};
pub use paths::{AGENTS_VARIABLE, Paths, config_home, make_private_dir};
pub use qualify::Qualify;
pub use rekindle_agents::environment::{HOME_VARIABLE, PANE_VARIABLE};
pub use rekindle_model::Remedy;
pub use routing::{Address, AfterReply, InOutage, Routing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const VERSION: u32 = 1;

/// The longest request line, in bytes. It leaves room for the largest command line and environment.
pub const LONGEST_REQUEST: usize = 8 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// The version that the client speaks.
    pub v: u32,
    /// Comes back in the response.
    #[serde(default)]
    pub id: Value,
    pub method: String,
    #[serde(default)]
    pub params: serde_json::Map<String, Value>,
    /// It limits the request to what that device may do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
}

#[derive(Debug, Serialize)]
pub struct Response<T> {
    pub id: Value,
    #[serde(flatten)]
    pub outcome: Outcome<T>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome<T> {
    Result(T),
    Error(Error),
}

/// A [`Response`], as clients read it. A flattened one would be parsed into a tree first.
#[derive(Deserialize)]
struct Received<T> {
    result: Option<T>,
    error: Option<Error>,
}

impl<T: DeserializeOwned> Received<T> {
    fn into_result(self) -> Result<T, Error> {
        match (self.error, self.result) {
            (Some(error), _) => Err(error),
            (None, Some(reply)) => Ok(reply),
            (None, None) => serde_json::from_str("null").map_err(Error::strange_reply),
        }
    }
}
