//! Folds a journal record into a pane.

mod agent_output;
mod guests;
mod interruption;
mod life;
mod relocation;
mod saving;
mod setbacks;
mod sleep;
mod superseding;

pub use self::interruption::CONTINUE;
pub(crate) use self::interruption::Interruption;
pub use self::relocation::Relocation;
pub use self::saving::{Saved, UnsavedTurn};
pub use self::setbacks::Limit;
pub(crate) use self::setbacks::Setbacks;
use crate::text::one_line;
use crate::{
    Agent, Attention, DecisionId, Ended, Notice, NoticeKind, Pane, Phase, Record, Subject,
};

/// What the server has to do about a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Notify(Notice),
    /// Better words for the notification of the same decision.
    Reword(Notice),
    /// The decision is over, and its notification with it.
    Answered(DecisionId),
    /// What the pane's notifications have said of this so far is no longer true.
    Superseded(Subject),
    /// The pane's notifications have been seen.
    Seen,
    /// The turn with this number has begun.
    TurnBegan(u64),
    /// A turn has ended, or more is known of how it did.
    TurnEnded(Ended),
    /// The pane has entered this conversation, of the agent with this id.
    Claim {
        agent: String,
        conversation: String,
    },
    /// The pane no longer runs the conversation that it did.
    Release,
    /// The agent is in the wrong conversation, and must not work there.
    EndAgent,
    /// The keeper must learn that its sleeping agent is wanted.
    Wake,
    /// Why something came to nothing. It holds no whole id and no message.
    Trace(String),
}

impl Pane {
    pub fn apply(&mut self, record: Record) -> Vec<Effect> {
        if self.is_said_in_sleep(&record) {
            return Vec::new();
        }
        let before = self.conversation_id().map(str::to_owned);
        let (turns, relaunched) = (self.status.turns, matches!(record, Record::Launched { .. }));
        let (state, evidence) = (self.outward_state(), record.evidence());
        let (last, process) = (self.status.last.clone(), self.agent_process().cloned());
        let situation = self.situation();
        let mut effects = if record.cuts_turn() { self.cut_turn() } else { Vec::new() };
        effects.extend(self.dispatch(record));
        self.status.note_question();
        self.follow_interruption();
        effects.extend(self.follow_setbacks());
        if relaunched {
            effects.extend(self.announce_interruption());
        }
        if self.outward_state() != state {
            self.news.cause = evidence;
        }
        // A failure that the agent has got past is only unread, and must not hide a new request.
        if relaunched || (self.news.attention() == Attention::Error && self.status.turns > turns) {
            self.news.calm();
        }
        let has_moved = self.conversation_id() != before.as_deref();
        if before.is_some() && (has_moved || process.is_some() && self.agent_process().is_none()) {
            self.runs_alone();
            effects.push(Effect::Release);
        }
        if has_moved {
            effects.extend(self.agent.as_ref().and_then(claim));
        }
        effects.extend((turns + 1..=self.status.turns).map(Effect::TurnBegan));
        let ended = self.status.last.clone().filter(|it| Some(it) != last.as_ref());
        effects.extend(ended.map(Effect::TurnEnded));
        let effects = self.supersede(&situation, effects);
        for effect in &effects {
            match effect {
                Effect::Notify(notice) => self.take_note(notice),
                Effect::Superseded(subject) => self.news.withdraw(*subject),
                _ => {}
            }
        }
        effects
    }

    fn outward_state(&self) -> impl PartialEq + use<> {
        (self.status.lifecycle(), self.phase.clone(), self.is_asleep())
    }

    /// The effects that the last server may have died before carrying out.
    pub fn standing_effects(&self) -> Vec<Effect> {
        if self.is_waking() {
            return vec![Effect::Wake];
        }
        let Some(agent) = self.agent.as_ref().filter(|agent| agent.process.is_some()) else {
            return Vec::new();
        };
        let strayed = agent.strayed_to().map(|_| Effect::EndAgent);
        claim(agent).into_iter().chain(strayed).collect()
    }

    /// Marks the pane for a notification about it.
    pub fn take_note(&mut self, notice: &Notice) {
        if notice.kind != NoticeKind::Blocked {
            self.news.add(notice.subject(), notice.attention);
        }
        self.interruption.is_announced |= notice.subject() == Some(Subject::Interruption);
    }

    /// It changes whenever the transcript may have grown. An agent writes that when a turn begins
    /// or ends, and when it exits.
    pub fn progress_of_transcript(&self) -> impl PartialEq + Send + Sync + use<> {
        let conversation = self.conversation_id().map(str::to_owned);
        let turn = (self.status.turns, self.status.is_in_turn(), self.unsaved.len());
        (conversation, turn, self.agent_process().cloned())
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
            Record::GraceOver { .. } if self.slumber().is_some() => return self.lost_in_sleep(),
            Record::GraceOver { process } => return self.grace_over(process),
            Record::Saved(saved) => return self.saved(saved),
            Record::Bell => return self.bell(),
            Record::Woken => return self.woken(),
            Record::FellAsleep { processes } => self.fell_asleep(processes),
            Record::AwaitsWake { launcher } => self.awaits_wake(launcher),
            Record::HoldsKeys { holds } => self.holds_keys = holds,
            Record::Waited { until } => return self.waited(until),
            Record::Retrying { retry } => self.retrying(retry),
            Record::LimitTold { limit } => self.limit_told(limit),
            Record::QueuedTurnLimited => self.leave_unattended(),
            Record::ContinueAt { at } => self.plan_to_continue(at),
            Record::Echo => {}
            Record::LaunchPromptLate => self.launch_prompt_late(),
            Record::LaunchPromptTyped => self.launch_prompt_typed(),
            Record::Entered => self.entered(),
            Record::HooksInstalled => self.agent.iter_mut().for_each(Agent::hooks_installed),
            Record::LooksReady => self.status.looks_ready(),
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
            Record::Unsettled { waiter } => {
                let changes = self.status.unsettled(&waiter);
                return self.announce(changes);
            }
            Record::Seen => {
                self.news.mark_seen();
                return vec![Effect::Seen];
            }
            Record::KeeperStarted { keeper } => self.keeper_started(keeper),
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
            Record::AlsoRunning { pane } => self.also_running(pane),
            Record::RunsAlone => self.runs_alone(),
            Record::Waived { secrets } => self.waive(&secrets),
            Record::Relocated(relocation) => self.relocate(&relocation),
            Record::Chose { choices } => {
                self.agent.iter_mut().for_each(|it| it.choose(choices.clone()))
            }
            Record::Resized { size } => self.place.size = size,
            Record::Moved { cwd } => self.cwd = cwd,
            Record::Job { launch } => {
                self.jobs.cut.take_if(|_| launch.is_some());
                self.jobs.launch = launch;
            }
            Record::JobRerun => self.jobs.cut = None,
            Record::Foreground { job } => self.jobs.foreground = job,
            Record::LastWords { text } => {
                self.last_exit.last_words = Some(one_line(&text)).filter(|text| !text.is_empty())
            }
        }
        Vec::new()
    }
}

fn claim(agent: &Agent) -> Option<Effect> {
    let conversation = agent.conversation_id()?.to_owned();
    Some(Effect::Claim { agent: agent.profile.id.clone(), conversation })
}
