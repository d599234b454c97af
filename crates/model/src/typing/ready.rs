//! Whether an agent can take a prompt, and making room for it in the input box.

use std::time::{Duration, Instant};

use rekindle_agents::composer::{Draft, Extent, InputBox};

use super::{
    Action, Attempt, Failure, Input, Look, Needs, Next, Prompt, REACTION, Reached, Sender,
};
use super::{Anchor, Stage, Submission, absence, submit};
use crate::{Agent, DecisionId, LaunchPrompt, Lifecycle, Outcome, Pane, Phase, ProcessId};

/// A state that is meant to leave the screen by itself is waited out for at most this long.
const SLOWEST_FADING: Duration = Duration::from_secs(10);
/// An agent that reports no status is ready once its screen has been still for this long.
const STILL: Duration = Duration::from_secs(1);
/// The wait is shorter once the agent was seen at the last step of its loading.
const STILL_AFTER_LOADING: Duration = Duration::from_millis(200);
/// The wait is longer if no hook vouches for the agent, because some draw an input box before they
/// have decided whether to ask about trust.
pub(super) const STILL_WITHOUT_HOOK: Duration = Duration::from_secs(6);
/// An agent whose first hook, input box or idle screen has not come is likelier still loading than
/// redesigned, and some drop what is typed while they load.
const STILL_WHILE_LOADING: Duration = Duration::from_secs(45);
/// How long a user's own hooks may keep an agent at work after ours has told of the turn's end.
const SLOWEST_HOOK: Duration = Duration::from_secs(60);
/// The keys that erase a draft or leave a mode are pressed again after this pause, which is longer
/// than any agent's time for a double press. They may first leave another mode, and show no change.
const BETWEEN_PRESSES: Duration = Duration::from_millis(1500);
/// How long an agent on a busy machine may take to shelve a draft.
const SLOWEST_SHELVING: Duration = Duration::from_secs(10);
const MOST_IN_VAIN: usize = 3;
const MOST_PRESSES: usize = 40;

/// The facts about a pane whose change starts the wait afresh.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Situation {
    process: Option<ProcessId>,
    turn: (u64, Lifecycle, Option<DecisionId>),
    conversation: Option<(Option<String>, bool, bool)>,
}

impl Situation {
    pub(super) fn of(pane: &Pane) -> Self {
        let decision = pane.status.decisions().first().map(|it| it.id);
        let conversation = |agent: &Agent| {
            let id = agent.conversation_id().map(str::to_owned);
            (id, agent.heard_hook(), agent.is_between_conversations())
        };
        Self {
            process: reader(pane).cloned(),
            turn: (pane.status.turns, pane.lifecycle(), decision),
            conversation: pane.agent.as_ref().map(conversation),
        }
    }
}

/// The process that reads what is typed.
pub(super) fn reader(pane: &Pane) -> Option<&ProcessId> {
    pane.programs().next()
}

pub(super) fn pid(pane: &Pane) -> i32 {
    reader(pane).map_or(0, |process| process.pid)
}

/// Whether anything tells of the pane's turns.
pub(super) fn has_turns(pane: &Pane) -> bool {
    pane.status.has_reports()
        || pane.agent.as_ref().is_some_and(|it| it.is_armed() || it.process.is_some())
}

/// The agent runs, is not known to be busy, and asks nothing. Only its screen can say more.
pub(super) fn is_at_rest(pane: &Pane) -> bool {
    let is_busy = match pane.status.lifecycle() {
        Lifecycle::Unknown => should_announce_itself(pane),
        Lifecycle::Working | Lifecycle::Blocked => true,
        Lifecycle::Idle | Lifecycle::Done | Lifecycle::Failed => false,
    };
    let has_own_prompt = pane.status.awaits_launch_prompt() && untyped_prompt(pane).is_none();
    let is_due = has_own_prompt || !pane.unsaved.is_empty();
    let may_ask = !pane.status.possible_decisions().is_empty();
    pane.is_agent_running() && !is_busy && !is_due && !may_ask && !absence::is_quit(pane)
}

