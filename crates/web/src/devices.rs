//! The paired devices. Of a token, only its hash is kept.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rekindle_model::text::{one_line, printable};
use rekindle_protocol::methods::DeviceView;
use rekindle_protocol::web::Subscription;
use rekindle_protocol::{Code, Error, Remedy};
use serde::{Deserialize, Serialize};

use crate::store::Stored;

const LONGEST_NAME: usize = 60;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Device {
    pub(crate) id: String,
    pub(crate) name: String,
    token_hash: String,
    pub(crate) is_read_only: bool,
    paired: i64,
    pub(crate) last_seen: i64,
    pub(crate) subscription: Option<Subscription>,
}

impl Device {
    pub(crate) fn view(&self) -> DeviceView {
        let Self { id, name, is_read_only, paired, last_seen, subscription, .. } = self.clone();
        DeviceView {
            id,
            name,
            read_only: is_read_only,
            push: subscription.is_some(),
            paired,
            last_seen,
        }
    }
}

impl Stored {
    /// Returns its token.
    pub(crate) fn pair(
        &mut self,
        name: &str,
        is_read_only: bool,
        random: [u8; 32],
        now: i64,
    ) -> String {
        let token = BASE64_URL_SAFE_NO_PAD.encode(random);
        self.paired += 1;
        self.devices.push(Device {
            id: format!("dev{}", self.paired),
            name: printable(name).chars().take(LONGEST_NAME).collect(),
            token_hash: hash(&token),
            is_read_only,
            paired: now,
            last_seen: now,
            subscription: None,
        });
        token
    }

    pub(crate) fn holder_of(&self, token: &str) -> Option<&Device> {
        let hash = hash(token);
        self.devices.iter().find(|it| it.token_hash == hash)
    }

    pub(crate) fn change_device(&mut self, id: &str, change: impl FnOnce(&mut Device)) {
        self.devices.iter_mut().find(|it| it.id == id).map(change);
    }

    pub(crate) fn revoke(&mut self, wanted: &str) -> Result<Device, Error> {
        let mut named = (0..self.devices.len()).filter(|&it| self.devices[it].name == wanted);
        let problem = match (
            self.devices.iter().position(|it| it.id == wanted),
            named.next(),
            named.next(),
        ) {
            (Some(index), ..) | (_, Some(index), None) => return Ok(self.devices.remove(index)),
            (_, Some(_), Some(_)) => "several devices are called",
            (_, None, _) => "there is no device",
        };
        let message = format!("{problem} {:?}", one_line(wanted));
        Err(Error::new(
            Code::UnknownDevice,
            message,
            Remedy::command("web devices", "lists their ids"),
        ))
    }
}

/// A token is 256 random bits, so it needs neither salt nor a slow hash.
fn hash(token: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, token.as_bytes()))
}
