//! What a hook tells beside its event: a side chat, a first prompt, a setback, a choice or a new
//! directory.

use jiff::Zoned;
use rekindle_agents::{Adapter, HookPayload, Meaning};
use rekindle_model::{Agent, Conversation, HookCall, Origin, Pane, Record};
use rekindle_os::directory;
use serde_json::Value;

use crate::evidence::AgentHome;

pub(super) struct Findings<'a> {
    pub(super) adapter: &'a Adapter,
    /// As it was before the hook.
    pub(super) pane: &'a Pane,
    pub(super) json: &'a Value,
}

impl Findings<'_> {
    /// Marks a side chat's hook as a subagent's, and gives the directory the user's name for it.
    pub(super) fn complete(&self, payload: &mut HookPayload) {
        let launch = self.pane.agent_launch();
        let current = self.agent().and_then(|agent| agent.conversation());
        let is_vouched_for = |it: &Conversation| {
            it.origin == Origin::Hook && Some(&it.id) == payload.conversation.as_ref()
        };
        if !current.is_some_and(is_vouched_for)
            && let Some(transcript) = &payload.transcript
            && AgentHome::of(self.adapter, &launch).is_aside(transcript)
        {
            payload.subagent = payload.subagent.take().or(payload.conversation.clone());
        }
        let names = [&launch.cwd, &self.pane.cwd];
        // JSON has no place for bytes that are not UTF-8, so an agent misspells such a directory.
        let real = payload.directory.take().filter(|it| it.is_dir());
        payload.directory = real.map(|real| directory::by_name(&real, names));
    }

    /// The conversation and the prompt, if the hook tells of the first that it has had.
    pub(super) fn first_prompt<'c>(&self, call: &'c HookCall) -> Option<(&'c str, &str)> {
        let id = call.payload.conversation.as_deref()?;
        let has_past = |agent: &Agent| {
            agent.unused_fork_of.is_some() || agent.known(id).is_some_and(|it| it.has_past)
        };
        let is_first = call.cue.meaning == Meaning::Prompted
            && !(call.payload.is_from_subagent() || self.agent().is_some_and(has_past));
        let prompt = self.adapter.prompt_in(self.json).filter(|_| is_first)?;
        // Without a format, nothing could tell later whether the agent has saved the prompt.
        self.adapter.format().map(|_| (id, prompt))
    }

    /// The pane's agent as the hook leaves it, if the hook is from the terminal's conversation.
    pub(super) fn own_agent(&self, call: &HookCall) -> Option<Agent> {
        let mut pane = self.pane.clone();
        pane.apply(Record::Hook(call.clone()));
        let (payload, agent) = (&call.payload, pane.agent.filter(|it| it.profile.id == call.agent));
        let is_own = |agent: &Agent| {
            let is_here = |id: &String| Some(id.as_str()) == agent.conversation_id();
            !payload.is_from_subagent() && payload.conversation.as_ref().is_none_or(is_here)
        };
        agent.filter(is_own)
    }

    /// The record that comes before the hook's own, if that tells of a retry or of a limit.
    pub(super) fn setback(&self, HookCall { cue, payload, .. }: &HookCall) -> Option<Record> {
        let Self { adapter, json, .. } = self;
        let reason = cue.message.as_deref().or(payload.text.as_deref()).unwrap_or_default();
        Some(match cue.meaning {
            Meaning::Failed => {
                Record::LimitTold { limit: adapter.limit_in_hook(reason, json, &Zoned::now())? }
            }
            Meaning::Retrying => {
                Record::Retrying { retry: Some(adapter.retry_in_hook(reason, json, &Zoned::now())) }
            }
            Meaning::Retried => Record::Retrying { retry: None },
            _ => return None,
        })
    }

    /// The records that follow the hook's own, for that agent.
    pub(super) fn records(&self, call: &HookCall, agent: &Agent) -> Vec<Record> {
        let choices = self.adapter.choices_in_hook(&call.event, self.json).news_to(&agent.choices);
        let chose = (!choices.is_empty()).then_some(Record::Chose { choices });
        // At a resume, Claude Code still names the directory that it is about to leave.
        let is_settled = matches!(call.cue.meaning, Meaning::Prompted | Meaning::Finished);
        let cwd = call
            .payload
            .directory
            .clone()
            .filter(|it| is_settled && *it != self.pane.cwd && it.is_absolute());
        chose.into_iter().chain(cwd.map(|cwd| Record::Moved { cwd })).collect()
    }

    fn agent(&self) -> Option<&Agent> {
        self.pane.agent.as_ref().filter(|agent| agent.profile.id == self.adapter.id)
    }
}
