//! Follows a program's status, and fills in from its screen what an agent leaves unsaid.

use std::time::{Duration, Instant};

use rekindle_agents::composer::InputBox;
use rekindle_agents::request::Account;
use rekindle_agents::screen::{self, Dialog, Sighting};
use rekindle_agents::{Adapter, Lifecycle, secret};
use rekindle_model::Record;
use rekindle_terminal::{Line, Report, Screen, State};

use super::choices::ChoiceWatch;
use super::saving::{RESTORED, WOKEN};
use super::setbacks::RetryWatch;
use super::start_up::{Finding, StartUp};
use crate::launcher::{NEXT_TRY, is_offer};

/// An agent at work redraws more often than this.
const LONGEST_REDRAW_GAP: Duration = Duration::from_millis(900);
/// Esc and Ctrl-C, in each encoding.
const INTERRUPTS: [&[u8]; 5] = [b"\x1b", b"\x03", b"\x1b[27u", b"\x1b[99;5u", b"\x1b[27;5;99~"];
/// Drawing for longer than this after one of those keys means that it interrupted nothing.
const LONGEST_REACTION: Duration = Duration::from_secs(2);
/// An agent draws an error just after it has reported one, and a dialog at most this long after.
const ERROR_DRAWN_WITHIN: Duration = Duration::from_millis(200);
const DIALOG_DRAWN_WITHIN: Duration = Duration::from_millis(1500);
/// A request's hook, which has its options and takes its answer, may come this long after its report.
const HOOK_ARRIVES_WITHIN: Duration = Duration::from_millis(500);
/// The time between looks at a changing screen. What two in a row agree on counts.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// An agent on a busy machine may take this long to draw a screen that it has erased.
const SLOWEST_REDRAW: Duration = Duration::from_secs(5);
/// Slash commands show `working` too, but not for this long.
const LONGEST_SLASH_COMMAND: Duration = Duration::from_secs(2);
/// A bell or a message this soon after a report is about the same thing.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Observer {
    agent: Option<Adapter>,
    /// The last report of any kind, and the last state of the program as a whole.
    last_report: Option<Report>,
    state: Option<State>,
    /// When a report last told of something that makes a notification.
    told: Option<Instant>,
    /// The id of a part that waits for an answer, such as a subagent.
    blocked_part: Option<String>,
    /// A report that is held back until the screen or a hook has said more.
    unexplained: Option<(Instant, Report)>,
    /// What the last look showed and since when, and what was last recorded.
    seen: Option<(Sighting, Instant)>,
    recorded: Sighting,
    /// The whole of the dialog in that. A dialog that has none here is recorded anew.
    account: Option<Account>,
    /// The last question that was recorded.
    asked: Option<String>,
    next_look: Option<Instant>,
    /// When the work that has begun will have outlasted a slash command.
    long_work: Option<Instant>,
    /// When an interrupting key was typed, and when the program last drew after it.
    interrupt: Option<(Instant, Instant)>,
    last_escape: Option<Instant>,
    last_input: Option<Instant>,
    choices: ChoiceWatch,
    retries: RetryWatch,
    start_up: StartUp,
    /// Something was typed into its input box while it was still awaited.
    has_taken_keys: bool,
}

impl Observer {
    pub(super) fn follow(&mut self, agent: Option<Adapter>, now: Instant) {
        self.next_look = agent.as_ref().map(|_| now);
        match agent {
            Some(_) => self.start_up.begin(now),
            None => (self.start_up, self.has_taken_keys) = (StartUp::NoAgent, false),
        }
        self.agent = agent;
    }

    /// Whether it is time to find out why the agent has given no sign that it is ready.
    pub(super) fn is_start_up_due(&self, now: Instant) -> bool {
        self.start_up.due().is_some_and(|due| now >= due)
    }

    pub(super) fn found_starting(&mut self, finding: Finding, now: Instant) {
        self.start_up.found(finding, now);
        if matches!(self.start_up, StartUp::Stalled(_) | StartUp::Covered(_)) {
            self.next_look = Some(now);
        }
    }

