//! OSC 99, in which a notification may come in several pieces.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::Event;

/// Of a title or a body. The rest is dropped.
const LONGEST_TEXT: usize = 4096;

/// The notification that is being put together. A piece of another starts afresh.
#[derive(Default)]
pub(crate) struct Pieces {
    id: String,
    title: Vec<u8>,
    body: Vec<u8>,
}

impl Pieces {
    pub(crate) fn add(&mut self, command: &str) -> Option<Event> {
        let (metadata, payload) = command.split_once(';').unwrap_or((command, ""));
        let field = |key| metadata.split(':').find_map(|pair: &str| pair.strip_prefix(key));
        let id = field("i=").unwrap_or_default();
        if id != self.id {
            *self = Self { id: id.chars().take(LONGEST_TEXT).collect(), ..Self::default() };
        }
        let text = match field("p=").unwrap_or("title") {
            "title" => Some(&mut self.title),
            "body" => Some(&mut self.body),
            "icon" | "buttons" => None,
            // A query, or a request to close one.
            _ => return None,
        };
        if let Some(text) = text {
            let decoded =
                || STANDARD_NO_PAD.decode(payload.trim_end_matches('=')).unwrap_or_default();
            text.extend(if field("e=") == Some("1") { decoded() } else { payload.into() });
            text.truncate(LONGEST_TEXT);
        }
        if field("d=") == Some("0") {
            return None;
        }
        let Self { title, body, .. } = std::mem::take(self);
        let [title, body] = [title, body].map(|text| String::from_utf8_lossy(&text).into_owned());
        match (title.is_empty(), body.is_empty()) {
            (true, true) => None,
            (false, true) => Some(Event::Notification { title: body, body: title }),
            _ => Some(Event::Notification { title, body }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_make_one_notification_and_a_query_makes_none() {
        let mut pieces = Pieces::default();
        let events = ["i=q:p=?;", "i=1:d=0;Bu", "i=1:d=0;ild", "i=1:p=body:e=1;ZG9uZQ==", ";plain"];
        let said = |title: &str, body: &str| Event::Notification {
            title: title.into(),
            body: body.into(),
        };
        let events: Vec<_> = events.iter().filter_map(|piece| pieces.add(piece)).collect();
        assert_eq!(events, [said("Build", "done"), said("", "plain")]);
    }
}
