//! Folds a journal record into a pane.

mod life;
mod speech;

use rekindle_agents::Kind;

use crate::text::one_line;
use crate::{Agent, Attention, Notice, NoticeKind, Pane, Phase, ProcessId, Record};

/// What the server has to do about a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Notify(Notice),
    /// The open decision is over, and its notification with it.
    Answered,
    WatchKeeper(ProcessId),
    /// The pane has entered this conversation.
    Claim(Kind, String),
    /// No hook has named the agent's conversation: ask its process.
    Inspect,
    /// A turn has ended: see that it left a transcript.
    CheckTranscript,
    /// The agent is in the wrong conversation, and must not work there.
    EndAgent,
}

impl Pane {
    pub fn apply(&mut self, record: Record) -> Vec<Effect> {
        let before = self.agent.as_ref().and_then(Agent::conversation_id).map(str::to_owned);
        let (turns, relaunched) = (self.status.turns, matches!(record, Record::Launched { .. }));
        let mut effects = self.dispatch(record);
        // A failure that the agent has got past is only unread, and must not hide a new request.
        let is_past = relaunched || (self.unseen == Attention::Error && self.status.turns > turns);
        if is_past && self.unseen > Attention::Unread {
            self.unseen = Attention::Unread;
        }
        if let Some(agent) = &self.agent
            && let Some(id) = agent.conversation_id().filter(|&id| Some(id) != before.as_deref())
        {
            effects.push(Effect::Claim(agent.kind, id.to_owned()));
        }
        for effect in &effects {
            if let Effect::Notify(notice) = effect {
                self.take_note(notice);
            }
        }
        effects
    }

    /// The effects that the last server may have died before carrying out.
    pub fn standing_effects(&self) -> Vec<Effect> {
        let Some(agent) = self.agent.as_ref().filter(|agent| agent.process.is_some()) else {
            return Vec::new();
        };
        let claim = agent.conversation_id().map(|id| Effect::Claim(agent.kind, id.to_owned()));
        let inspect = (!agent.heard_hook() && self.status.has_reports()).then_some(Effect::Inspect);
        [claim, inspect, agent.strayed_to().map(|_| Effect::EndAgent)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Marks the pane for a notification about it.
    pub fn take_note(&mut self, notice: &Notice) {
        if notice.kind != NoticeKind::Blocked {
            self.unseen = self.unseen.max(notice.attention);
        }
    }

    fn dispatch(&mut self, record: Record) -> Vec<Effect> {
        match record {
            Record::Hook { agent, event, payload } => return self.hook(agent, &event, &payload),
            Record::Status { report } => return self.report(&report),
            Record::Identified { agent, conversation, origin } => {
                return self.identify(agent, &conversation, origin);
            }
            Record::Held { hold } => return self.hold(hold),
            Record::Bell => return self.bell(),
            Record::Dialog { question } => return self.dialog(question.as_deref()),
            Record::Message { title, body } => return self.message_from_program(&title, &body),
            Record::StillAfterEscape => return self.still_after_escape(),
            Record::KeeperStarted { keeper } => {
                self.keeper = Some(keeper.clone());
                return vec![Effect::WatchKeeper(keeper)];
            }
            Record::KeeperGone => self.keeper_gone(),
            Record::Restoring => self.end_program(Phase::Restoring),
            Record::ChildStarted { child, launcher } => self.child_started(child, launcher),
            Record::ChildExited { exit } => self.child_exited(exit),
            Record::Shutdown => self.shut_down(),
            Record::Replaced => self.replaced(),
            Record::Launching { agent, conversation, armed, prompted } => {
                self.launching(agent, conversation, armed, prompted)
            }
            Record::Launched { process, resume } => return self.launched(process, resume),
            Record::AgentExited { exit, quit } => self.agent_exited(exit, quit),
            Record::TranscriptMissing { conversation } => self.transcript_missing(&conversation),
            Record::AlsoRunning { pane } => self.warn(format!(
                "this conversation is also running in pane {pane}; quit one of them"
            )),
            Record::Waived { secrets } => {
                self.launch.environment.secrets.retain(|name| !secrets.contains(name))
            }
            Record::Resized { size } => self.size = size,
            Record::Moved { cwd } => self.cwd = cwd,
            Record::LastWords { text } => {
                self.last_words = Some(one_line(&text)).filter(|text| !text.is_empty())
            }
        }
        Vec::new()
    }
}
