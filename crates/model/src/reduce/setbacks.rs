//! A turn that is being retried, has failed, or has met a limit. Unlike the status, all of this but
//! a retry outlasts the agent's process, for as long as the pane stays in the conversation.

use rekindle_agents::setback::{Moment, Setback};
use serde::{Deserialize, Serialize};

use crate::text::{error_message, one_line};
use crate::{Agent, Attention, Decision, Effect, Notice, NoticeKind, Pane, Remedy, Subject};

/// A turn that meets more limits in a row than this is left to its user.
const MOST_CONTINUED: u32 = 3;
/// In seconds. An agent that is refused again may name the same reset, which has then passed.
const PAUSE_AFTER_REFUSAL: i64 = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Setbacks {
    /// The last turn that was seen under way, and its conversation. The rest is about that turn.
    turn: u64,
    conversation: Option<String>,
    retry: Option<Setback>,
    /// A limit that counts only once the turn has failed, or a dialog asks about it.
    told: Option<Setback>,
    has_failed: bool,
    limit: Option<Limit>,
    plan: Plan,
    /// How many turns have met a limit since one was last done.
    in_a_row: u32,
    /// When the last of those was taken up at its time.
    went_on_at: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limit {
    pub setback: Setback,
    pub has_reset: bool,
    /// A queued prompt began the turn, or the agent meant to go on by itself, so nobody waits to
    /// take the turn up.
    is_unattended: bool,
    is_announced: bool,
}

/// When the turn is to be taken up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Plan {
    /// At the reset if it runs unattended, and otherwise when its user asks.
    #[default]
    Usual,
    At(Moment),
    /// Its user has cancelled that, or it has been done.
    Never,
}

impl Setbacks {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// An agent may repeat its words long after, when their time of day would be tomorrow's.
    fn meet(&mut self, setback: Setback) {
        let is_news = |known: &Limit| {
            let known = &known.setback;
            setback.until.is_some() && (setback.words != known.words || known.until.is_none())
        };
        if self.limit.as_ref().is_none_or(is_news) {
            let known = self.limit.take().filter(|it| !it.has_reset);
            self.in_a_row += u32::from(known.is_none());
            self.plan = Some(self.plan.clone()).filter(|_| known.is_some()).unwrap_or_default();
            self.limit = Some(Limit { setback, ..known.unwrap_or_default() });
        }
    }
}

/// What others ask.
impl Pane {
    pub fn retry(&self) -> Option<&Setback> {
        self.setbacks.retry.as_ref()
    }

    /// The limit that its turn has met, also once that has reset. An agent that has left its dialog
    /// about it and works on has none.
    pub fn limit(&self) -> Option<&Limit> {
        let is_stopped = self.turn_under_way().is_none() || self.limit_dialog().is_some();
        self.setbacks.limit.as_ref().filter(|_| is_stopped || self.retry().is_some())
    }

    pub fn limit_dialog(&self) -> Option<&Decision> {
        self.status.decisions().iter().find(|it| it.is_about_limit)
    }

    pub fn has_failed_turn(&self) -> bool {
        self.setbacks.has_failed
    }

    /// Whether `continue` has a turn to take up. An agent that retries is still in its own.
    pub fn has_unfinished_turn(&self) -> bool {
        let is_limited = self.limit().is_some() && self.retry().is_none();
        self.is_interrupted() || self.setbacks.has_failed || is_limited
    }

    /// When its unfinished turn is taken up with no further word from its user.
    pub fn continues_at(&self) -> Option<&Moment> {
        let is_unattended = |it: &&Limit| self.task.is_some() || it.is_unattended;
        match &self.setbacks.plan {
            _ if !self.has_unfinished_turn() => None,
            Plan::At(moment) => Some(moment),
            Plan::Usual if self.setbacks.in_a_row <= MOST_CONTINUED => {
                self.limit().filter(is_unattended)?.setback.until.as_ref()
            }
            Plan::Usual | Plan::Never => None,
        }
    }

    /// The number of the turn that [`Self::continues_at`] is about.
    pub fn unfinished_turn(&self) -> u64 {
        self.setbacks.turn
    }

    /// [`Self::continues_at`], or a little after its last try if that has met the same limit.
    pub(crate) fn goes_on_at(&self) -> Option<i64> {
        let at = self.continues_at()?.at;
        let tried =
            self.setbacks.went_on_at.filter(|&it| it >= at && self.setbacks.plan == Plan::Usual);
        Some(tried.map_or(at, |tried| tried + PAUSE_AFTER_REFUSAL))
    }

    /// A prompt would now meet the limit, or overtake a turn that is yet to be taken up.
    pub fn holds_queue(&self) -> bool {
        self.limit().is_some_and(|it| !it.has_reset) || self.continues_at().is_some()
    }

    pub(crate) fn setback_message(&self) -> Option<String> {
        let (limit, plan) = (self.limit(), self.continues_at());
        let state = limit.map(|it| match &it.setback.until {
            _ if it.has_reset => "its limit has reset".to_owned(),
            Some(reset) => format!("limited until {}", reset.words),
            None => "limited".to_owned(),
        });
        let plan = plan.map(|time| match limit.and_then(|it| it.setback.until.as_ref()) {
            Some(reset) if reset.at == time.at => "goes on then".to_owned(),
            _ => format!("goes on at {}", time.words),
        });
        let head = state.into_iter().chain(plan).reduce(|state, plan| format!("{state}, {plan}"));
        let words = limit.filter(|it| !it.has_reset).map(|it| &it.setback).or(self.retry());
        let failure = || self.status.message.clone().filter(|_| head.is_some() && limit.is_none());
        let words = words.map(|it| one_line(&error_message(&it.words))).or_else(failure);
        let parts = head.into_iter().chain(words).filter(|it| !it.is_empty());
        parts.reduce(|head, words| format!("{head} · {words}"))
    }
}

