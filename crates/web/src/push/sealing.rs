//! A Web Push is encrypted for one browser (RFC 8291), and signed for its push service (RFC 8292).

use std::fmt;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use axum::http::Uri;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use rekindle_protocol::web::{Push, Subscription};
use rekindle_protocol::{Code, Error};
use serde_json::json;
use web_push_native::Auth;
use web_push_native::p256::PublicKey;

use super::post::Post;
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

    pub(super) fn post(
        &self,
        subscription: &Subscription,
        push: &Push,
        is_urgent: bool,
    ) -> Result<Post, Error> {
        let Recipient { audience, key, secret } = Recipient::of(subscription)?;
        let body = web_push_native::encrypt(json!(push).to_string().into(), &key, &secret)
            .map_err(failed)?;
        let headers = vec![
            (
                "authorization",
                format!("vapid t={}, k={}", self.token(&audience)?, self.public_key()),
            ),
            ("content-encoding", "aes128gcm".to_owned()),
            ("content-type", "application/octet-stream".to_owned()),
            ("ttl", LASTS.to_string()),
            ("urgency", if is_urgent { "high" } else { "normal" }.to_owned()),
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
