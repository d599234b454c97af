//! What a user means by resuming a pane, and where that would run.

use crate::plan::{Wish, wants_guest};
use crate::{Pane, Phase, ProcessId};

/// The wish of a user who asks for that conversation, or names none.
pub fn wish(pane: &Pane, conversation: Option<String>) -> Wish {
    let is_live = pane.phase == Phase::Live;
    match conversation {
        None if is_live && pane.job_to_rerun().is_some() => Wish::Job,
        // It is the pane's own shell that is wanted, and not a guest that was quit in it.
        None if !is_live && pane.is_shell() && pane.shown_agent().is_none() => Wish::Restore,
        conversation => Wish::Resume(conversation),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// It runs or is starting, and a conversation is never started twice.
    AlreadyRunning,
    /// It sleeps in the conversation that is wanted.
    Wake,
    /// The pane's shell runs, and is to run it.
    InShell,
    UnderNewKeeper,
}

pub fn way(pane: &Pane, wish: &Wish, is_alive: impl Fn(&ProcessId) -> bool) -> Way {
    let has_agent =
        pane.agent.iter().flat_map(|it| it.root().into_iter().chain(&it.process)).any(is_alive);
    let is_for_shell = pane.is_shell() && (*wish == Wish::Job || wants_guest(pane, wish));
    match pane.phase {
        _ if pane.is_asleep() && *wish == Wish::Resume(None) => Way::Wake,
        _ if pane.is_waking() || (pane.is_asleep() && pane.is_shell()) => Way::AlreadyRunning,
        _ if has_agent => Way::AlreadyRunning,
        Phase::Live if is_for_shell => Way::InShell,
        Phase::Live if pane.is_running() => Way::AlreadyRunning,
        Phase::New | Phase::Restoring if pane.processes.keeper.is_some() => Way::AlreadyRunning,
        _ => Way::UnderNewKeeper,
    }
}
