//! Tells a quit from a crash from a shutdown. An exit status alone shows no intent.

use std::fmt::Display;
use std::time::Duration;

use rekindle_agents::QuitSign;

use crate::{Agent, Exit, Hold, HoldKind, Status};

/// An ending is a shutdown if our own processes are told to end within this time of it.
pub const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Shutdown,
    /// On evidence that nothing later can change.
    Certain(Hold),
    /// Unless a shutdown follows within [`GRACE`].
    Likely(Hold),
}

/// Judges an agent's exit. `told_to_end` says whether the launcher was signalled before it.
pub fn judge(agent: &Agent, exit: Exit, told_to_end: bool) -> Ending {
    let (kind, success) = (&agent.profile, exit == Exit::SUCCESS);
    match (kind.quit_sign, agent.strayed_to()) {
        _ if agent.was_quit() => Ending::Certain(quit(agent)),
        (_, Some(other)) => Ending::Certain(Hold::failed(format!(
            "{kind} opened conversation {other} instead of resuming"
        ))),
        _ if told_to_end => Ending::Shutdown,
        (QuitSign::ExitZero, _) if success => Ending::Certain(quit(agent)),
        // With its hooks off, it has no way to say that it was quit.
        (QuitSign::Hook, _) if success && !agent.heard_hook() => Ending::Likely(quit(agent)),
        (QuitSign::None, _) if success => Ending::Likely(quit(agent)),
        _ => Ending::Likely(crash(agent, exit)),
    }
}

/// Judges a guest's exit. A signal to its launcher may be the user's `kill`, so only the pane can
/// tell of a shutdown. With no exit status, its last status report is all that there is.
pub(crate) fn judge_guest(
    agent: &Agent,
    status: &Status,
    exit: Option<Exit>,
    was_signalled: bool,
) -> Ending {
    let was_cut_off = (status.has_reports() || status.is_in_turn()) && !agent.has_signed_off();
    match exit.map(|exit| judge(agent, exit, was_signalled)) {
        Some(Ending::Shutdown) => Ending::Likely(crash(agent, "was told to end")),
        // Without a launcher, nothing shows whether a signal came first.
        Some(Ending::Certain(hold)) if !agent.was_quit() && agent.runs_unlaunched() => {
            Ending::Likely(hold)
        }
        Some(ending) => ending,
        None if agent.was_quit() => Ending::Certain(quit(agent)),
        None if was_cut_off => Ending::Likely(crash(agent, "ended without a word")),
        None => Ending::Likely(quit(agent)),
    }
}

/// Judges the exit of a command that restarts. Success and Ctrl-C are its ways to quit.
pub fn judge_command(name: &str, exit: Exit, told_to_end: bool) -> Ending {
    match Exit::from_shell_status(exit.shell_status()) {
        _ if told_to_end => Ending::Shutdown,
        Exit::SUCCESS => Ending::Likely(finished(name)),
        Exit::Signal(2) => Ending::Likely(Hold::new(HoldKind::Quit, format!("you stopped {name}"))),
        _ => Ending::Likely(Hold::new(HoldKind::Crash, format!("{name} {exit}"))),
    }
}

pub(crate) fn finished(name: &str) -> Hold {
    Hold::new(HoldKind::Quit, format!("{name} has finished"))
}

fn crash(agent: &Agent, how: impl Display) -> Hold {
    Hold::new(HoldKind::Crash, format!("{} {how}", agent.profile))
}

pub(crate) fn quit(agent: &Agent) -> Hold {
    Hold::new(HoldKind::Quit, format!("you quit {}", agent.profile))
}