    /// A menu that is opened from the input box is the user's own, however long it stays.
    pub(super) fn before_input(&mut self, screen: impl FnOnce() -> Screen) {
        if let Some(agent) = self.agent.as_ref().filter(|_| self.start_up.due().is_some()) {
            self.has_taken_keys =
                self.has_taken_keys || agent.input_box(&screen()) == InputBox::Empty;
        }
    }

    pub(super) fn agent(&self) -> Option<&Adapter> {
        self.agent.as_ref()
    }

    /// Forgets what the agent left on the screen. The adapter stays, since it may be the next agent's,
    /// and so does the time of its last report, whose bell or message may be read after its end.
    pub(super) fn agent_ended(&mut self) {
        *self = Self { agent: self.agent.take(), told: self.told, ..Self::default() };
    }

    pub(super) fn is_working(&self) -> bool {
        self.state == Some(State::Working)
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.state == Some(State::Blocked) || self.blocked_part.is_some()
    }

    pub(super) fn has_reported(&self) -> bool {
        self.last_report.is_some()
    }

    pub(super) fn has_just_told(&self) -> bool {
        self.told.is_some_and(|told| told.elapsed() < DUPLICATE_WINDOW)
    }

    pub(super) fn is_news(&self, report: &Report) -> bool {
        self.last_report.as_ref() != Some(report)
    }

    pub(super) fn report(&mut self, mut report: Report, now: Instant) -> Vec<Record> {
        (self.last_report, self.start_up) = (Some(report.clone()), StartUp::Over);
        if report.id.is_none() && (report.state == State::Working) != self.is_working() {
            self.time_work(report.state == State::Working, now);
        }
        let mut reports = Vec::from_iter(self.unexplained.take().map(|(_, earlier)| earlier));
        match (&report.id, report.state) {
            (None, state @ (State::Idle | State::Clear)) => {
                (self.state, self.blocked_part) = (Some(state), None)
            }
            (None, state) => self.state = Some(state),
            (Some(id), State::Blocked) => self.blocked_part = Some(id.clone()),
            (Some(id), _) => _ = self.blocked_part.take_if(|part| Report::is_under(part, id)),
        }
        self.told =
            matches!(report.state, State::Blocked | State::Done | State::Error).then_some(now);
        let redact = if report.state == State::Blocked {
            secret::redact_command
        } else {
            secret::redact_text
        };
        report.message = report.message.as_deref().map(redact);
        // A new request may look just like the last. And a report of rest closes every decision,
        // even one that the reports leave out.
        let asks_again = report.state == State::Blocked && self.account.is_some();
        if asks_again || self.may_show_unreported() {
            self.account = None;
            self.next_look.get_or_insert(now + LOOK_INTERVAL);
        }
        let is_unexplained = self.agent.is_some() && report.message.is_none();
        match report.state {
            State::Error if is_unexplained => {
                self.unexplained = Some((now + ERROR_DRAWN_WITHIN, report))
            }
            State::Blocked if is_unexplained && report.id.is_none() => {
                self.unexplained = Some((now + DIALOG_DRAWN_WITHIN, report));
                self.next_look.get_or_insert(now + LOOK_INTERVAL);
            }
            State::Blocked
                if self.agent.as_ref().is_some_and(|agent| agent.answers_by_hook(false)) =>
            {
                self.unexplained = Some((now + HOOK_ARRIVES_WITHIN, report))
            }
            _ => reports.push(report),
        }
        reports.into_iter().map(|report| Record::Status { report }).collect()
    }

    /// Such a dialog follows a turn.
    fn may_show_unreported(&self) -> bool {
        let is_at_rest = matches!(self.state, Some(State::Done | State::Idle));
        is_at_rest && self.agent.as_ref().is_some_and(Adapter::has_unreported_dialogs)
    }

    pub(super) fn account(&self) -> Option<&Account> {
        self.account.as_ref()
    }

    fn time_work(&mut self, is_working: bool, now: Instant) {
        self.long_work =
            (is_working && self.agent.is_some()).then_some(now + LONGEST_SLASH_COMMAND);
    }

