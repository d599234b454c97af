//! One look at a pane's conversation, on the archive's thread.

use std::io;
use std::path::PathBuf;

use rekindle_agents::{Adapter, Catalog, secret};
use rekindle_archive::{Archive, Expected, Progress};
use rekindle_model::plan::Stored;
use rekindle_model::text::one_line;
use rekindle_model::{Conversation, Launch, Pane, Record, Saved, UnsavedTurn};
use rekindle_os::process;
use rekindle_pane::evidence::AgentHome;

pub(super) struct Pass {
    adapter: Adapter,
    launch: Launch,
    conversation: Conversation,
    /// Those of its turns that wait to be announced.
    turns: Vec<UnsavedTurn>,
    has_gone_on: bool,
    is_running: bool,
}

pub(super) enum Outcome {
    /// The agent has yet to write an answer.
    Early,
    /// There is more to copy.
    Partial,
    /// The pass is over, with these records for the pane.
    Kept(Vec<Record>),
}

impl Pass {
    /// For the conversation of the oldest unsaved turn, or else for the pane's own.
    pub(super) fn of(pane: &Pane, agents: &Catalog) -> Option<Self> {
        let oldest = pane.unsaved.first().map(|turn| turn.conversation.as_str());
        let id = oldest.or(pane.conversation_id())?;
        let (agent, conversation) = pane.agents().find_map(|it| Some((it, it.known(id)?)))?;
        let turns =
            Vec::from_iter(pane.unsaved.iter().take_while(|it| it.conversation == id).cloned());
        Some(Self {
            adapter: agents.of(&agent.profile),
            launch: agent
                .guest
                .as_ref()
                .map_or_else(|| pane.agent_launch(), |it| it.launch.clone()),
            conversation: conversation.clone(),
            has_gone_on: turns
                .last()
                .is_some_and(|it| it.number < pane.status.turns || it.answered_by.is_none()),
            is_running: agent.process.as_ref().is_some_and(process::is_alive)
                && agent.conversation_id() == Some(id),
            turns,
        })
    }

    /// Also returns the files to watch. Unless it `may_wait`, it saves what there is.
    pub(super) fn run(self, archive: &Archive, may_wait: bool) -> (Outcome, Vec<PathBuf>) {
        let home = AgentHome::of(&self.adapter, &self.launch);
        let answered = Vec::from_iter(self.turns.iter().filter(|it| it.answered_by.is_some()));
        // This comes first, since a process that was gone by then had written all that it will.
        let may_write = answered.iter().flat_map(|it| &it.answered_by).any(process::is_alive);
        let source = home.source(&self.conversation);
        let copies = archive.of(&self.adapter.id, &source.id);
        // An agent whose file was swept while it was idle would begin it again with its next turn.
        if self.is_running
            && source.store.is_none()
            && self.adapter.store().is_some()
            && copies.put_back(&source).unwrap_or_default()
        {
            return (Outcome::Partial, Vec::new());
        }
        let (after, has_gone_on) = (self.conversation.announced.clone(), self.has_gone_on);
        let answers =
            Expected { answers: answered.len(), after, has_gone_on }.look_in(&source, &copies);
        if answers.missing > 0 && may_write && may_wait {
            return (Outcome::Early, source.written_files());
        }

        let first_lost = answered.get(answered.len() - answers.missing).filter(|_| !may_write);
        let kept = copies.keep(&source).and_then(|progress| {
            // Once its turn is announced, a prompt must never be given again.
            if !self.turns.is_empty() && first_lost.is_none() {
                copies.forget_prompt()?;
            }
            Ok(progress)
        });
        if matches!(kept, Ok(Progress::Partial)) {
            return (Outcome::Partial, source.written_files());
        }
        let is_missing = answers.missing > 0
            && may_write
            && home.find(&self.conversation, archive) == Stored::Missing;
        let words = answers.words.filter(|_| self.adapter.profile().answers_in_transcript);
        let saved = self.turns.last().map(|last| Saved {
            turn: last.number,
            lost_from: first_lost.map(|turn| turn.number),
            answer: answers.last,
            words: words.map(|it| one_line(&secret::redact_text(&it))),
        });
        (Outcome::Kept(self.records(saved, kept.err(), is_missing)), source.written_files())
    }

    /// A turn that cannot be saved is still announced, after a warning.
    fn records(
        &self,
        saved: Option<Saved>,
        failure: Option<io::Error>,
        is_missing: bool,
    ) -> Vec<Record> {
        let Some(saved) = saved else { return Vec::new() };
        let failed = failure.map(|cause| Record::SavingFailed { cause: cause.to_string() });
        let conversation = self.conversation.id.clone();
        let missing = is_missing.then_some(Record::TranscriptMissing { conversation });
        failed.into_iter().chain(missing).chain([Record::Saved(saved)]).collect()
    }
}
