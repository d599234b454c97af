//! The facts in a pane's journal.
//!
//! Keepers and launchers outlive upgrades, so a variant or a field may be added but never changed.

use std::path::PathBuf;

use rekindle_agents::request::AccountId;
use rekindle_agents::screen::Sighting;
use rekindle_agents::setback::{Moment, Setback};
use rekindle_agents::{Choice, Choices, Cue, HookPayload, Profile};
use rekindle_terminal::{Report, Size};
use serde::{Deserialize, Serialize};

use crate::Escaped;
use crate::{Exit, Guest, Hold, Launch, Origin, PaneId, ProcessId, Relocation, Remedy, Saved};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    // From the server.
    /// The pane is waiting for a new keeper.
    Restoring,
    KeeperGone,
    /// The pane's agent is this one, as the manifests now describe it.
    Introduced {
        agent: Profile,
    },
    /// For the hook that waits on a decision. The whole answer is in the file of its account.
    Answered {
        waiter: ProcessId,
        choice: Choice,
    },
    /// Also from the keeper, which reads it off the agent's process.
    Identified {
        agent: String,
        conversation: String,
        origin: Origin,
    },
    TranscriptMissing {
        conversation: String,
    },
    /// Turns that had ended are on disk, and may be announced.
    Saved(Saved),
    SavingFailed {
        cause: String,
    },
    /// The agent has entered a conversation that runs in this other pane.
    AlsoRunning {
        pane: PaneId,
    },
    /// That other pane has left the conversation.
    RunsAlone,
    /// The user chose to go on without these credentials.
    Waived {
        secrets: Vec<String>,
    },
    /// The user has said where the executable or the directory is now.
    Relocated(Relocation),
    /// The running agent's hooks have been installed since it started.
    HooksInstalled,
    /// The agent has stayed idle, though it was launched with a prompt.
    LaunchPromptLate,
    /// The launch's prompt has been typed and entered, whether or not a turn was seen to begin.
    LaunchPromptTyped,
    /// An agent that may lack its installed hooks got an Enter outside a dialog, so it may be at work.
    Entered,
    /// The task's worktree is new, and needs this before its agent.
    SetUpDue {
        command: Option<String>,
    },
    /// The sleeping agent is wanted. Also from the keeper, for a key.
    Woken,
    /// The user has said when the unfinished turn is to be taken up, or that it is not to be.
    ContinueAt {
        at: Option<Moment>,
    },
    /// The turn that has met a limit was begun by a queued prompt.
    QueuedTurnLimited,
    /// This time has come, in seconds since 1970, and what was planned for it has been done.
    Waited {
        until: i64,
    },

    // From the keeper.
    KeeperStarted {
        keeper: ProcessId,
    },
    /// Unless the child is the launcher, this is the pane's program.
    ChildStarted {
        child: ProcessId,
        launcher: bool,
    },
    ChildExited {
        exit: Exit,
    },
    Resized {
        size: Size,
    },
    /// Also from hooks, which know a directory by the user's name for it.
    Moved {
        #[serde(with = "Escaped")]
        cwd: PathBuf,
    },
    /// The shell has given the terminal to this program, or has it back.
    Foreground {
        job: Option<String>,
    },
    /// How the shell's foreground job was started. `None` once it has ended, and no shutdown
    /// has followed.
    Job {
        launch: Option<Launch>,
    },
    Status {
        report: Report,
    },
    /// A program that reports no status has stopped drawing after Esc or Ctrl-C.
    StillAfterEscape,
    /// The agent's report or screen has said `working` for longer than a slash command takes.
    StillWorking,
    /// An agent that gives no sign of being ready has long shown its input box.
    LooksReady,
    /// The screen has come to show this of its agent.
    Sighted {
        sighting: Sighting,
        after_escape: bool,
    },
    /// An agent that passed no launcher runs in the foreground.
    Discovered {
        agent: Profile,
        process: ProcessId,
        guest: Guest,
    },
    /// This agent's process ended a while ago, and no shutdown has followed.
    GraceOver {
        process: ProcessId,
    },
    /// The agent's processes, which are these, are about to be ended for its sleep.
    FellAsleep {
        processes: Vec<ProcessId>,
    },
    /// Whether the keeper has keys for an agent that is yet to take them.
    HoldsKeys {
        holds: bool,
    },
    /// A person has typed in the pane since it was last quiet for them.
    Seen,
    Bell,
    /// A bell or a message that came with a report, which tells of the same thing.
    Echo,
    Message {
        title: String,
        body: String,
    },
    LastWords {
        text: String,
    },

    // From the launcher.
    /// Written before the spawn, so that it precedes whatever the agent says.
    Launching(Launching),
    /// The spawn succeeded. `resume` is the command that returns to the conversation.
    Launched {
        process: ProcessId,
        resume: Vec<String>,
    },
    /// The launcher has become the pane's shell or command.
    Replaced,
    /// It runs the pane's command as its child, to restart it.
    CommandStarted {
        process: ProcessId,
    },
    /// The launcher is waiting or setting up, and will launch afterwards.
    Preparing {
        why: String,
    },
    /// The sleeping agent's processes are gone, and this launcher waits for its keeper's signal.
    AwaitsWake {
        launcher: ProcessId,
    },
    /// The set-up command has succeeded.
    SetUp,
    /// Also for a command that was its child.
    AgentExited {
        exit: Exit,
        quit: bool,
    },
    Held {
        hold: Hold,
    },
    /// The job that was cut is being run again.
    JobRerun,
    /// The shell has a ticket to resume its guest.
    GuestDue,
    /// `process` is `None` if the spawn failed.
    GuestExited {
        process: Option<ProcessId>,
        exit: Exit,
        was_signalled: bool,
    },
    GuestHeld {
        hold: Hold,
    },

    /// The keeper or the launcher was told to end.
    Shutdown,

    Hook(HookCall),
    /// Nothing has settled the tentative request of this hook, so the user is really asked.
    Unsettled {
        waiter: ProcessId,
    },
    /// A hook or the screen has shown what is chosen inside the agent.
    Chose {
        choices: Choices,
    },
    /// A hook or the screen has shown that the agent waits to try a request again, or no longer does.
    Retrying {
        retry: Option<Setback>,
    },
    /// The failure or the dialog in the next record is a limit.
    LimitTold {
        limit: Setback,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launching {
    pub agent: Profile,
    /// The conversation that it is to resume.
    pub conversation: Option<String>,
    /// The one that it is to copy.
    pub forks: Option<String>,
    /// Why it will have no hooks.
    pub unarmed: Option<String>,
    /// What would give it hooks.
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    pub remedy: Option<Box<Remedy>>,
    pub prompted: bool,
    /// That prompt, if the agent takes none on its command line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed_prompt: Option<String>,
    /// Its command chooses no earlier conversation.
    pub is_fresh: bool,
    pub launcher: Option<ProcessId>,
    /// Its prompt is the first of this conversation, which was cut off before it had saved that.
    #[serde(default)]
    pub repeats: Option<String>,
    /// What its command carries over from inside the last one.
    #[serde(default)]
    pub choices: Choices,
    /// The names of the variables that the first launch had, and this one lacks.
    #[serde(default)]
    pub lacks: Vec<String>,
    /// A new launch, of an agent that is not the pane's own program.
    pub guest: Option<Guest>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookCall {
    pub agent: String,
    pub event: String,
    #[serde(flatten)]
    pub cue: Cue,
    pub payload: HookPayload,
    /// It came through a process that may serve other conversations too, so it moves no pane.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_relayed: bool,
    /// The hook's own process, if it waits for an answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiter: Option<ProcessId>,
}

impl Record {
    /// The account that was kept before it was written.
    pub fn account(&self) -> Option<AccountId> {
        match self {
            Self::Hook(call) => call.payload.account,
            Self::Sighted { sighting, .. } => sighting.account,
            _ => None,
        }
    }

    /// Whether it changes what a reboot restores, so that its writer must sync it.
    pub fn must_survive_power_loss(&self) -> bool {
        match self {
            Self::Hook(call) => call.cue.meaning.must_survive_power_loss(),
            Self::Identified { .. }
            | Self::Waived { .. }
            | Self::Relocated(_)
            | Self::Chose { .. }
            | Self::LimitTold { .. }
            | Self::ContinueAt { .. }
            | Self::QueuedTurnLimited
            | Self::Waited { .. }
            | Self::Discovered { .. }
            | Self::GuestExited { .. }
            | Self::GraceOver { .. }
            | Self::ChildExited { .. }
            | Self::Resized { .. }
            | Self::Moved { .. }
            | Self::Launched { .. }
            | Self::CommandStarted { .. }
            | Self::SetUpDue { .. }
            | Self::SetUp
            | Self::FellAsleep { .. }
            | Self::Woken
            | Self::AgentExited { .. }
            | Self::Held { .. }
            | Self::Shutdown => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_path_in_the_released_form_reads_back_as_the_same_bytes() {
        let moved = Record::Moved { cwd: OsStr::from_bytes(b"/caf\xe9").into() };
        let stored = "{\"type\":\"moved\",\"cwd\":\"/caf\u{10fee9}\"}";
        assert_eq!(serde_json::from_str::<Record>(stored).unwrap(), moved);
        assert_eq!(serde_json::to_string(&moved).unwrap(), stored);
    }
}