    pub(super) fn input(&mut self, bytes: &[u8], now: Instant) {
        self.choices.input(bytes, now);
        self.start_up.input(now);
        let follows_escape = self.last_input == self.last_escape;
        let has_text = bytes.len() > 1 || !follows_escape;
        self.last_input = Some(now);
        if self.agent.is_some() && self.state.is_none() && INTERRUPTS.contains(&bytes) {
            (self.interrupt, self.last_escape) = (Some((now, now)), Some(now));
        } else if has_text && bytes.ends_with(b"\r") {
            // This begins a turn, which an earlier Esc cannot have been meant for.
            (self.interrupt, self.last_escape) = (None, None);
        }
    }

    pub(super) fn output(&mut self, now: Instant) {
        self.interrupt = self
            .interrupt
            .map(|(typed, _)| (typed, now))
            .filter(|&(typed, _)| now < typed + LONGEST_REACTION);
        self.start_up.output(now);
        self.agent.iter().for_each(|agent| self.choices.output(agent, now));
        let may_work = self.is_working() || !self.has_reported();
        self.agent.iter().for_each(|agent| self.retries.output(agent, may_work, now));
        // A program that reports leaves only its dialogs to the screen.
        let has_more =
            !self.has_reported() || self.is_blocked() || self.recorded != Sighting::default();
        if self.agent.is_some() && (has_more || self.may_show_unreported()) {
            let soon = if self.may_recur(now) { now } else { now + LOOK_INTERVAL };
            self.next_look = Some(self.next_look.map_or(soon, |due| due.min(soon)));
        }
    }

    /// A failure, or a dialog that has had its key, may go and come again in the same words so soon
    /// that two looks would be alike.
    fn may_recur(&self, now: Instant) -> bool {
        let has_had_key = self.last_input.is_some_and(|typed| now < typed + LONGEST_REACTION);
        self.recorded.lifecycle == Lifecycle::Failed || (self.account.is_some() && has_had_key)
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let explained = self.unexplained.as_ref().map(|&(due, _)| due);
        let still = self.interrupt.map(|(_, drawn)| drawn + LONGEST_REDRAW_GAP);
        let watches = [self.choices.due(), self.retries.due(), self.start_up.due()];
        [explained, still, self.next_look, self.long_work]
            .into_iter()
            .chain(watches)
            .flatten()
            .min()
    }

    pub(super) fn keep_time(&mut self, now: Instant, screen: impl Fn() -> Screen) -> Vec<Record> {
        let mut records = Vec::new();
        if self.next_look.take_if(|due| now >= *due).is_some() {
            records = self.look(&screen(), now, LOOK_INTERVAL);
        }
        if let Some((_, report)) = self.unexplained.take_if(|(due, _)| now >= *due) {
            let failed = self.agent.as_ref().filter(|_| report.state == State::Error);
            let message = failed.and_then(|agent| screen::error(&screen().lines, agent));
            records.push(Record::Status {
                report: Report { message: report.message.or(message), ..report },
            });
        }
        let is_due = self.choices.is_due(now);
        if let Some(agent) = self.agent.as_ref().filter(|_| is_due) {
            records.extend(self.choices.look(agent, own_lines(&screen()), now));
        }
        if let Some(agent) = self.agent.as_ref().filter(|_| self.retries.is_due(now)) {
            records.extend(self.retries.look(agent, own_lines(&screen())));
        }
        let still = self.interrupt.take_if(|(_, drawn)| now >= *drawn + LONGEST_REDRAW_GAP);
        records.extend(still.map(|_| Record::StillAfterEscape));
        records.extend(self.long_work.take_if(|due| now >= *due).map(|_| Record::StillWorking));
        records
    }

