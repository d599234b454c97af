//! Folds a journal record into a pane.

mod guests;
mod interruption;
mod life;
mod relocation;
mod saving;
mod speech;

pub use self::interruption::CONTINUE;
pub(crate) use self::interruption::Interruption;
pub use self::relocation::Relocation;
pub use self::saving::{Saved, UnsavedTurn};
use crate::text::one_line;
use crate::{Agent, Attention, DecisionId, Notice, NoticeKind, Pane, Phase, ProcessId, Record};

/// What the server has to do about a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Notify(Notice),
    /// Better words for the notification of the same decision.
    Reword(Notice),
    /// The decision is over, and its notification with it.
    Answered(DecisionId),
    /// The pane's notifications have been seen.
    Seen,
    WatchKeeper(ProcessId),
    /// The pane has entered this conversation, of the agent with this id.
    Claim {
        agent: String,
        conversation: String,
    },
    /// The conversation may have grown: save it, and say so if a turn waits for that.
    Archive,
    /// The pane waits for something that may turn up.
    AwaitLack,
    /// The agent is in the wrong conversation, and must not work there.
    EndAgent,
    /// Type [`CONTINUE`] for the agent.
    Continue,
    /// Why something came to nothing. It holds no whole id and no message.
    Trace(String),
}

impl Pane {
    pub fn apply(&mut self, record: Record) -> Vec<Effect> {
        let before = self.agent.as_ref().and_then(Agent::conversation_id).map(str::to_owned);
        let (turns, relaunched) = (self.status.turns, matches!(record, Record::Launched { .. }));
        let (state, evidence) = ((self.status.lifecycle(), self.phase.clone()), record.evidence());
        let progress = self.progress_of_transcript();
        let mut effects = if record.cuts_turn() { self.cut_turn() } else { Vec::new() };
        effects.extend(self.dispatch(record));
        self.status.note_question();
        self.follow_interruption();
        if relaunched {
            effects.extend(self.take_up_interruption());
        }
        if (self.status.lifecycle(), &self.phase) != (state.0, &state.1) {
            self.cause = evidence;
        }
        // A failure that the agent has got past is only unread, and must not hide a new request.
        let is_past = relaunched || (self.unseen == Attention::Error && self.status.turns > turns);
        if is_past && self.unseen > Attention::Unread {
            self.unseen = Attention::Unread;
        }
        let conversation = self.agent.as_ref().and_then(Agent::conversation_id);
        let has_moved = conversation != before.as_deref();
        if has_moved {
            effects.extend(self.agent.as_ref().and_then(claim));
        }
        let may_have_grown = has_moved || self.progress_of_transcript() != progress;
        if may_have_grown && (conversation.is_some() || !self.unsaved.is_empty()) {
            effects.push(Effect::Archive);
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
            return Vec::from_iter(
                self.current_hold().and_then(|it| it.lack).map(|_| Effect::AwaitLack),
            );
        };
        let strayed = agent.strayed_to().map(|_| Effect::EndAgent);
        claim(agent).into_iter().chain(strayed).chain(self.continuation()).collect()
    }

    /// Marks the pane for a notification about it.
    pub fn take_note(&mut self, notice: &Notice) {
        if notice.kind != NoticeKind::Blocked {
            self.unseen = self.unseen.max(notice.attention);
        }
    }

    /// An agent writes its transcript when a turn begins or ends, and when it exits.
    fn progress_of_transcript(&self) -> (u64, bool, bool) {
        (self.status.turns, self.status.is_in_turn(), self.agent_process().is_some())
    }

    fn dispatch(&mut self, record: Record) -> Vec<Effect> {
        match record {
            Record::Hook(call) => return self.hook(call),
            Record::Status { report } => return self.report(&report),
            Record::Sighted { sighting, after_escape } => {
                return self.sighted(&sighting, after_escape);
            }
            Record::Identified { agent, conversation, origin } => {
                return self.identify(&agent, &conversation, origin);
            }
            Record::Held { hold } => return self.hold(hold),
            Record::GuestHeld { hold } => return self.guest_held(hold),
            Record::GraceOver { process } => return self.grace_over(process),
            Record::Saved(saved) => return self.saved(saved),
            Record::Bell => return self.bell(),
            Record::Echo => {}
            Record::StillWorking => self.status.still_working(),
            Record::Message { title, body } => return self.message_from_program(&title, &body),
            Record::StillAfterEscape => {
                let changes = self.status.still_after_escape();
                return self.announce(changes);
            }
            Record::Answered { waiter, .. } => {
                let changes = self.status.answered(&waiter);
                return self.announce(changes);
            }
            Record::Seen => {
                self.unseen = Attention::None;
                return vec![Effect::Seen];
            }
            Record::KeeperStarted { keeper } => return self.keeper_started(keeper),
            Record::KeeperGone => self.keeper_gone(),
            Record::Restoring => self.end_program(Phase::Restoring),
            Record::ChildStarted { child, launcher } => self.child_started(child, launcher),
            Record::ChildExited { exit } => self.child_exited(exit),
            Record::Shutdown => self.shut_down(),
            Record::Replaced => self.replaced(),
            Record::CommandStarted { process } => self.command_started(process),
            Record::Preparing { why } => self.preparing(why),
            Record::SetUpDue { command } => self.setup = command,
            Record::SetUp => self.set_up(),
            Record::Introduced { agent } => self.introduced(agent),
            Record::Launching(launching) => self.launching(launching),
            Record::Launched { process, resume } => self.launched(process, resume),
            Record::Discovered { agent, process, guest } => self.discovered(agent, process, guest),
            Record::GuestDue => self.guest_due(),
            Record::GuestExited { process, exit, was_signalled } => {
                self.guest_exited(process, Some(exit), was_signalled)
            }
            Record::AgentExited { exit, quit } => self.agent_exited(exit, quit),
            Record::TranscriptMissing { conversation } => self.transcript_missing(&conversation),
            Record::SavingFailed { cause } => self.saving_failed(&cause),
            Record::AlsoRunning { pane } => self.warn(format!(
                "this conversation is also running in pane {pane}; quit one of them"
            )),
            Record::Waived { secrets } => self.waive(&secrets),
            Record::Relocated(relocation) => self.relocate(&relocation),
            Record::Chose { choices } => {
                self.agent.iter_mut().for_each(|it| it.choose(choices.clone()))
            }
            Record::Resized { size } => self.size = size,
            Record::Moved { cwd } => self.cwd = cwd,
            Record::Job { launch } => {
                self.cut_job.take_if(|_| launch.is_some());
                self.job_launch = launch;
            }
            Record::JobRerun => self.cut_job = None,
            Record::Foreground { job } => self.job = job,
            Record::LastWords { text } => {
                self.last_words = Some(one_line(&text)).filter(|text| !text.is_empty())
            }
        }
        Vec::new()
    }
}

fn claim(agent: &Agent) -> Option<Effect> {
    let conversation = agent.conversation_id()?.to_owned();
    Some(Effect::Claim { agent: agent.profile.id.clone(), conversation })
}
