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
    pub(crate) token_hash: String,
    pub(crate) is_read_only: bool,
    paired: i64,
    pub(crate) last_seen: i64,
    pub(crate) subscription: Option<Subscription>,
    pub(crate) push_problem: Option<String>,
}

impl Device {
    pub(crate) fn view(&self) -> DeviceView {
        let Self { id, name, is_read_only, paired, last_seen, push_problem, .. } = self.clone();
        DeviceView {
            id,
            name,
            read_only: is_read_only,
            push: self.subscription.is_some(),
            push_problem,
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
            name: as_name(name),
            token_hash: hash(&token),
            is_read_only,
            paired: now,
            last_seen: now,
            subscription: None,
            push_problem: None,
        });
        token
    }

    /// For a new code that is used by the holder of `token`, if there is one. Returns its token,
    /// which is a new one if its access changes, so that no connection keeps the old access.
    pub(crate) fn pair_again(
        &mut self,
        token: &str,
        is_read_only: bool,
        random: [u8; 32],
    ) -> Option<String> {
        let device = self.devices.iter_mut().find(|it| it.token_hash == hash(token))?;
        let token = match device.is_read_only == is_read_only {
            true => token.to_owned(),
            false => BASE64_URL_SAFE_NO_PAD.encode(random),
        };
        (device.token_hash, device.is_read_only) = (hash(&token), is_read_only);
        Some(token)
    }

    pub(crate) fn holder_of(&self, token: &str) -> Option<&Device> {
        let hash = hash(token);
        self.devices.iter().find(|it| it.token_hash == hash)
    }

    pub(crate) fn change_device(&mut self, id: &str, change: impl FnOnce(&mut Device)) {
        self.devices.iter_mut().find(|it| it.id == id).map(change);
    }

    pub(crate) fn rename(&mut self, wanted: &str, name: &str) -> Result<DeviceView, Error> {
        let (index, name) = (self.index_of(wanted)?, as_name(name));
        if name.is_empty() {
            return Err(Error::new(
                Code::Usage,
                "the name is empty",
                "give one, such as \"Pixel\"",
            ));
        }
        self.devices[index].name = name;
        Ok(self.devices[index].view())
    }

    /// `wanted` is an id, or a name that only one device has.
    pub(crate) fn index_of(&self, wanted: &str) -> Result<usize, Error> {
        let mut named = (0..self.devices.len()).filter(|&it| self.devices[it].name == wanted);
        let problem = match (
            self.devices.iter().position(|it| it.id == wanted),
            named.next(),
            named.next(),
        ) {
            (Some(index), ..) | (_, Some(index), None) => return Ok(index),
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

fn as_name(text: &str) -> String {
    printable(text).chars().take(LONGEST_NAME).collect()
}

/// A token is 256 random bits, so it needs neither salt nor a slow hash.
pub(crate) fn hash(token: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, token.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_pairs_again_stays_itself_and_takes_the_new_access() {
        let mut stored = Stored::default();
        let first = stored.pair("phone", false, [1; 32], 0);
        assert_eq!(stored.pair_again(&first, false, [2; 32]).as_ref(), Some(&first));
        let second = stored.pair_again(&first, true, [3; 32]).unwrap();
        let view = stored.holder_of(&second).unwrap().view();
        assert_eq!((view.id.as_str(), view.name.as_str(), view.read_only), ("dev1", "phone", true));
        assert_eq!(stored.pair_again(&first, false, [4; 32]), None);
    }

    #[test]
    fn the_devices_of_the_first_release_are_read() {
        let stored = r#"{"format":1,"is_on":true,"settings":{},"paired":1,"devices":[{"id":"dev1",
            "name":"phone","token_hash":"x","is_read_only":false,"paired":1,"last_seen":2,
            "subscription":{"endpoint":"e","keys":{"p256dh":"p","auth":"a"}}}]}"#;
        assert!(serde_json::from_str::<Stored>(stored).unwrap().devices[0].view().push);
    }
}
