//! A record in a few words, for those who ask why a pane has its state.

use rekindle_agents::{Meaning, secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{one_line, word};
use crate::{HookCall, Record};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// `report`, `hook`, `screen`, `terminal`, `process`, `launcher`, `keeper` or `user`.
    pub source: String,
    #[serde(deserialize_with = "secret::read_message")]
    pub what: String,
}

impl Record {
    /// `None` if it has no bearing on the pane's state.
    pub fn evidence(&self) -> Option<Evidence> {
        let (source, what) = self.of_speech().or_else(|| self.of_life())?;
        Some(Evidence { source: source.to_owned(), what: one_line(&what) })
    }

    fn of_speech(&self) -> Option<(&'static str, String)> {
        let with = |head: String, detail: Option<&String>| match detail {
            Some(detail) => format!("{head}: {detail}"),
            None => head,
        };
        Some(match self {
            Self::Hook(call) => ("hook", with(describe(call), call.payload.text.as_ref())),
            Self::Status { report } => {
                let part = report.id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
                ("report", with(word(report.state) + &part, report.message.as_ref()))
            }
            Self::Sighted { sighting, .. } => {
                ("screen", with(word(sighting.lifecycle), sighting.question.as_ref()))
            }
            Self::StillAfterEscape => ("screen", "still after Esc".to_owned()),
            Self::Retrying { retry: Some(retry) } => ("terminal", retry.words.clone()),
            Self::LooksReady => ("screen", "its input box".to_owned()),
            Self::Bell => ("terminal", "bell".to_owned()),
            Self::Echo => {
                ("terminal", "bell or notification, held back: the report tells of it".to_owned())
            }
            Self::Message { body, .. } => ("terminal", format!("notification: {body}")),
            Self::Answered { choice, .. } => ("user", format!("answered {choice}")),
            Self::Identified { conversation, origin, .. } => {
                let source = if *origin == crate::Origin::Report { "user" } else { "process" };
                (source, format!("conversation {conversation}"))
            }
            _ => return None,
        })
    }

    fn of_life(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::Discovered { agent, process, .. } => {
                ("process", format!("found {agent} as process {}", process.pid))
            }
            Self::GraceOver { process } => ("process", format!("{} has ended", process.pid)),
            Self::Launching(launching) => ("launcher", format!("starting {}", launching.agent)),
            Self::Launched { process, .. } => {
                ("launcher", format!("started process {}", process.pid))
            }
            Self::AgentExited { exit, .. } | Self::GuestExited { exit, .. } => {
                ("launcher", format!("the agent {exit}"))
            }
            Self::Held { hold } | Self::GuestHeld { hold } => ("launcher", hold.reason.clone()),
            Self::GuestDue => ("launcher", "the shell is to resume the agent".to_owned()),
            Self::Preparing { why } => ("launcher", why.clone()),
            Self::Replaced
            | Self::CommandStarted { .. }
            | Self::ChildStarted { launcher: false, .. } => {
                ("keeper", "the program started".to_owned())
            }
            Self::ChildExited { exit } => ("keeper", format!("the program {exit}")),
            Self::FellAsleep { .. } => ("keeper", "put to sleep".to_owned()),
            Self::Woken => ("user", "woken".to_owned()),
            Self::KeeperGone => ("keeper", "gone".to_owned()),
            Self::Restoring => ("keeper", "being restored".to_owned()),
            Self::Shutdown => ("keeper", "told to end".to_owned()),
            _ => return None,
        })
    }
}

fn describe(HookCall { event, cue, payload, .. }: &HookCall) -> String {
    let whose = if payload.is_from_subagent() { " of a subagent" } else { "" };
    match cue.meaning {
        Meaning::Noted => format!("{event}{whose}"),
        meaning => format!("{event}{whose} ({})", word(meaning).replace('_', " ")),
    }
}
