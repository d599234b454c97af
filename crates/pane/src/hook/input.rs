//! What a hook reads.

use std::time::{Duration, Instant};

use rekindle_os as os;
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;

/// A payload holds a tool's whole input and output.
const LONGEST_PAYLOAD: usize = 16 << 20;
/// How long a caller may take to send it.
const PATIENCE: Duration = Duration::from_secs(2);

/// Reads even an oversized payload to its end, so that the agent's write succeeds.
pub(super) fn read_payload() -> Option<Vec<u8>> {
    let deadline = Instant::now() + PATIENCE;
    let (mut payload, mut chunk) = (Vec::new(), [0; 16 << 10]);
    while Instant::now() < deadline && !rustix::termios::isatty(stdin()) {
        let mut fds = [PollFd::from_borrowed_fd(stdin(), PollFlags::IN)];
        os::poll(&mut fds, Some(deadline)).ok()?;
        if fds[0].revents().is_empty() {
            continue;
        }
        match rustix::io::read(stdin(), &mut chunk).ok()? {
            0 => break,
            read if payload.len() <= LONGEST_PAYLOAD => payload.extend_from_slice(&chunk[..read]),
            _ => {}
        }
    }
    (payload.len() <= LONGEST_PAYLOAD).then_some(payload)
}
