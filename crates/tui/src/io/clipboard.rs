//! Copies to the desktop's clipboard and to the terminal's. Not every terminal takes OSC 52, but
//! over ssh only that reaches the user.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rekindle_agents::environment::Environment;
use rekindle_os::desktop;

/// One thread feeds the desktop's clipboard, and skips to the latest text when it falls behind.
pub(super) struct Clipboard {
    latest: Arc<Mutex<String>>,
    changed: mpsc::SyncSender<()>,
}

impl Clipboard {
    pub(super) fn new(environment: &Environment) -> Self {
        let (latest, (changed, changes)) = (Arc::<Mutex<String>>::default(), mpsc::sync_channel(1));
        let (shared, environment) = (latest.clone(), environment.clone());
        std::thread::spawn(move || {
            for () in changes {
                let text = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
                desktop::copy(&text, &environment);
            }
        });
        Self { latest, changed }
    }

    /// Hands the text to the desktop's clipboard, and returns the sequence for the terminal's.
    pub(super) fn copy(&self, text: String) -> String {
        let sequence = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(&text));
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = text;
        _ = self.changed.try_send(());
        sequence
    }
}
