//! Notices a link that has fallen silent. `ssh` has a check of its own, but makes none on a
//! connection that it shares with the user's master.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rekindle_protocol::methods::ServerStatus;
use rekindle_protocol::{Error, Method};
use tokio::time::{sleep, timeout};

use super::Mux;

const BETWEEN_BEATS: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// The multiplexer's own messages are less than this.
const SMALLEST_TRAFFIC: usize = 1024;

/// Returns once it is dead. `received` counts the bytes that have come over it.
pub(super) async fn until_silent(mux: Mux, received: &AtomicUsize) -> Result<(), Error> {
    let mut client = mux.client().await?;
    loop {
        sleep(BETWEEN_BEATS).await;
        let mut beat =
            pin!(client.call_by_name::<serde::de::IgnoredAny>(ServerStatus::NAME, ServerStatus {}));
        loop {
            received.store(0, Ordering::Relaxed);
            match timeout(LONGEST_SILENCE, &mut beat).await {
                Ok(Err(error)) => return Err(error),
                Ok(Ok(_)) => break,
                // On a slow link, the reply may be behind a large one.
                Err(_) if received.load(Ordering::Relaxed) >= SMALLEST_TRAFFIC => {}
                Err(_) => return Ok(()),
            }
        }
    }
}
