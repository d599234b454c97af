//! `rekindle hook AGENT EVENT`: appends one record to the pane's journal.
//!
//! Whatever goes wrong, the agent must not notice: nothing is printed and nothing fails.

use std::time::{Duration, Instant};

use rekindle_agents::{HookPayload, Kind, Meaning};
use rekindle_model::Record;
use rustix::event::{PollFd, PollFlags};
use rustix::stdio::stdin;

use crate::os::{self, process};
use crate::store::{PaneDir, StateDir};

/// A payload holds a tool's whole input and output.
const LONGEST_PAYLOAD: usize = 16 << 20;
/// How long a caller may take to send it.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn run(agent: &str, event: &str) -> Option<()> {
    let mut payload = HookPayload::trim(&read_payload()?)?;
    let agent: Kind = agent.parse().ok()?;
    let (state, pane) = StateDir::own_pane()?;
    let directory = state.pane(pane);
    match agent.adapter().meaning(event, &payload) {
        Meaning::Nothing => return None,
        _ if is_nested(&directory) => return None,
        // What a tool was given is only shown when it needs the user's approval.
        Meaning::ToolStarted | Meaning::ToolEnded => payload.text = None,
        _ => {}
    }
    directory.journal().append(&Record::Hook { agent, event: event.to_owned(), payload }).ok()
}

/// Reads even an oversized payload to its end, so that the agent's write succeeds.
fn read_payload() -> Option<Vec<u8>> {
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

/// Agents run hooks and tools in sessions of their own. So besides the pane's session and the
/// hook's, a third one in between belongs to a tool, and the hook to an agent that the tool ran.
fn is_nested(pane: &PaneDir) -> bool {
    let keeper = std::fs::read_to_string(pane.pid_file()).ok().and_then(|pid| pid.parse().ok());
    keeper.and_then(process::sessions_below).is_some_and(|sessions| sessions.len() > 2)
}
