//! Tells a quit from a crash from a shutdown. An exit status alone shows no intent.

use std::time::Duration;

use rekindle_agents::QuitSign;

use crate::{Agent, Exit, Hold, HoldKind};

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
    let (kind, success) = (agent.kind, exit == Exit::SUCCESS);
    match (kind.adapter().quit_sign, agent.strayed_to()) {
        _ if agent.quit => Ending::Certain(quit(agent)),
        (_, Some(other)) => Ending::Certain(Hold::failed(format!(
            "{kind} opened conversation {other} instead of resuming"
        ))),
        _ if told_to_end => Ending::Shutdown,
        (QuitSign::ExitZero, _) if success => Ending::Certain(quit(agent)),
        // With its hooks off, it has no way to say that it was quit.
        (QuitSign::Hook, _) if success && !agent.heard_hook() => Ending::Likely(quit(agent)),
        _ => Ending::Likely(Hold::new(HoldKind::Crash, format!("{kind} {exit}"))),
    }
}

pub(crate) fn quit(agent: &Agent) -> Hold {
    Hold::new(HoldKind::Quit, format!("you quit {}", agent.kind))
}