    /// Records what the screen shows, once it has shown it for as long as `steady`.
    pub(super) fn look(&mut self, screen: &Screen, now: Instant, steady: Duration) -> Vec<Record> {
        let sighting = self.sight(screen);
        if (self.recorded.lifecycle, sighting.lifecycle) == (Lifecycle::Failed, Lifecycle::Working)
        {
            self.recorded = Sighting::default();
        }
        self.account.take_if(|_| sighting.lifecycle != Lifecycle::Blocked);
        let since =
            self.seen.take().filter(|(seen, _)| *seen == sighting).map_or(now, |(_, since)| since);
        self.seen = Some((sighting.clone(), since));
        let is_awaited = |(_, report): &mut (_, Report)| {
            report.state == State::Blocked && sighting.lifecycle == Lifecycle::Blocked
        };
        let after_escape = self.last_escape.is_some_and(|typed| now < typed + LONGEST_REACTION);
        let may_be_erased = !after_escape && self.may_be_erased(&sighting);
        let certain = since + if may_be_erased { SLOWEST_REDRAW } else { steady };
        if now < certain {
            self.next_look = Some(certain);
            if may_be_erased {
                // The work may be over, so this time does not make it long.
                self.long_work = self.long_work.map(|_| certain + LOOK_INTERVAL);
            }
            return Vec::new();
        }
        let report = self.unexplained.take_if(is_awaited).map(|(_, report)| Record::Status {
            report: Report { message: report.message.or(sighting.question.clone()), ..report },
        });
        let is_new = std::mem::replace(&mut self.recorded, sighting.clone()) != sighting;
        self.asked = sighting.question.clone().or(self.asked.take());
        if is_new && !self.has_reported() {
            self.time_work(sighting.lifecycle == Lifecycle::Working, now);
        }
        let account = (sighting.lifecycle == Lifecycle::Blocked).then(|| self.account_of(screen));
        // The next request may have the same last rows, and differ only above them.
        let asks_anew = !sighting.is_guess
            && account
                .as_ref()
                .is_some_and(|it| self.account.as_ref().is_none_or(|last| it.differs_from(last)));
        if !(is_new || asks_anew || report.is_some()) {
            return Vec::new();
        }
        self.account = account;
        report.into_iter().chain([Record::Sighted { sighting, after_escape }]).collect()
    }

    /// An agent that has a look of its own at rest has not finished just because its work is off
    /// the screen: it may be between erasing the screen and drawing it again.
    fn may_be_erased(&self, sighting: &Sighting) -> bool {
        (self.recorded.lifecycle, sighting.lifecycle) == (Lifecycle::Working, Lifecycle::Unknown)
            && self.agent.as_ref().is_some_and(|agent| agent.shows(Lifecycle::Idle))
    }

    fn account_of(&self, screen: &Screen) -> Account {
        let lines = own_lines(screen);
        let dialog = self.agent.as_ref().and_then(|agent| agent.dialog(screen, lines));
        dialog.map_or_else(|| screen::account_of_unknown(lines), |it| it.account())
    }

    /// The dialog that the last look showed, if it and the keyboard have been left alone this long.
    pub(super) fn dialog(
        &self,
        screen: &Screen,
        now: Instant,
        calm: Duration,
    ) -> Option<Dialog<'_>> {
        let (_, since) = self.seen.as_ref().filter(|(it, _)| it.lifecycle == Lifecycle::Blocked)?;
        let since = self.last_input.map_or(*since, |typed| typed.max(*since));
        self.agent.as_ref().filter(|_| now >= since + calm)?.dialog(screen, own_lines(screen))
    }

    /// A program that asks line by line leaves its question on the screen, followed by the answer.
    fn is_answered(&self, screen: &Screen, sighting: &Sighting) -> bool {
        let pair = sighting.question.as_ref().zip(self.asked.as_ref());
        let has_grown = pair.is_some_and(|(now, asked)| now != asked && now.starts_with(asked));
        has_grown && screen.cursor.visible && sighting.options.is_empty()
    }

    fn sight(&self, screen: &Screen) -> Sighting {
        let lines = own_lines(screen);
        let by_rule =
            self.agent.as_ref().map(|agent| agent.sight(screen, lines)).unwrap_or_default();
        if self.is_answered(screen, &by_rule) {
            return Sighting::default();
        }
        let is_covered = || self.agent.as_ref().is_some_and(|it| it.input_box(screen).is_covered());
        let stalled = match &self.start_up {
            StartUp::Stalled(words) => Some(words),
            StartUp::Covered(words) if !self.has_taken_keys && is_covered() => Some(words),
            _ => None,
        };
        // A title may say that the agent is ready while a dialog covers its box.
        let is_doubted = by_rule.lifecycle == Lifecycle::Idle && stalled.is_some() && is_covered();
        if self.has_reported() || !(by_rule.lifecycle == Lifecycle::Unknown || is_doubted) {
            return by_rule;
        }
        let is_loading = || self.agent.as_ref().is_some_and(|agent| agent.is_loading(screen));
        match screen::dialog(lines).filter(|_| !is_loading()).or(stalled.cloned()) {
            None => by_rule,
            question => Sighting {
                lifecycle: Lifecycle::Blocked,
                question,
                is_guess: true,
                is_stall: stalled.is_some(),
                ..Sighting::default()
            },
        }
    }
}

