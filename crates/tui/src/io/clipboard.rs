//! Copies both ways: not every terminal takes OSC 52, and over ssh only that reaches the user.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rekindle_agents::environment::Environment;
use rekindle_os as os;

/// Each with the variable that shows its display.
const PROGRAMS: [(&str, &[&str]); 4] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--input", "--clipboard"]),
    ("WSL_DISTRO_NAME", &["clip.exe"]),
];

/// One thread feeds the system's, and skips to the latest text when it falls behind.
pub(super) struct Clipboard {
    latest: Arc<Mutex<String>>,
    changed: mpsc::SyncSender<()>,
}

impl Clipboard {
    pub(super) fn new(environment: &Environment) -> Self {
        let usable: Vec<_> =
            PROGRAMS.into_iter().filter(|it| environment.contains_key(it.0)).collect();
        let (latest, (changed, changes)) = (Arc::<Mutex<String>>::default(), mpsc::sync_channel(1));
        let shared = latest.clone();
        std::thread::spawn(move || {
            for () in changes {
                let text = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
                _ = usable.iter().any(|(_, argv)| feed(argv, &text).unwrap_or(false));
            }
        });
        Self { latest, changed }
    }

    /// Hands it to the system's clipboard, and returns the sequence for the terminal's.
    pub(super) fn copy(&self, text: String) -> String {
        let sequence = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(&text));
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = text;
        _ = self.changed.try_send(());
        sequence
    }
}

fn feed(argv: &[&str], text: &str) -> io::Result<bool> {
    let mut command = Command::new(argv[0]);
    os::detach(&mut command)
        .args(&argv[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    let written = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    Ok(child.wait()?.success() && matches!(written, Some(Ok(()))))
}
