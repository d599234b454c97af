//! `diff.paint`.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use rekindle_highlight::Painter;
use rekindle_protocol::methods::{MOST_PAINTED, Paint, Piece};
use rekindle_protocol::{Code, Error};

use crate::Answer;
use crate::background::blocking;
use crate::server::Shared;

/// How long the compiled grammars are kept after their last use.
const KEPT_FOR: Duration = Duration::from_secs(120);

pub(crate) async fn paint(server: Shared, Paint { path, lines }: Paint) -> Answer<Vec<Vec<Piece>>> {
    if lines.len() > MOST_PAINTED {
        let hint = format!("send up to {MOST_PAINTED} at a time");
        return Err(Error::new(Code::TooLarge, "those are too many lines to paint", hint));
    }
    let (painter, pieces) = blocking(move || {
        let mut shared = server.painter.lock().unwrap_or_else(PoisonError::into_inner);
        let painter: Arc<Painter> = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&painter);
        // The lock is held meanwhile, so that painting never takes more than one core.
        let pieces = painter.paint(&path, &lines);
        (painter, pieces)
    })
    .await?;
    tokio::spawn(async move {
        tokio::time::sleep(KEPT_FOR).await;
        if Arc::into_inner(painter).is_some() {
            rekindle_os::release_memory();
        }
    });
    Ok(pieces)
}