/// What an earlier launch drew may still be there, above one of our own lines.
pub(crate) fn own_lines(screen: &Screen) -> &[Line] {
    let is_ours = |line: &Line| {
        [RESTORED, WOKEN, NEXT_TRY].iter().any(|it| line.text().starts_with(it))
            || is_offer(line.text())
    };
    screen.lines.rsplit(is_ours).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use rekindle_agents::Catalog;
    use rekindle_terminal::{Size, Terminal};

    use super::*;

    /// Whether an idle screen and, later, a still one are put down to an interruption.
    fn interrupts(typed: &[&str]) -> (bool, bool) {
        let mut terminal = Terminal::new(Size::default(), Vec::new());
        terminal.feed(b"> Type your message");
        let (mut observer, mut now) = (Observer::default(), Instant::now());
        observer.follow(Catalog::default().of_binary("gemini"), now);
        for keys in typed {
            now += Duration::from_millis(10);
            observer.input(keys.as_bytes(), now);
        }
        let idle = observer.look(&terminal.screen(), now, Duration::ZERO);
        let still = observer.keep_time(now + LONGEST_REDRAW_GAP, || terminal.screen());
        (
            matches!(idle[..], [Record::Sighted { after_escape: true, .. }]),
            matches!(still[..], [Record::StillAfterEscape]),
        )
    }

    #[test]
    fn an_agent_that_is_starting_asks_nothing() {
        let lifecycle = |footer: &str| {
            let mut terminal = Terminal::new(Size::default(), Vec::new());
            terminal.feed(format!("› hello\r\n  {footer}  · esc cancel").as_bytes());
            let mut observer = Observer::default();
            observer.follow(Catalog::default().of_binary("codex"), Instant::now());
            observer.sight(&terminal.screen()).lifecycle
        };
        assert_eq!(lifecycle("Waiting for startup"), Lifecycle::Unknown);
        assert_eq!(lifecycle("enter select"), Lifecycle::Blocked);
    }

    #[test]
    fn a_failure_is_recorded_again_after_the_briefest_turn() {
        let (mut observer, mut now) = (Observer::default(), Instant::now());
        observer.follow(Catalog::default().of_binary("qwen"), now);
        let failed = "✕ No (Press Ctrl+Y to retry)\r\n(shift + tab to cycle)";
        let mut draw = |text: &str, lasts: Duration| {
            let mut terminal = Terminal::new(Size::default(), Vec::new());
            terminal.feed(text.as_bytes());
            observer.output(now);
            observer.keep_time(now, || terminal.screen());
            now += lasts;
            let records = observer.keep_time(now, || terminal.screen());
            records.iter().filter(|it| matches!(it, Record::Sighted { .. })).count()
        };
        assert_eq!(draw(failed, LOOK_INTERVAL), 1);
        assert_eq!(draw("(0s · esc to cancel)", LOOK_INTERVAL / 4), 0);
        assert_eq!(draw(failed, LOOK_INTERVAL) + draw(failed, LOOK_INTERVAL), 1);
    }

    /// What is recorded of `program`, which draws each of these screens and leaves it for so long.
    fn recorded(program: &str, screens: &[(&str, Duration)]) -> Vec<String> {
        let (mut observer, mut now, mut all) = (Observer::default(), Instant::now(), Vec::new());
        observer.follow(Catalog::default().of_binary(program), now);
        observer.start_up = StartUp::Over;
        for (text, lasts) in screens {
            let mut terminal = Terminal::new(Size::default(), Vec::new());
            terminal.feed(text.as_bytes());
            observer.output(now);
            now += *lasts;
            while let Some(due) = observer.due().filter(|&due| due <= now) {
                all.extend(observer.keep_time(due, || terminal.screen()));
            }
        }
        let name = |record| match record {
            Record::Sighted { sighting, .. } => format!("{:?}", sighting.lifecycle),
            other => format!("{other:?}"),
        };
        all.into_iter().map(name).collect()
    }

    #[test]
    fn a_screen_that_is_erased_in_the_middle_of_a_turn_does_not_end_it() {
        let second = Duration::from_secs(1);
        let (working, idle) = (("⚕ ❯ msg=interrupt", second), ("⚕ mock", second));
        let redrawn = recorded("hermes", &[working, ("", second * 3), working, idle]);
        assert_eq!(redrawn, ["Working", "Idle"]);
        assert_eq!(recorded("hermes", &[working, ("", second * 9)]), ["Working", "Unknown"]);
        // Only the absence of its sign of work tells that this agent has finished.
        let unmarked = recorded("cursor-agent", &[("ctrl+c to stop", second), ("", second)]);
        assert_eq!(unmarked, ["Working", "Unknown"]);
    }

    const DIALOG: &str =
        "Would you like to run the following command?\r\n$ make\r\n› 1. Yes (y)\r\n  2. No (esc)";

    /// Codex's dialog is recorded and given a key. After `between`, is the same one recorded again?
    fn is_asked_again(between: impl FnOnce(&mut Observer, Instant)) -> bool {
        let (mut observer, start) = (Observer::default(), Instant::now());
        observer.follow(Catalog::default().of_binary("codex"), start);
        assert!(draw(&mut observer, DIALOG, start, LOOK_INTERVAL * 3));
        let now = start + LOOK_INTERVAL * 4;
        observer.input(b"y", now);
        between(&mut observer, now);
        draw(&mut observer, DIALOG, now + LOOK_INTERVAL / 2, LOOK_INTERVAL * 3)
    }

    /// Returns whether a sighting was recorded while the text stood.
    fn draw(observer: &mut Observer, text: &str, now: Instant, lasts: Duration) -> bool {
        let (mut terminal, mut all) = (Terminal::new(Size::default(), Vec::new()), Vec::new());
        terminal.feed(text.as_bytes());
        observer.output(now);
        while let Some(due) = observer.due().filter(|&due| due <= now + lasts) {
            all.extend(observer.keep_time(due, || terminal.screen()));
        }
        all.iter().any(|it| matches!(it, Record::Sighted { .. }))
    }

    #[test]
    fn a_request_in_the_words_of_the_last_is_recorded_however_soon_it_follows() {
        let drawing = |text| move |it: &mut Observer, now| _ = draw(it, text, now, Duration::ZERO);
        assert!(is_asked_again(drawing("›")));
        assert!(!is_asked_again(drawing(DIALOG)));
        assert!(is_asked_again(|observer, now| {
            for state in [State::Working, State::Blocked] {
                let message = Some("make".to_owned());
                observer.report(Report { state, kind: None, id: None, message }, now);
            }
        }));
    }

    #[test]
    fn escape_does_not_interrupt_a_prompt_that_follows_it() {
        assert_eq!(interrupts(&["hello", "\r", "\x1b"]), (true, true));
        assert_eq!(interrupts(&["\x1b", "\r"]), (true, true));
        assert_eq!(interrupts(&["\x1b", "hello", "\r"]), (false, false));
        assert_eq!(interrupts(&["\x1b", "hello\r"]), (false, false));
    }
}
