//! Web Push: encrypted for one browser (RFC 8291), and signed for its push service (RFC 8292).

use std::fmt;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use axum::http::Uri;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use rekindle_protocol::view::Notification;
use rekindle_protocol::web::Subscription;
use rekindle_protocol::{Code, Error};
use serde_json::json;
use tokio::task::JoinSet;
use web_push_native::Auth;
use web_push_native::p256::PublicKey;

use super::is_urgent;
use super::post::{Post, Refusal};
use crate::store::Store;

/// Seconds for which a push waits for a phone that is off, and its signature holds.
const LASTS: i64 = 12 * 3600;
/// Apple's service wants some way to reach the sender, and refuses one at `localhost`.
const CONTACT: &str = "mailto:rekindle@example.com";

pub(crate) struct Signer(EcdsaKeyPair);

struct Recipient {
    /// The push service's origin.
    audience: String,
    key: PublicKey,
    secret: Auth,
}

pub(super) enum Undelivered {
    EndpointOff,
    /// The cause for each device that it did not reach.
    Devices(Vec<String>),
}

impl fmt::Display for Undelivered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EndpointOff => f.write_str("the web endpoint is off"),
            Self::Devices(causes) => f.write_str(&causes.join("; ")),
        }
    }
}

/// `None` if no device has asked for pushes.
pub(super) async fn send(
    store: &Store,
    notification: &Notification,
    is_on: bool,
) -> Option<Result<(), Undelivered>> {
    let (mut posts, mut problems) = (JoinSet::new(), Vec::new());
    for device in store.read().ok()?.devices {
        let Some(subscription) = device.subscription.clone() else { continue };
        if !is_on {
            return Some(Err(Undelivered::EndpointOff));
        }
        match Signer::load(store).and_then(|it| it.post(&subscription, notification)) {
            Ok(post) => _ = posts.spawn(async { (device, post.send().await) }),
            Err(error) => problems.push(error.message),
        }
    }
    if posts.is_empty() && problems.is_empty() {
        return None;
    }
    for (device, sent) in posts.join_all().await {
        if let Err(Refusal::Status(404 | 410)) = sent {
            // The browser has given that subscription up.
            let forget = |it: &mut crate::Device| {
                _ = it.subscription.take_if(|it| Some(&*it) == device.subscription.as_ref())
            };
            _ = store.edit(|stored| stored.change_device(&device.id, forget));
        }
        problems.extend(sent.err().map(|cause| format!("for {}, {cause}", device.id)));
    }
    Some(if problems.is_empty() { Ok(()) } else { Err(Undelivered::Devices(problems)) })
}

pub(crate) fn check(subscription: &Subscription) -> Result<(), Error> {
    Recipient::of(subscription).map(drop)
}

impl Recipient {
    /// Only HTTPS, so that a device cannot have us post to whatever else listens here.
    fn of(Subscription { endpoint, keys }: &Subscription) -> Result<Self, Error> {
        let parse = || {
            let uri = endpoint.parse::<Uri>().ok().filter(|it| it.scheme_str() == Some("https"))?;
            let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
            Some(Self {
                audience: format!("https://{}", uri.authority()?),
                key: PublicKey::from_sec1_bytes(&decode(&keys.p256dh)?).ok()?,
                secret: <[u8; 16]>::try_from(decode(&keys.auth)?).ok()?.into(),
            })
        };
        let hint = "it needs an https endpoint, and the keys as a browser gives them";
        parse().ok_or_else(|| Error::new(Code::Usage, "that is no push subscription", hint))
    }
}

impl Signer {
    pub(crate) fn load(store: &Store) -> Result<Self, Error> {
        let random = SystemRandom::new();
        let make =
            || Ok(EcdsaKeyPair::generate_pkcs8(&ES256, &random).map_err(failed)?.as_ref().to_vec());
        let key = store.keep("push.key", make)?;
        EcdsaKeyPair::from_pkcs8(&ES256, &key).map(Self).map_err(failed)
    }

    pub(crate) fn public_key(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    fn post(
        &self,
        subscription: &Subscription,
        notification: &Notification,
    ) -> Result<Post, Error> {
        let Recipient { audience, key, secret } = Recipient::of(subscription)?;
        let message = json!(Notification { delivery: Vec::new(), ..notification.clone() });
        let body =
            web_push_native::encrypt(message.to_string().into(), &key, &secret).map_err(failed)?;
        let headers = vec![
            (
                "authorization",
                format!("vapid t={}, k={}", self.token(&audience)?, self.public_key()),
            ),
            ("content-encoding", "aes128gcm".to_owned()),
            ("content-type", "application/octet-stream".to_owned()),
            ("ttl", LASTS.to_string()),
            ("urgency", if is_urgent(notification) { "high" } else { "normal" }.to_owned()),
        ];
        Ok(Post { headers, ..Post::new(&subscription.endpoint, body) })
    }

    fn token(&self, audience: &str) -> Result<String, Error> {
        let claims = json!({ "aud": audience, "exp": crate::now() + LASTS, "sub": CONTACT });
        let parts = [json!({ "typ": "JWT", "alg": "ES256" }), claims];
        let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes()).map_err(failed)?;
        Ok(format!("{signed}.{}", BASE64.encode(signature)))
    }
}

fn failed(cause: impl fmt::Display) -> Error {
    Error::failed("use the key for Web Push", cause)
}
