//! Takes a notification to phones: by Web Push, through ntfy, or to a webhook.

mod post;
pub(crate) mod web_push;

use rekindle_model::Attention;
use rekindle_protocol::methods::WebStatus;
use rekindle_protocol::view::{Delivery, Notification};
use serde_json::json;

use self::post::Post;
use crate::store::Store;

pub(crate) async fn send(
    store: &Store,
    notification: &Notification,
    web: WebStatus,
    ntfy: Option<&str>,
    webhook: Option<&str>,
) -> Vec<Delivery> {
    let link = web.url.zip(notification.pane).map(|(url, pane)| format!("{url}/#/{pane}"));
    let post = async |post: Option<Post>| Some(post?.send().await);
    let (phone, ntfy, webhook) = tokio::join!(
        web_push::send(store, notification, web.on),
        post(ntfy.map(|url| for_ntfy(url, notification, link.as_deref()))),
        post(webhook.map(|url| for_webhook(url, notification, link.as_deref()))),
    );
    let phone = phone.map(|sent| Delivery::new("phone", sent));
    let posts = [("ntfy", ntfy), ("webhook", webhook)].into_iter();
    let posts = posts.filter_map(|(channel, sent)| Some(Delivery::new(channel, sent?)));
    phone.into_iter().chain(posts).collect()
}

fn is_urgent(notification: &Notification) -> bool {
    notification.notice.attention >= Attention::InputRequired
}

fn for_ntfy(url: &str, notification: &Notification, link: Option<&str>) -> Post {
    let notice = &notification.notice;
    let priority = if is_urgent(notification) { "high" } else { "default" };
    // For an empty message, ntfy would show "triggered".
    let body = if notice.body.is_empty() { &notice.title } else { &notice.body };
    let query = [("title", notice.title.as_str()), ("priority", priority)].into_iter();
    let query = query.chain(link.map(|link| ("click", link)));
    Post {
        query: query.map(|(name, it)| (name, it.to_owned())).collect(),
        ..Post::new(url, body.as_str())
    }
}

fn for_webhook(url: &str, notification: &Notification, link: Option<&str>) -> Post {
    let mut body = json!(notification);
    body["link"] = link.into();
    Post {
        headers: vec![("content-type", "application/json".to_owned())],
        ..Post::new(url, body.to_string())
    }
}