/// What records do.
impl Pane {
    pub(super) fn retrying(&mut self, retry: Option<Setback>) {
        // The end of a retry may be seen only after the limit that has ended it.
        if !self.status.is_in_turn() || retry == self.setbacks.retry {
            return;
        }
        match retry.clone().filter(|it| it.until.is_some()) {
            Some(wait) => self.setbacks.meet(wait),
            None => self.setbacks.limit = None,
        }
        self.setbacks.retry = retry;
        self.leave_unattended();
    }

    pub(super) fn limit_told(&mut self, setback: Setback) {
        self.setbacks.told = Some(setback);
    }

    pub(super) fn leave_unattended(&mut self) {
        self.setbacks.limit.iter_mut().for_each(|it| it.is_unattended = true);
    }

    pub(super) fn plan_to_continue(&mut self, at: Option<Moment>) {
        if self.has_unfinished_turn() {
            self.setbacks.plan = at.map_or(Plan::Never, Plan::At);
        }
    }

    /// A pane whose limit has reset offers to go on, unless it does so by itself.
    pub(super) fn waited(&mut self, until: i64) -> Vec<Effect> {
        let (has_come, plan) = (|it: &Moment| it.at <= until, self.continues_at().cloned());
        if self.goes_on_at().is_some_and(|at| at <= until) {
            (self.setbacks.plan, self.setbacks.went_on_at) = (Plan::Never, Some(until));
        }
        let is_over = |it: &&mut Limit| it.setback.until.as_ref().is_some_and(has_come);
        let standing = self.setbacks.limit.as_mut().filter(|it| !it.has_reset);
        let Some(limit) = standing.filter(is_over) else { return Vec::new() };
        limit.has_reset = true;
        let offer = self.limit_notice("can go on", "its limit has reset");
        let waits = plan.is_none() && self.has_unfinished_turn();
        Vec::from_iter(waits.then_some(Effect::Notify(offer)))
    }

    pub(super) fn turn_done(&mut self) {
        self.setbacks = Setbacks { turn: self.setbacks.turn, ..Setbacks::default() };
    }

    pub(super) fn turn_failed(&mut self) {
        (self.setbacks.has_failed, self.setbacks.retry) = (true, None);
        self.take_up_told();
    }

    fn take_up_told(&mut self) {
        let counts = self.setbacks.has_failed || self.limit_dialog().is_some();
        if let Some(setback) = self.setbacks.told.take_if(|_| counts) {
            self.setbacks.retry = None;
            self.setbacks.meet(setback);
        }
    }

    /// All that the agent says of one limit makes one notification.
    pub(super) fn limit_news(&mut self) -> Option<Notice> {
        let Limit { setback, .. } = self.limit().filter(|it| !it.is_announced)?;
        let until = setback.until.as_ref().map(|it| format!(" until {}", it.words));
        let goes_on = self.continues_at().is_some() || self.retry().is_some();
        let rest = if goes_on { ", and goes on then" } else { "" };
        let verb = format!("is limited{}{rest}", until.unwrap_or_default());
        let notice = self.limit_notice(&verb, &error_message(&setback.words));
        let notice = match goes_on {
            true => Notice { attention: Attention::Unread, remedy: None, ..notice },
            false => notice,
        };
        self.setbacks.limit.iter_mut().for_each(|it| it.is_announced = true);
        Some(Notice { kind: NoticeKind::Failed, ..notice })
    }

    fn limit_notice(&self, verb: &str, body: &str) -> Notice {
        let title = format!("{} {verb}", self.label());
        Notice {
            remedy: Some(Remedy::Continue { pane: self.id }),
            ..Notice::new(NoticeKind::Message, Attention::Warning, &title, body)
        }
    }

    /// It all goes with the next turn, or with the conversation.
    pub(super) fn follow_setbacks(&mut self) -> Vec<Effect> {
        let (turn, is_cut) = (self.turn_under_way(), self.is_interrupted());
        let conversation = self.conversation_id().map(str::to_owned);
        let has_left = self.shown_agent().is_none_or(Agent::was_quit)
            || (self.setbacks.conversation.is_some() && self.setbacks.conversation != conversation);
        let setbacks = &mut self.setbacks;
        if has_left {
            *setbacks = Setbacks { turn: setbacks.turn, ..Setbacks::default() };
        } else if let Some(turn) = turn.filter(|&it| it != setbacks.turn) {
            let Setbacks { in_a_row, went_on_at, .. } = *setbacks;
            *setbacks = Setbacks { turn, in_a_row, went_on_at, ..Setbacks::default() };
        }
        // A user who interrupts an agent that waits for a limit does not want it to go on.
        let has_stopped = setbacks.retry.take_if(|_| !self.status.is_in_turn()).is_some();
        if has_stopped && !is_cut && !setbacks.has_failed {
            setbacks.limit = None;
        }
        self.take_up_told();
        let setbacks = &mut self.setbacks;
        let is_needed = setbacks.has_failed || setbacks.limit.is_some();
        setbacks.conversation = conversation.filter(|_| is_needed);
        // The turn may have been told of as a plain failure, before its limit was known.
        let replace = |news| vec![Effect::Superseded(Subject::Turn), Effect::Notify(news)];
        self.limit_news().map(replace).unwrap_or_default()
    }
}