/// The launch's prompt, if it is for us to type and its turn has not begun.
pub(super) fn untyped_prompt(pane: &Pane) -> Option<&str> {
    let is_due = pane.is_agent_running() && pane.status.launch_prompt != LaunchPrompt::None;
    pane.agent.as_ref().filter(|_| is_due)?.typed_prompt()
}

/// When and why a prompt that has not been begun is refused, if the pane stays as it has been since
/// it `changed`.
pub(super) fn refusal(
    prompt: &Prompt,
    pane: &Pane,
    changed: Instant,
) -> Option<(Instant, Failure)> {
    if prompt.attempt.is_some() {
        return None;
    }
    let lacks_agent = prompt.needs != Needs::Terminal && pane.addressee().is_none();
    let is_returning =
        pane.is_starting() || pane.awaits_guest() || matches!(pane.phase, Phase::Preparing(_));
    let is_away = (pane.needs_resume() && !is_returning) || pane.phase == Phase::Stopped;
    if lacks_agent || (is_away && !prompt.is_queued()) {
        return Some((changed, Failure::NotRunning));
    }
    if prompt.is_continuation() && !pane.has_unfinished_turn() {
        return Some((changed, Failure::NothingToContinue));
    }
    let asked = match prompt.sender {
        Sender::Queue => return absence::refusal(prompt, pane, changed),
        Sender::Caller { asked, .. } => asked.max(changed),
        Sender::Task => changed,
    };
    // The caller may have answered the question a moment ago.
    let question = pane.status.decisions().first();
    let blocked = question.map(|it| (asked + REACTION, Failure::Blocked(it.prompt.clone())));
    let late = prompt.deadline().map(|deadline| (deadline, Failure::TimedOut));
    blocked.into_iter().chain(late).min_by_key(|(time, _)| *time)
}

/// What one step of a [`Wait`] goes by.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub(super) prompt: &'a Prompt,
    pub(super) pane: &'a Pane,
    pub(super) look: &'a Look,
    pub(super) last: Option<&'a Submission>,
    pub(super) now: Instant,
}

/// Whether an agent takes keys now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ready {
    No,
    /// Some agents take the cursor out of their box while they think that nobody looks.
    NeedsFocus,
    NotBefore(Instant),
    Yes,
}

/// The same wait as a prompt's, for keys that are none.
#[derive(Debug, Default)]
pub(crate) struct Readiness(Option<(Situation, Wait)>);

impl Readiness {
    pub(crate) fn check(&mut self, pane: &Pane, look: Option<&Look>, now: Instant) -> Ready {
        let situation = Situation::of(pane);
        self.0.take_if(|(last, _)| *last != situation);
        let Some(look) = look.filter(|_| is_at_rest(pane)) else { return Ready::No };
        self.0.get_or_insert((situation, Wait::new(now))).1.check(pane, look, None, now)
    }
}

/// A prompt's wait for an agent that is at rest.
#[derive(Clone, Debug)]
pub(super) struct Wait {
    since: Instant,
    /// The stillness that is asked of the screen, and since when.
    stillness: Option<(Duration, Instant)>,
    /// The input box was missing. In a half-drawn screen the cursor may only seem to be in one.
    has_lacked_box: bool,
    has_seen_last_step: bool,
    last_press: Option<Press>,
}

/// Keys that were pressed to make room.
#[derive(Clone, Debug)]
struct Press {
    before: InputBox,
    at: Instant,
    count: usize,
    /// How many presses in a row before this one changed nothing.
    in_vain: usize,
    kept: Option<Kept>,
}

/// What has become of the draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kept {
    /// What is left of it may be erased.
    Whole,
    /// Only the agent can keep the rest, so it is never erased.
    Part,
    /// It has been submitted with the command that shelves it.
    ByCommand,
}

impl Wait {
    pub(super) fn new(since: Instant) -> Self {
        Self {
            since,
            stillness: None,
            has_lacked_box: false,
            has_seen_last_step: false,
            last_press: None,
        }
    }

    pub(super) fn since(&self) -> Instant {
        self.since
    }

    pub(super) fn advance(&mut self, moment: Moment) -> Next {
        let Moment { prompt, pane, look, last, now } = moment;
        if !has_turns(pane) {
            return begin(prompt, pane);
        }
        match self.last_press.is_none().then(|| self.check(pane, look, last, now)) {
            Some(Ready::NeedsFocus) => self.go(vec![Action::Type(Input::FocusGained)]),
            Some(Ready::NotBefore(time)) => Next::Wait(Some(time)),
            _ => self.make_room(moment),
        }
    }

