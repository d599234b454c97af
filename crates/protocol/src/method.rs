//! What a method's definition says beside its types: who may call it, and which machine answers.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Routing};

/// The parameters of a request. The `method!` macro in [`crate::methods`] implements it.
pub trait Method: Default + Serialize + DeserializeOwned + JsonSchema {
    const NAME: &str;
    const ACCESS: Access;
    type Reply: Send + Serialize + DeserializeOwned + JsonSchema;

    /// How the request reaches a host that it names. `None` if this server always answers it.
    fn route(&mut self) -> Option<Routing<'_, Self::Reply>> {
        None
    }

    /// Resets the parameters that only a caller on the same machine may give. With `env`, a mere
    /// list could name any directory to read or any `git` to run.
    fn clear_local(&mut self) {}

    /// Records which device has sent the request, for a method that keeps that.
    fn set_sender(&mut self, _sender: &str) {}
}

/// Who may call a method. The socket's own user may call every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// No paired device.
    Socket,
    /// A paired device that is not read-only.
    Control,
    /// Any paired device.
    View,
}

/// The paired device on whose behalf the web endpoint makes a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    /// What a pane's queue calls it.
    pub sender: String,
    pub read_only: bool,
}

impl Access {
    pub fn admit(self, device: &Device) -> Result<(), Error> {
        match self {
            Self::Socket => Err(Error::not_for_devices()),
            Self::Control if device.read_only => Err(Error::read_only()),
            Self::Control | Self::View => Ok(()),
        }
    }
}
