//! Reading the event stream.

use std::cell::LazyCell;

use rekindle_model::text;
use rekindle_protocol::view::{Event, LAYOUT_UPDATED};
use rekindle_protocol::{Code, Error};

use super::Store;
use crate::Answer;

impl Store {
    /// The next few events, with no gap before them. The cursor moves past them.
    pub(crate) async fn events_after(&self, cursor: &mut i64) -> Answer<Vec<Event>> {
        let (events, mut next);
        next = *cursor;
        (events, *cursor) = self
            .run(move |state| {
                if !state.db.cursors()?.contains(&next) {
                    return Err(cursor_expired(&next.to_string()));
                }
                let mut events = state.db.next_events(&mut next)?;
                let layout = LazyCell::new(|| state.whole_layout());
                for event in events.iter_mut().filter(|event| event.kind == LAYOUT_UPDATED) {
                    event.layout = Some(layout.clone());
                }
                Ok((events, next))
            })
            .await?;
        Ok(events)
    }
}

pub(crate) fn cursor_expired(cursor: &str) -> Error {
    let message = format!("the events after cursor {:?} are not kept", text::one_line(cursor));
    Error::new(
        Code::CursorExpired,
        message,
        "follow from now on, and catch up with the list of panes and the inbox",
    )
}
