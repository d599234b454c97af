//! Records of what a pane's program says, through hooks and through its terminal.

use rekindle_agents::{HookPayload, Kind, Meaning};
use rekindle_terminal::{Report, State};

use crate::agent::Placed;
use crate::status::Change;
use crate::{
    Agent, Attention, Effect, Lifecycle, Notice, NoticeKind, Origin, Outcome, Pane, Phase,
};

impl Pane {
    pub(super) fn agent_of(&mut self, kind: Kind) -> &mut Agent {
        self.agent.take_if(|agent| agent.kind != kind);
        self.agent.get_or_insert_with(|| Agent::new(kind))
    }

    /// Whether an agent of this kind can be the pane's own, and not a nested or a one-off run.
    pub fn can_host(&self, kind: Kind) -> bool {
        match self.launch.agent() {
            Some(own) => own == kind,
            None => Kind::of_program(&self.launch.argv).is_none(),
        }
    }

    pub(super) fn hook(&mut self, kind: Kind, event: &str, payload: &HookPayload) -> Vec<Effect> {
        let meaning = kind.adapter().meaning(event, payload);
        if !self.can_host(kind)
            || meaning == Meaning::Nothing
            || matches!(self.phase, Phase::Held(_) | Phase::Exited(_))
        {
            return Vec::new();
        }
        let launch = self.launch.clone();
        let agent = self.agent_of(kind);
        let instead_of = match agent.place(meaning, payload, &launch) {
            Placed::Elsewhere => return Vec::new(),
            Placed::Strayed => return vec![Effect::EndAgent],
            Placed::Instead(expected) => Some(expected),
            Placed::Here => None,
        };
        match meaning {
            _ if payload.from_subagent => {}
            Meaning::Quit => agent.user_quit(),
            Meaning::Prompted | Meaning::Finished => agent.took_turn(),
            _ => {}
        }
        if let Some(expected) = instead_of {
            self.warn(format!(
                "the agent went on in another conversation; the one before is {expected}"
            ));
        }
        let changes = self.status.hook(meaning, payload);
        self.announce(changes)
    }

    pub(super) fn report(&mut self, report: &Report) -> Vec<Effect> {
        let changes = self.status.report(report);
        let turn_ended = changes.iter().any(|change| matches!(change, Change::Ended(..)));
        let mut effects = self.announce(changes);
        // A program that a shell ran has gone, and the next may report nothing.
        if report.state == State::Clear && report.id.is_none() && self.launch.agent().is_none() {
            self.status.reset(Lifecycle::Unknown);
        }
        let Some(agent) = self.agent.as_mut().filter(|agent| !agent.heard_hook()) else {
            return effects;
        };
        effects.push(Effect::Inspect);
        if report.state == State::Working {
            agent.set_to_work();
        }
        if turn_ended {
            agent.took_turn();
            agent.armed = false;
        }
        effects
    }

    pub(super) fn identify(&mut self, kind: Kind, id: &str, origin: Origin) -> Vec<Effect> {
        if !self.can_host(kind) || !kind.adapter().is_conversation_id(id) {
            return Vec::new();
        }
        let launch = self.launch.clone();
        let strayed = self.agent_of(kind).identify(id, origin, &launch) == Placed::Strayed;
        strayed.then_some(Effect::EndAgent).into_iter().collect()
    }

    pub(super) fn transcript_missing(&mut self, id: &str) {
        if self.agent.as_ref().and_then(Agent::conversation_id) == Some(id) {
            self.warn(
                "the agent saved no transcript, so this conversation will not survive a reboot"
                    .to_owned(),
            );
        }
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.warning.as_ref() != Some(&warning) {
            self.unseen = self.unseen.max(Attention::Warning);
        }
        self.warning = Some(warning);
    }

    pub(super) fn still_after_escape(&mut self) -> Vec<Effect> {
        let changes = self.status.still_after_escape();
        self.announce(changes)
    }

    pub(super) fn dialog(&mut self, question: Option<&str>) -> Vec<Effect> {
        let changes = self.status.dialog(question);
        self.announce(changes)
    }

    pub(super) fn bell(&self) -> Vec<Effect> {
        if self.unseen == Attention::None {
            self.message_from_program("", "rang the bell")
        } else {
            Vec::new()
        }
    }

    /// A program that has a status also rings for it, and one notification is enough.
    pub(super) fn message_from_program(&self, title: &str, body: &str) -> Vec<Effect> {
        let has_status =
            self.status.has_reports() || self.agent.as_ref().is_some_and(|agent| agent.armed);
        if has_status {
            return Vec::new();
        }
        let label = self.label();
        vec![Effect::Notify(Notice::message(if title.is_empty() { &label } else { title }, body))]
    }

    fn announce(&self, changes: Vec<Change>) -> Vec<Effect> {
        let label = self.label();
        let notify = |kind, attention, verb: &str, body: &str| {
            Effect::Notify(Notice::new(kind, attention, &format!("{label} {verb}"), body))
        };
        let effects = |change| match change {
            Change::Answered => vec![Effect::Answered],
            Change::Asked(attention, prompt) => {
                vec![notify(NoticeKind::Blocked, attention, "needs you", &prompt)]
            }
            Change::Ended(Outcome::Failed, why) => {
                vec![notify(NoticeKind::Failed, Attention::Error, "failed", &why)]
            }
            Change::Ended(_, answer) => {
                vec![
                    notify(NoticeKind::Done, Attention::Unread, "is done", &answer),
                    Effect::CheckTranscript,
                ]
            }
        };
        changes.into_iter().flat_map(effects).collect()
    }
}
