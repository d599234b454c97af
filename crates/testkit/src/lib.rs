//! What the end-to-end tests stand on: an isolated instance, a terminal, and agents fake and real.
//!
//! Everything here panics on failure, since its only callers are tests.
#![allow(clippy::unwrap_used)]

mod call;
mod disk;
mod fake;
mod git;
mod instance;
mod outer;
mod real;
mod real_agent;
mod sshd;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use call::{Call, Finished, Running};
pub use disk::{Disk, files_below};
pub use fake::{Fake, Hangup, Invocation, LogEntry, Run};
pub use instance::{Instance, is_running, signal};
pub use outer::Outer;
pub use real::{
    MockModel, enter_private_network, in_private_network, in_private_network_as, mount,
};
pub use real_agent::{RealAgent, Uncounted, release};
pub use rustix::process::Signal;
pub use sshd::Machine;

/// It only decides when a failing test gives up. On two busy cores, a real agent can need a minute
/// to start and answer. `TEST_PATIENCE` gives another number of seconds.
pub fn patience() -> Duration {
    Duration::from_secs(std::env::var("TEST_PATIENCE").map_or(150, |it| it.parse().unwrap()))
}

pub fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

/// Waits until `check` has an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = check() {
            return answer;
        }
        assert!(start.elapsed() < patience(), "gave up waiting until {what}");
        // Most checks start a process, so checking often would slow down what is waited for.
        let (shortest, longest) = (Duration::from_millis(10), Duration::from_millis(200));
        std::thread::sleep((start.elapsed() / 4).clamp(shortest, longest));
    }
}

/// Waits until `condition` holds.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()));
}

/// Holds up whoever reads it, until the test opens it.
pub struct Gate(PathBuf);

impl Gate {
    pub fn new(path: PathBuf) -> Self {
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU).unwrap();
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Waits for a reader, and lets it through with `text`.
    pub fn open(&self, text: &str) {
        use rustix::fs::{Mode, OFlags};
        let open = || {
            rustix::fs::open(
                &self.0,
                OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            )
            .ok()
        };
        rustix::io::write(eventually("something waits at the gate", open), text.as_bytes())
            .unwrap();
    }
}

/// Where cargo has put what it built for this test run.
fn built(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is not built; run `cargo test --workspace`", path.display());
    path
}
