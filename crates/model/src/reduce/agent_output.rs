//! Records of what a pane's program says, through hooks and through its terminal.

use rekindle_agents::screen::Sighting;
use rekindle_agents::{Cue, Meaning, Profile};
use rekindle_terminal::{Report, State};

use crate::agent::Placed;
use crate::status::Change;
use crate::text::short_id;
use crate::{
    Agent, Attention, Decision, Effect, HookCall, Hooks, Lifecycle, Notice, NoticeKind, Origin,
    Outcome, Pane, PaneId, Phase,
};

impl Pane {
    pub(super) fn agent_of(&mut self, profile: Profile) -> &mut Agent {
        if let Some(mut other) = self.agent.take_if(|agent| agent.profile.id != profile.id) {
            other.ended();
            other.user_quit();
            self.other_agents.former.extend(Some(other).filter(|other| !other.earlier.is_empty()));
        }
        let returning =
            self.other_agents.former.extract_if(.., |agent| agent.profile.id == profile.id).last();
        let agent = self
            .agent
            .get_or_insert_with(|| returning.unwrap_or_else(|| Agent::new(profile.clone())));
        agent.profile = profile;
        agent
    }

    /// Whether the agent of this id can be the pane's own, and not a nested one.
    pub fn can_host(&self, id: &str) -> bool {
        let is_taken = |agent: &&Agent| self.launch.is_agent() || agent.root().is_some();
        self.agent.as_ref().filter(is_taken).is_none_or(|agent| agent.profile.id == id)
    }

    pub(super) fn introduced(&mut self, profile: Profile) {
        if self.can_host(&profile.id) {
            self.agent_of(profile);
        }
    }

    pub(super) fn hook(&mut self, call: HookCall) -> Vec<Effect> {
        let (launch, meaning) = (self.agent_launch(), call.cue.meaning);
        let is_open = !matches!(self.phase, Phase::Held(_) | Phase::Exited(_));
        let Some(agent) = self.agent.as_mut().filter(|it| is_open && it.profile.id == call.agent)
        else {
            return vec![ignored(&call, "the pane does not run that agent")];
        };
        let before = agent.conversation_id().map(str::to_owned);
        let instead_of = match agent.place(&call, &launch) {
            Placed::Elsewhere => return vec![ignored(&call, "the terminal is in another one")],
            Placed::Strayed => {
                return vec![ignored(&call, "a resume went astray"), Effect::EndAgent];
            }
            Placed::Instead(expected) => Some(expected),
            Placed::Here => None,
        };
        let has_moved = before.is_some() && before.as_deref() != agent.conversation_id();
        match meaning {
            _ if call.payload.is_from_subagent() => {}
            // A signal came first, and some agents then say that they were quit.
            Meaning::Quit if self.phase == Phase::Stopped => {}
            Meaning::Quit => agent.user_quit(),
            Meaning::Cleared => agent.unused_fork_of = None,
            Meaning::Prompted => agent.took_turn(false),
            Meaning::Finished => agent.took_turn(true),
            _ => {}
        }
        if let Some(expected) = instead_of {
            self.warn(format!(
                "the agent went on in another conversation; the one before is {expected}"
            ));
        }
        let mut changes =
            if has_moved && meaning.is_start() { self.status.turned_away() } else { Vec::new() };
        changes.extend(self.status.hook(&call.cue, &call.payload, call.waiter));
        self.announce(changes).into_iter().chain(self.remark(&call.cue)).collect()
    }

    /// The attention that a manifest gives to a hook that would otherwise make no notification.
    fn remark(&mut self, cue: &Cue) -> Option<Effect> {
        let has_own =
            cue.meaning.asks() || matches!(cue.meaning, Meaning::Finished | Meaning::Failed);
        let attention = cue.attention.filter(|_| !has_own)?;
        if attention == Attention::None {
            self.news.mark_seen();
            return Some(Effect::Seen);
        }
        let body = cue.message.as_deref().unwrap_or("wants your attention");
        let notice = Notice::new(NoticeKind::Message, attention, &self.label(), body);
        (attention > self.news.attention()).then_some(Effect::Notify(notice))
    }

    pub(super) fn report(&mut self, report: &Report) -> Vec<Effect> {
        let changes = self.status.report(report);
        let is_cleared = report.state == State::Clear && report.id.is_none();
        if let Some(agent) = self.agent.as_mut().filter(|_| report.id.is_none()) {
            agent.sign_off(is_cleared);
        }
        let effects = self.observed(changes);
        // A program that a shell ran has gone, and the next may report nothing.
        if is_cleared && !self.launch.is_agent() {
            self.status.reset(Lifecycle::Unknown);
            self.status.expect_no_hooks();
        }
        effects
    }

    pub(super) fn sighted(&mut self, sighting: &Sighting, after_escape: bool) -> Vec<Effect> {
        if self.agent.as_ref().and_then(Agent::root).is_none() && !self.launch.is_agent() {
            return Vec::new();
        }
        let changes = self.status.sighting(sighting, after_escape);
        self.observed(changes)
    }