    fn check(
        &mut self,
        pane: &Pane,
        look: &Look,
        last: Option<&Submission>,
        now: Instant,
    ) -> Ready {
        let is_newly_hidden = look.input == InputBox::Hidden && !self.has_lacked_box;
        self.has_lacked_box |= is_newly_hidden;
        self.has_seen_last_step |= look.is_ending_loading;
        if is_newly_hidden && look.wants_focus_events {
            return Ready::NeedsFocus;
        }
        let time = self.ready_at(pane, look, last, now);
        if now < time { Ready::NotBefore(time) } else { Ready::Yes }
    }

    /// Each wait has a limit, because a screen may look busy for good.
    fn ready_at(
        &mut self,
        pane: &Pane,
        look: &Look,
        last: Option<&Submission>,
        now: Instant,
    ) -> Instant {
        let (status, drawn) = (&pane.status, look.drawn.max(self.since));
        let still_for = |pause: Duration, since: Instant| {
            (drawn + pause).min(since + pause + pause.max(STILL_WITHOUT_HOOK))
        };
        let has_taken_turn = matches!(status.lifecycle(), Lifecycle::Done | Lifecycle::Failed);
        let mut times = vec![self.since];
        // Hooks tell that a turn is over, but not of what keeps the agent busy after it.
        if has_taken_turn && !status.has_reports() {
            times.extend(look.shows_work.then(|| (drawn + STILL).min(self.since + SLOWEST_HOOK)));
            // On a busy machine the box is still shown when a command has begun, and drops text.
            if pane.agent.as_ref().is_some_and(Agent::is_between_conversations) {
                times.push(self.since + STILL_WITHOUT_HOOK);
            } else if last.is_some_and(|it| it.prompt.is_command()) {
                times.push(still_for(STILL, self.since));
            }
        }
        times.extend(look.shows_fading_state.then(|| self.since + SLOWEST_FADING));
        // An agent may put an interrupted prompt back in its box a moment after it reports `idle`.
        if matches!(status.last_ended(), Some((_, Outcome::Interrupted))) {
            times.push(still_for(STILL, self.since));
        }
        if self.has_lacked_box || !(has_taken_turn || status.has_reports()) {
            let pause = stillness(pane, look, self.has_seen_last_step);
            self.stillness.take_if(|(last, _)| *last != pause);
            times.push(still_for(pause, self.stillness.get_or_insert((pause, now)).1));
        }
        times.into_iter().fold(self.since, Instant::max)
    }

