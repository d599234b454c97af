//! A status as it is stored. Keepers and launchers of the first release read it from a journal's
//! checkpoint, so these flags keep their names and their meanings.

use std::collections::BTreeMap;

use rekindle_agents::{Attention, Lifecycle};
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::decisions::Decisions;
use super::{
    Ended, LastHook, LaunchPrompt, Progress, Sources, Status, Terminal, Turn, TurnHook, TurnHooks,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredStatus {
    activity: Lifecycle,
    message: Option<String>,
    turns: u64,
    /// Newest first.
    ended: Vec<Ended>,
    prompt_is_due: bool,
    prompt_is_late: bool,
    progress: Progress,
    decisions: Decisions,
    #[serde(skip_serializing_if = "Calls::is_empty")]
    calls: Calls,
    open: Option<StoredTurn>,
    left_running: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scheduled: Vec<String>,
    busy_parts: BTreeMap<String, String>,
    sources: StoredSources,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredTurn {
    reported: bool,
    shown: bool,
    hooked: bool,
    is_aside: bool,
    finished: bool,
    is_long: bool,
    words: Option<String>,
    attention: Option<Attention>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredSources {
    reports: bool,
    screen: bool,
    prompt_hooks: bool,
    hooks_lost: bool,
    hook_due: bool,
    hook_heard: bool,
}

/// The state of the first flag that is set.
fn first_set<T: Default, const N: usize>(flags: [(bool, T); N]) -> T {
    flags.into_iter().find(|(is_set, _)| *is_set).map(|(_, state)| state).unwrap_or_default()
}

impl From<StoredStatus> for Status {
    fn from(it: StoredStatus) -> Self {
        let turn = |it: StoredTurn| Turn {
            seen: first_set([(it.reported, Terminal::Reports), (it.shown, Terminal::Screen)]),
            hook: first_set([
                (it.finished, TurnHook::Finished),
                (it.hooked, TurnHook::Prompted),
                (it.is_aside, TurnHook::Aside),
            ]),
            is_long: it.is_long,
            words: it.words,
            attention: it.attention,
        };
        let StoredSources { reports, screen, prompt_hooks, hooks_lost, hook_due, hook_heard } =
            it.sources;
        Self {
            activity: it.activity,
            message: it.message,
            turns: it.turns,
            last: it.ended.into_iter().next(),
            launch_prompt: first_set([
                (it.prompt_is_late, LaunchPrompt::Late),
                (it.prompt_is_due, LaunchPrompt::Due),
            ]),
            progress: it.progress,
            decisions: it.decisions,
            calls: it.calls,
            open: it.open.map(turn),
            left_running: it.left_running,
            scheduled: it.scheduled,
            busy_parts: it.busy_parts,
            sources: Sources {
                terminal: first_set([(reports, Terminal::Reports), (screen, Terminal::Screen)]),
                hooks: first_set([
                    (prompt_hooks, TurnHooks::Firing),
                    (hooks_lost, TurnHooks::Lost),
                ]),
                last_hook: first_set([(hook_due, LastHook::Due), (hook_heard, LastHook::Heard)]),
            },
        }
    }
}

impl From<Status> for StoredStatus {
    fn from(it: Status) -> Self {
        let turn = |it: Turn| StoredTurn {
            reported: it.seen == Terminal::Reports,
            shown: it.seen == Terminal::Screen,
            hooked: it.is_hooked(),
            is_aside: it.hook == TurnHook::Aside,
            finished: it.hook == TurnHook::Finished,
            is_long: it.is_long,
            words: it.words,
            attention: it.attention,
        };
        let Sources { terminal, hooks, last_hook } = it.sources;
        Self {
            activity: it.activity,
            message: it.message,
            turns: it.turns,
            ended: Vec::from_iter(it.last),
            prompt_is_due: it.launch_prompt != LaunchPrompt::None,
            prompt_is_late: it.launch_prompt == LaunchPrompt::Late,
            progress: it.progress,
            decisions: it.decisions,
            calls: it.calls,
            open: it.open.map(turn),
            left_running: it.left_running,
            scheduled: it.scheduled,
            busy_parts: it.busy_parts,
            sources: StoredSources {
                reports: terminal == Terminal::Reports,
                screen: terminal == Terminal::Screen,
                prompt_hooks: hooks == TurnHooks::Firing,
                hooks_lost: hooks == TurnHooks::Lost,
                hook_due: last_hook == LastHook::Due,
                hook_heard: last_hook == LastHook::Heard,
            },
        }
    }
}
