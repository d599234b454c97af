//! Takes a notification to phones, by Web Push, through ntfy or to a webhook, and withdraws it.

mod ntfy;
mod post;
pub(crate) mod sealing;
pub(crate) mod web_push;

use rekindle_model::{Attention, NoticeKind, NotificationId};
use rekindle_protocol::view::{Delivery, Notification};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::post::Post;
use crate::Web;

/// A notification, with all that sending or withdrawing it needs.
pub struct Parcel<'a> {
    pub notification: &'a Notification,
    /// Each push tells a browser to stop showing these.
    pub recently_read: Vec<NotificationId>,
    pub ntfy: Option<&'a str>,
    pub webhook: Option<&'a str>,
}

/// Where a notification has gone and can be withdrawn from. It is stored.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    devices: Vec<String>,
    ntfy: bool,
}

impl Web {
    /// Returns the outcome for each channel that is set up. No try begins once `stop` is cancelled.
    ///
    /// Only a request has a receipt. A withdrawal is itself a message, which a browser must show
    /// and ntfy counts, and only a request is wrong to leave standing.
    pub async fn push(
        &self,
        parcel: &Parcel<'_>,
        stop: &CancellationToken,
    ) -> (Vec<Delivery>, Option<Receipt>) {
        let (web, notification) = (self.status().await, parcel.notification);
        let link = web.url.map(|url| link(&url, notification));
        let post = async |post: Option<Post>| Some(post?.send(stop).await);
        let (pushed, ntfy, webhook) = tokio::join!(
            web_push::send(&self.shared.store, parcel, web.on, stop),
            post(parcel.ntfy.map(|url| ntfy::publish(url, notification, link.as_deref()))),
            post(parcel.webhook.map(|url| for_webhook(url, notification, link.as_deref()))),
        );
        let phone = pushed.outcome().map(|sent| Delivery::new("phone", sent));
        let receipt = Receipt { devices: pushed.reached, ntfy: matches!(ntfy, Some(Ok(()))) };
        let posts = [("ntfy", ntfy), ("webhook", webhook)].into_iter();
        let posts = posts.filter_map(|(channel, sent)| Some(Delivery::new(channel, sent?)));
        let is_request = notification.notice.kind == NoticeKind::Blocked;
        let receipt = Some(receipt).filter(|it| is_request && *it != Receipt::default());
        (phone.into_iter().chain(posts).collect(), receipt)
    }

    pub async fn withdraw(&self, parcel: &Parcel<'_>, receipt: &Receipt) {
        let never = CancellationToken::new();
        let is_on = self.status().await.on;
        let devices = if is_on { receipt.devices.as_slice() } else { &[] };
        tokio::join!(web_push::withdraw(&self.shared.store, parcel, devices), async {
            if let Some(url) = parcel.ntfy.filter(|_| receipt.ntfy) {
                // An ntfy server from before 2.16 cannot do it, and answers 404.
                _ = ntfy::clear(url, parcel.notification).send(&never).await;
            }
        });
    }
}

/// Where the page shows it.
fn link(url: &str, notification: &Notification) -> String {
    match notification.pane {
        Some(pane) => format!("{url}/#/{pane}"),
        None => format!("{url}/#/message/{}", notification.id),
    }
}

fn is_urgent(notification: &Notification) -> bool {
    notification.notice.attention >= Attention::InputRequired
}

fn for_webhook(url: &str, notification: &Notification, link: Option<&str>) -> Post {
    let mut body = json!(notification);
    body["link"] = link.into();
    Post {
        headers: vec![("content-type", "application/json".to_owned())],
        ..Post::new(url, body.to_string())
    }
}