    fn make_room(&mut self, Moment { prompt, pane, look, last, now }: Moment) -> Next {
        let press = self.last_press.as_ref();
        let mut kept = press.and_then(|it| it.kept);
        let keep =
            |text: &str, input| vec![Action::KeepDraft(text.to_owned()), Action::Type(input)];
        let (actions, failure) = match &look.input {
            // An agent drops what is typed while it runs a command.
            InputBox::Empty | InputBox::Unknown
                if let Some(press) = press
                    && kept == Some(Kept::ByCommand)
                    && now < press.at + BETWEEN_PRESSES =>
            {
                return Next::Wait(Some(press.at + BETWEEN_PRESSES));
            }
            InputBox::Empty | InputBox::Unknown => return begin(prompt, pane),
            InputBox::Hidden => (Vec::new(), Failure::NoInputBox),
            InputBox::Menu(footer) => (Vec::new(), Failure::Menu(footer.clone())),
            InputBox::Mode(mode) => {
                (vec![Action::Type(Input::LeaveMode)], Failure::Mode(mode.name.clone()))
            }
            InputBox::Draft(draft) => {
                let (text, is_whole) = (draft.text.clone(), draft.extent == Extent::Whole);
                let clear = if look.can_shelve { Input::Shelve } else { Input::Erase };
                let earlier = kept;
                kept = kept.or(Some(if is_whole { Kept::Whole } else { Kept::Part }));
                match last.filter(|last| is_put_back(draft, last, pane)) {
                    _ if earlier.is_some() && look.suggests_shelving => {
                        kept = Some(Kept::ByCommand);
                        (vec![Action::Type(Input::Enter)], Failure::UnreadableDraft(text))
                    }
                    _ if earlier == Some(Kept::Whole) => {
                        (vec![Action::Type(Input::Erase)], Failure::Draft(text))
                    }
                    _ if earlier.is_some() => (Vec::new(), Failure::UnreadableDraft(text)),
                    // The user may have added to a prompt with attachments, and nothing would tell.
                    Some(last) if is_whole && !last.prompt.attachments.is_empty() => {
                        (keep(&text, clear), Failure::Draft(text))
                    }
                    Some(last) if is_whole => {
                        (keep(&last.prompt.text, Input::Erase), Failure::Draft(text))
                    }
                    // The hidden part may be the user's own text, so the draft is shelved and not erased.
                    Some(last) if look.can_shelve => {
                        (keep(&last.prompt.text, clear), Failure::Draft(text))
                    }
                    _ if !(is_whole || look.can_shelve) => {
                        (Vec::new(), Failure::UnreadableDraft(text))
                    }
                    _ if prompt.replaces_draft => (keep(&text, clear), Failure::Draft(text)),
                    _ => (Vec::new(), Failure::Draft(text)),
                }
            }
        };
        // The caller may have closed the menu or erased the draft a moment ago.
        let due = match press {
            Some(press) if actions.is_empty() && press.kept.is_some() => {
                press.at + SLOWEST_SHELVING
            }
            Some(press) => press.at + BETWEEN_PRESSES,
            None if actions.is_empty() => self.since + REACTION,
            None => now,
        };
        let in_vain = press.filter(|it| it.before == look.input).map_or(0, |it| it.in_vain + 1);
        let count = press.map_or(0, |it| it.count);
        if now < due {
            return Next::Wait(Some(due));
        } else if actions.is_empty() || in_vain >= MOST_IN_VAIN || count >= MOST_PRESSES {
            return Next::Finish(Err(failure));
        }
        self.last_press =
            Some(Press { before: look.input.clone(), at: now, count: count + 1, in_vain, kept });
        self.go(actions)
    }

    fn go(&self, actions: Vec<Action>) -> Next {
        Next::Go(Stage::Waiting(self.clone()), actions)
    }
}

fn begin(prompt: &Prompt, pane: &Pane) -> Next {
    let (process, turn) = (reader(pane).cloned(), pane.status.turns + 1);
    let conversation = pane.conversation_id().map(str::to_owned);
    let reads_transcript = prompt.is_queued() && conversation.is_some();
    let attempt =
        Attempt { process, turn, conversation, anchor: Anchor::Start, reached: Reached::Paste };
    match reads_transcript {
        true => Next::Go(Stage::Anchoring(attempt), vec![Action::ReadTranscript(None)]),
        false => submit::store(prompt, attempt),
    }
}

/// Whether the draft is our own last prompt, which an interrupted agent has put back.
fn is_put_back(draft: &Draft, Submission { prompt, turn }: &Submission, pane: &Pane) -> bool {
    let was_interrupted = pane.status.last_ended() == Some((*turn, Outcome::Interrupted));
    draft.is(&prompt.text)
        || (was_interrupted && *turn == pane.status.turns && prompt.may_show_as(draft))
}

/// How long the screen has to stay as it is, before an agent that has just started counts as ready.
fn stillness(pane: &Pane, look: &Look, has_seen_last_step: bool) -> Duration {
    let is_heard = pane.agent.as_ref().is_some_and(Agent::heard_hook);
    if look.input == InputBox::Hidden || (should_announce_itself(pane) && !is_heard) {
        STILL_WHILE_LOADING
    } else if is_heard && look.has_loaded {
        if has_seen_last_step { STILL_AFTER_LOADING } else { STILL }
    } else if look.can_show_idle && pane.status.lifecycle() == Lifecycle::Unknown {
        STILL_WHILE_LOADING
    } else {
        STILL_WITHOUT_HOOK
    }
}

fn should_announce_itself(pane: &Pane) -> bool {
    pane.agent.as_ref().is_some_and(|agent| agent.is_armed() && agent.profile.announces_itself)
}