    /// Applies changes that the terminal showed. If a turn ends with no hook, the agent has no hooks.
    fn observed(&mut self, changes: Vec<Change>) -> Vec<Effect> {
        if self.status.has_lost_hooks() {
            let launch = self.agent_launch();
            self.agent.iter_mut().for_each(|agent| agent.lost_hooks(&launch));
        }
        let is_unhooked = |agent: &&mut Agent| !agent.heard_hook() && agent.root().is_some();
        if let Some(agent) = self.agent.as_mut().filter(is_unhooked) {
            if self.status.is_in_turn() {
                agent.set_to_work();
            }
            if changes.iter().any(|change| matches!(change, Change::Ended(..))) {
                agent.took_turn(true);
                if agent.hooks.why_unarmed().is_none() {
                    agent.hooks = Hooks::unarmed("a turn has ended and none has fired");
                }
            }
        }
        self.announce(changes)
    }

    pub(super) fn identify(&mut self, agent: &str, id: &str, origin: Origin) -> Vec<Effect> {
        let launch = self.agent_launch();
        // A conversation that the agent opens during a hooked turn is a subagent's, and moves no pane.
        let is_in_turn = origin == Origin::Process && self.status.is_in_hooked_turn();
        let agent = self.agent.as_mut().filter(|known| known.profile.id == agent && !is_in_turn);
        let strayed = agent.is_some_and(|it| it.identify(id, origin, &launch) == Placed::Strayed);
        strayed.then_some(Effect::EndAgent).into_iter().collect()
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.news.warning.as_ref() != Some(&warning) {
            self.news.unseen = self.news.unseen.max(Attention::Warning);
        }
        self.news.warning = Some(warning);
    }

    pub(super) fn also_running(&mut self, other: PaneId) {
        self.news.shared_with = Some(other);
        self.warn(shared_warning(other));
    }

    pub(super) fn runs_alone(&mut self) {
        let past = self.news.shared_with.take().map(shared_warning);
        let was_shown = self.news.warning.take_if(|it| Some(&*it) == past.as_ref()).is_some();
        if was_shown && self.news.unseen == Attention::Warning {
            self.news.unseen = Attention::Unread;
        }
    }

    /// A bell adds nothing to news that is unread, or that only waits for its turn to be saved.
    pub(super) fn bell(&self) -> Vec<Effect> {
        if self.news.attention() == Attention::None && self.unsaved.is_empty() {
            self.message_from_program("", "rang the bell")
        } else {
            Vec::new()
        }
    }

    /// An agent that has a status also rings for it, and one notification is enough.
    pub(super) fn message_from_program(&self, title: &str, body: &str) -> Vec<Effect> {
        let has_status = |agent: &Agent| agent.heard_hook() || self.status.is_observable();
        if self.shown_agent().filter(|agent| agent.absence.is_none()).is_some_and(has_status) {
            let length = title.len() + body.len();
            let note =
                format!("held back a message of {length} bytes: the agent's status tells of it");
            return vec![Effect::Trace(note)];
        }
        let label = self.label();
        vec![Effect::Notify(Notice::message(if title.is_empty() { &label } else { title }, body))]
    }

    pub(super) fn announce(&mut self, changes: Vec<Change>) -> Vec<Effect> {
        let label = self.label();
        let notice = |kind, attention, verb: &str, body: &str| {
            Notice::new(kind, attention, &format!("{label} {verb}"), body)
        };
        let asking = |it: Decision| {
            let verb = if it.is_permission { "needs permission" } else { "has a question" };
            Notice {
                decision: Some(it.id),
                ..notice(NoticeKind::Blocked, it.attention, verb, &it.prompt)
            }
        };
        let answers_later = self.agent.as_ref().is_some_and(|it| it.profile.answers_in_transcript);
        let effects = |change| match change {
            Change::Answered(decision) => vec![Effect::Answered(decision)],
            // The limit's own notification tells of its dialog, whose report may not say what it is.
            Change::Asked(decision)
                if decision.is_about_limit || self.limit().is_some() && decision.is_menu() =>
            {
                Vec::new()
            }
            Change::Asked(decision) => vec![Effect::Notify(asking(decision))],
            Change::Reworded(decision) => vec![Effect::Reword(asking(decision))],
            Change::Ended(outcome, words, attention) => {
                match outcome {
                    Outcome::Failed => self.turn_failed(),
                    _ => self.turn_done(),
                }
                if self.limit().is_some() {
                    let news = self.limit_news();
                    return self.hold_back(news, false);
                }
                let (kind, usual, verb) = match outcome {
                    Outcome::Failed => (NoticeKind::Failed, Attention::Error, "failed"),
                    _ => (NoticeKind::Done, Attention::Unread, "is done"),
                };
                let is_void = self.status.decisions().iter().any(|it| it.voids_turn);
                let attention = Some(attention.unwrap_or(usual))
                    .filter(|&it| it != Attention::None && !is_void);
                let has_answer = kind == NoticeKind::Done && (!words.is_empty() || answers_later);
                self.hold_back(attention.map(|it| notice(kind, it, verb, &words)), has_answer)
            }
        };
        changes.into_iter().flat_map(effects).collect()
    }
}

fn ignored(call: &HookCall, why: &str) -> Effect {
    let conversation = call.payload.conversation.as_deref().map_or("-", short_id);
    Effect::Trace(format!(
        "ignored {} {} of conversation {conversation}: {why}",
        call.agent, call.event
    ))
}

fn shared_warning(other: PaneId) -> String {
    format!("this conversation is also running in pane {other}; quit one of them")
}
