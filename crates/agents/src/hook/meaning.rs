//! From a hook's name to its meaning, by the `[lifecycle]` tables.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::FieldTest;
use crate::{Adapter, Attention, Lifecycle};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    /// A conversation with nothing in it, at launch.
    Started,
    /// One that the user emptied.
    Cleared,
    /// One with a past.
    Resumed,
    /// A fork that runs in the background, unless the terminal has just left its conversation.
    Forked,
    Prompted,
    ToolStarted,
    AsksPermission,
    AsksQuestion,
    /// The request with this id has been answered.
    Replied,
    ToolEnded,
    /// A subagent is at work, perhaps beyond the turn.
    SubagentStarted,
    SubagentEnded,
    /// The agent's words, ahead of the turn's end.
    Said,
    /// A request to the model has failed, and the agent will try it again.
    Retrying,
    /// It has stopped waiting to do so.
    Retried,
    Finished,
    Failed,
    Interrupted,
    /// Its state is no longer known.
    Lost,
    /// The conversation was closed, for whatever reason.
    Left,
    /// The user quit the agent.
    Quit,
    /// No change of state, but it may name the conversation, and carry a message or an attention.
    Noted,
    #[default]
    Nothing,
}

impl Meaning {
    pub fn is_start(self) -> bool {
        matches!(self, Self::Started | Self::Cleared | Self::Resumed | Self::Forked)
    }

    pub fn asks(self) -> bool {
        matches!(self, Self::AsksPermission | Self::AsksQuestion)
    }

    /// Whether the event can change what a reboot restores, or what is unread after one.
    pub fn must_survive_power_loss(self) -> bool {
        self.is_start()
            || matches!(
                self,
                Self::Prompted | Self::Finished | Self::Failed | Self::Quit | Self::Noted
            )
    }

    fn of(lifecycle: Lifecycle) -> Self {
        match lifecycle {
            Lifecycle::Unknown => Self::Lost,
            Lifecycle::Idle => Self::Interrupted,
            Lifecycle::Working => Self::Prompted,
            Lifecycle::Blocked => Self::AsksQuestion,
            Lifecycle::Done => Self::Finished,
            Lifecycle::Failed => Self::Failed,
        }
    }

    /// Whether it says all that `lifecycle` does, and more.
    fn refines(self, lifecycle: Lifecycle) -> bool {
        match lifecycle {
            Lifecycle::Idle => self.is_start() || self == Self::Quit,
            Lifecycle::Blocked => self.asks(),
            _ => false,
        }
    }
}

/// What one hook is to do to its pane.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cue {
    pub meaning: Meaning,
    /// Instead of the attention that goes with the meaning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    /// Instead of the payload's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct HookRule {
    lifecycle: Option<Lifecycle>,
    attention: Option<Attention>,
    message: Option<String>,
    /// Finer than `lifecycle`.
    means: Option<Meaning>,
    /// The first that fits the payload comes before `means`.
    cases: Vec<Case>,
    /// The hook prints this whatever else happens.
    prints: Option<String>,
    /// What the hook prints to give the model a note with its prompt.
    #[serde(deserialize_with = "super::note::form")]
    pub(super) adds_note: Option<Value>,
}

#[derive(Debug, Deserialize)]
struct Case {
    #[serde(flatten)]
    test: FieldTest,
    means: Meaning,
    message: Option<String>,
}

impl HookRule {
    fn over(&self, below: Cue, payload: &Value) -> Cue {
        let coarse = self.lifecycle.filter(|&it| !below.meaning.refines(it)).map(Meaning::of);
        let case = self.cases.iter().find(|case| case.test.fits(payload));
        let meaning = case.map(|case| case.means).or(self.means).or(coarse);
        let message = case.and_then(|case| case.message.clone());
        Cue {
            meaning: meaning.unwrap_or(below.meaning),
            attention: self.attention.or(below.attention),
            message: message.or(self.message.clone()).or(below.message),
        }
    }
}

impl Adapter {
    pub fn cue(&self, event: &str, payload: &Value) -> Cue {
        let rules = self.hook_layers().rev().filter_map(|manifest| manifest.lifecycle.get(event));
        let mut cue = rules.fold(Cue::default(), |below, rule| rule.over(below, payload));
        let has_news = cue.attention.is_some() || cue.message.is_some();
        cue.meaning = match (cue.meaning, cue.attention) {
            (Meaning::AsksQuestion, Some(Attention::PermissionRequired)) => Meaning::AsksPermission,
            (Meaning::Nothing, _) if has_news || self.has_scripted_hooks() => Meaning::Noted,
            (meaning, _) => meaning,
        };
        cue
    }

    /// What a hook must print whatever else happens.
    pub fn acknowledgement(&self, event: &str) -> Option<&str> {
        self.hook_layers().find_map(|it| it.lifecycle.get(event)?.prints.as_deref())
    }

    /// Whether it is built in, and no manifest gives it a hook.
    pub fn is_read_from_terminal(&self) -> bool {
        !self.has_scripted_hooks() && self.events().is_empty()
    }

    /// The hooks that any of its manifests gives a meaning.
    pub(crate) fn events(&self) -> BTreeSet<&str> {
        self.hook_layers().flat_map(|it| it.lifecycle.keys()).map(String::as_str).collect()
    }

    /// The events that go in a settings file. Only built-in ones do, because one that the agent does
    /// not know may turn off the others.
    pub(crate) fn settings_events(&self) -> impl Iterator<Item = &str> {
        let only = self.hooks(|it| it.events.as_ref());
        self.events().into_iter().filter(move |&event| {
            self.hook_layers().any(|it| it.is_built_in() && it.lifecycle.contains_key(event))
                && only.is_none_or(|only| only.iter().any(|it| it == event))
        })
    }
}
