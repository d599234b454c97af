//! The requests to an ntfy server. `topic` is the URL from the user's config.

use rekindle_protocol::view::Notification;

use super::is_urgent;
use super::post::Post;

pub(super) fn publish(topic: &str, notification: &Notification, link: Option<&str>) -> Post {
    let notice = &notification.notice;
    let priority = if is_urgent(notification) { "high" } else { "default" };
    // For an empty message, ntfy would show "triggered".
    let body = if notice.body.is_empty() { &notice.title } else { &notice.body };
    let query = [("title", notice.title.as_str()), ("priority", priority)].into_iter();
    let query = query.chain(link.map(|link| ("click", link)));
    Post {
        query: query.map(|(name, it)| (name, it.to_owned())).collect(),
        headers: vec![("x-sequence-id", sequence_id(notification))],
        ..Post::new(topic, body.as_str())
    }
}

/// Has the topic's subscribers dismiss it.
pub(super) fn clear(topic: &str, notification: &Notification) -> Post {
    let (path, query) = topic.split_at(topic.find('?').unwrap_or(topic.len()));
    let url = format!("{}/{}/clear{query}", path.trim_end_matches('/'), sequence_id(notification));
    Post { is_put: true, ..Post::new(&url, "") }
}

/// With its time, because several machines may share a topic and each counts from one.
fn sequence_id(notification: &Notification) -> String {
    format!("rekindle-{}-{}", notification.id, notification.time)
}
