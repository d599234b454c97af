//! What a report, a hook and the screen each do to the status.

use rekindle_agents::screen::Sighting;
use rekindle_agents::{Cue, HookPayload, Lifecycle, Meaning};
use rekindle_terminal::{Report, State};

use super::{
    Change, Decision, LastHook, Outcome, Progress, Status, Terminal, Turn, TurnHook, TurnHooks,
    leave,
};
use crate::ProcessId;
use crate::text::one_line;

const MOST_PARTS: usize = 64;

/// Reports.
impl Status {
    pub(crate) fn report(&mut self, report: &Report) -> Vec<Change> {
        let is_first = !self.has_reports();
        self.sources.terminal = Terminal::Reports;
        self.decisions.report_due &= !is_first;
        // The report that it has started is read late, and the first prompt's hook has overtaken it.
        if is_first
            && report.state == State::Idle
            && self.open.as_ref().is_some_and(Turn::is_hooked)
        {
            return Vec::new();
        }
        let changes = self.follow_report(report);
        self.decisions.report_due = false;
        changes
    }

    fn follow_report(&mut self, report: &Report) -> Vec<Change> {
        let message = report.message.as_deref();
        match (report.state, &report.id) {
            (State::Blocked, _) => self.decisions.reported(report),
            (_, Some(part)) => self.report_of_part(part, report),
            (State::Working, None) => {
                // Background work keeps the program busy between turns. A hook tells of the next.
                if self.open.is_some() || self.left_running.is_empty() {
                    self.begin().saw(Terminal::Reports);
                    self.message = message.map(one_line);
                }
                // A hook's request can overtake the report from before it.
                self.decisions.close(|it| match it.report {
                    Some(_) => !it.is_of_a_part(),
                    None => it.hook.is_none(),
                })
            }
            (State::Done, None) => self.report_end(Outcome::Done, message),
            (State::Error, None) => self.report_end(Outcome::Failed, message),
            (state @ (State::Idle | State::Clear), None) => {
                let is_done =
                    self.open.as_ref().is_some_and(|turn| turn.hook == TurnHook::Finished);
                let outcome = if is_done { Outcome::Done } else { Outcome::Interrupted };
                let changes = self.report_end(outcome, None);
                self.activity =
                    if state == State::Idle { Lifecycle::Idle } else { Lifecycle::Unknown };
                changes
            }
        }
    }

    fn report_of_part(&mut self, part: &str, report: &Report) -> Vec<Change> {
        if report.state != State::Working {
            let ended = self.busy_parts.extract_if(.., |id, _| Report::is_under(id, part));
            let ended: Vec<_> = ended.map(|(_, words)| words).collect();
            self.left_running.retain(|task| !ended.contains(task));
        } else if self.busy_parts.len() < MOST_PARTS {
            let words = one_line(report.message.as_deref().unwrap_or(part));
            self.busy_parts.entry(part.to_owned()).or_insert(words);
        }
        self.decisions
            .close(|it| it.report.as_ref().is_some_and(|by| Report::is_under(&by.part, part)))
    }

    fn report_end(&mut self, outcome: Outcome, message: Option<&str>) -> Vec<Change> {
        let mut changes =
            self.decisions.close(|it| outcome == Outcome::Interrupted || !it.is_of_a_part());
        match &self.open {
            Some(turn) if turn.hook == TurnHook::Prompted => self.sources.last_hook = LastHook::Due,
            Some(_) => _ = leave(&mut self.sources.last_hook, LastHook::Due),
            // A program may report `done` without having reported `working`.
            None if outcome != Outcome::Interrupted && self.activity != outcome.lifecycle() => {
                _ = self.begin()
            }
            None => {}
        }
        changes.extend(self.end(outcome, message));
        leave(&mut self.sources.last_hook, LastHook::Heard);
        changes
    }
}

/// Hooks.
impl Status {
    pub(crate) fn hook(
        &mut self,
        cue: &Cue,
        payload: &HookPayload,
        waiter: Option<ProcessId>,
    ) -> Vec<Change> {
        let mut changes = self.decisions.close(|it| it.is_stall);
        changes.extend(self.follow_hook(cue, payload, waiter));
        changes
    }

    fn follow_hook(
        &mut self,
        cue: &Cue,
        payload: &HookPayload,
        waiter: Option<ProcessId>,
    ) -> Vec<Change> {
        let subagent = payload.is_from_subagent();
        if let Some(scheduled) = &payload.scheduled {
            self.scheduled = scheduled.iter().map(|work| one_line(work)).collect();
        }
        leave(&mut self.sources.hooks, TurnHooks::Lost);
        if self.sources.last_hook == LastHook::Silent {
            self.sources.last_hook = LastHook::Heard;
        }
        match cue.meaning {
            Meaning::ToolStarted => self.calls.started(payload),
            Meaning::ToolEnded => self.calls.ended(payload),
            Meaning::SubagentEnded if subagent => {
                self.calls.end_all_of(payload.subagent.as_deref())
            }
            _ => {}
        }
        let has_reports = self.has_reports();
        let changes = match cue.meaning {
            asking if asking.asks() => {
                return self.decisions.hooked(cue, payload, waiter, !self.is_observable());
            }
            Meaning::Replied => {
                self.decisions.close(|it| it.request() == payload.request.as_deref())
            }
            // Tools run side by side, so another tool's end closes a request only if no report will.
            Meaning::ToolEnded => self.decisions.close_first(|it| {
                let is_its_own = it
                    .hook
                    .as_ref()
                    .is_some_and(|hook| hook.call.is_some() && hook.call == payload.call);
                let is_unseen =
                    it.is_only_hooked(subagent) && it.shown.is_none() && it.request().is_none();
                is_unseen && (is_its_own || !has_reports)
            }),
            Meaning::SubagentStarted | Meaning::SubagentEnded => {
                self.follow_subagent(cue, payload);
                let are_all_over = self.busy_parts.is_empty();
                return self
                    .decisions
                    .close(|it| it.is_tentative && it.is_of_a_part() && are_all_over);
            }
            // The report of a side chat's turn is then known not to be the pane's.
            Meaning::Prompted if subagent => {
                self.sources.hooks = TurnHooks::Firing;
                self.open.iter_mut().for_each(|turn| turn.heard(TurnHook::Aside));
                return Vec::new();
            }
            _ if subagent => return Vec::new(),
            Meaning::Finished => return self.hook_end(Outcome::Done, cue, payload),
            Meaning::Failed => return self.hook_end(Outcome::Failed, cue, payload),
            Meaning::Interrupted => self.hook_end(Outcome::Interrupted, cue, payload),
            Meaning::Prompted => {
                self.sources.hooks = TurnHooks::Firing;
                leave(&mut self.sources.last_hook, LastHook::Due);
                self.begin().heard(TurnHook::Prompted);
                self.decisions.close(|it| it.is_only_hooked(false) && it.request().is_none())
            }
            Meaning::Said => {
                self.open.iter_mut().for_each(|turn| turn.words.clone_from(&payload.text));
                Vec::new()
            }
            Meaning::Lost => self.leave_turn(Lifecycle::Unknown),
            start if start.is_start() && !has_reports => {
                // Compaction starts a conversation again in the middle of its turn.
                let is_blank = matches!(start, Meaning::Started | Meaning::Cleared);
                if self.activity == Lifecycle::Unknown || (is_blank && self.open.is_none()) {
                    (self.activity, self.message) = (Lifecycle::Idle, None);
                }
                Vec::new()
            }
            _ => Vec::new(),
        };
        self.message = cue.message.as_deref().map(one_line).or(self.message.take());
        changes
    }

    fn follow_subagent(&mut self, cue: &Cue, payload: &HookPayload) {
        let id = payload.subagent.clone().unwrap_or_default();
        if cue.meaning == Meaning::SubagentEnded {
            self.busy_parts.remove(&id);
        } else if self.busy_parts.len() < MOST_PARTS {
            self.busy_parts.insert(id, one_line(cue.message.as_deref().unwrap_or("subagent")));
        }
    }

    /// The terminal has turned to another conversation, and what it showed of the last is gone.
    pub(crate) fn turned_away(&mut self) -> Vec<Change> {
        if self.has_reports() { Vec::new() } else { self.leave_turn(Lifecycle::Idle) }
    }

    pub(crate) fn unsettled(&mut self, waiter: &ProcessId) -> Vec<Change> {
        self.decisions.unsettled(waiter)
    }

    /// An answer has gone to this hook. Where the agent will say no more about it, that is the end.
    pub(crate) fn answered(&mut self, waiter: &ProcessId) -> Vec<Change> {
        let mut waiting = self.decisions.open.iter_mut();
        let Some(decision) = waiting.find(|it| it.waiter.as_ref() == Some(waiter)) else {
            return Vec::new();
        };
        decision.waiter = None;
        let (id, is_followed) =
            (decision.id, decision.report.is_some() || decision.request().is_some());
        self.decisions.close(|it| it.id == id && !is_followed)
    }

    fn hook_end(&mut self, outcome: Outcome, cue: &Cue, payload: &HookPayload) -> Vec<Change> {
        let text = cue.message.as_deref().or(payload.text.as_deref());
        if outcome == Outcome::Done {
            self.left_running = payload.background.iter().map(|task| one_line(task)).collect();
        }
        if leave(&mut self.sources.last_hook, LastHook::Due) {
            self.message = self.message.take().or(text.map(one_line));
            return Vec::new();
        }
        if outcome == Outcome::Interrupted && !self.has_reports() {
            return self.leave_turn(Lifecycle::Idle);
        }
        // An agent may take a whole turn behind a dialog of its own, such as that about trust.
        let is_of_turn = |it: &Decision| it.hook.is_some() && it.report.is_none();
        let mut changes = self.decisions.close(|it| is_of_turn(it) && !it.is_of_a_part());
        if outcome != Outcome::Interrupted {
            let turn = self.begin();
            turn.heard(TurnHook::Prompted);
            turn.attention = cue.attention;
            // The agent may yet go on, with a queued prompt or at another hook's request. But its
            // report would also wait for background work, which is no part of the turn.
            if outcome == Outcome::Done
                && turn.seen == Terminal::Reports
                && payload.background.is_empty()
            {
                (turn.hook, turn.words) = (TurnHook::Finished, text.map(str::to_owned));
                self.progress = Progress::Finished;
                return changes;
            }
        }
        changes.extend(self.end(outcome, text.filter(|_| outcome != Outcome::Interrupted)));
        changes
    }

    fn leave_turn(&mut self, activity: Lifecycle) -> Vec<Change> {
        self.end(Outcome::Interrupted, None);
        (self.activity, self.message) = (activity, None);
        self.decisions.close(|_| true)
    }
}

/// The screen.
impl Status {
    pub(crate) fn sighting(&mut self, sighting: &Sighting, after_escape: bool) -> Vec<Change> {
        if sighting.lifecycle == Lifecycle::Blocked {
            let may_guess =
                self.activity == Lifecycle::Unknown || (sighting.is_stall && self.is_yet_to_work());
            let would_be_reported = self.has_reports() && !sighting.is_unreported;
            let is_contradicted = (would_be_reported && self.decisions.open.is_empty())
                || (sighting.is_guess && !may_guess);
            if is_contradicted {
                return Vec::new();
            }
            self.open.iter_mut().for_each(|turn| turn.saw(Terminal::Screen));
            return self.decisions.shown(sighting);
        }
        let mut changes = self
            .decisions
            .close(|it| it.shown.is_some() && it.report.is_none() && it.request().is_none());
        if self.has_reports() {
            return changes;
        }
        if sighting.lifecycle != Lifecycle::Unknown {
            self.sources.terminal = Terminal::Screen;
        }
        let was_shown = |turn: &Turn| turn.seen == Terminal::Screen;
        match (sighting.lifecycle, &self.open) {
            (Lifecycle::Working, None) if self.sources.hooks == TurnHooks::Firing => {}
            (Lifecycle::Working, _) => self.begin().saw(Terminal::Screen),
            // A failure that is on the screen at the start is of an earlier launch.
            (Lifecycle::Idle | Lifecycle::Failed, None) if self.activity == Lifecycle::Unknown => {
                self.activity = Lifecycle::Idle
            }
            (Lifecycle::Failed, Some(_)) if sighting.overrules_hooks && !after_escape => {
                changes.extend(self.end(Outcome::Failed, sighting.question.as_deref()))
            }
            // A turn that follows another at once is never seen to begin.
            (_, Some(turn))
                if (was_shown(turn) || after_escape)
                    && turn.is_hooked()
                    && sighting.overrules_hooks =>
            {
                changes.extend(self.leave_turn(Lifecycle::Idle))
            }
            (lifecycle, Some(turn)) if was_shown(turn) && !turn.is_hooked() => {
                let outcome = match lifecycle {
                    Lifecycle::Failed => Outcome::Failed,
                    _ if after_escape => Outcome::Interrupted,
                    _ => Outcome::Done,
                };
                changes.extend(self.end(outcome, None));
            }
            _ => {}
        }
        if sighting.lifecycle != Lifecycle::Working {
            leave(&mut self.sources.last_hook, LastHook::Heard);
        }
        changes
    }

    pub(crate) fn looks_ready(&mut self) {
        if self.is_starting_up() {
            self.activity = Lifecycle::Idle;
        }
    }

    /// Such a turn is a real one, whether or not a hook vouches for it.
    pub(crate) fn still_working(&mut self) {
        if !self.has_reports() && self.sources.last_hook != LastHook::Heard {
            self.begin().saw(Terminal::Screen);
        }
        self.open.iter_mut().for_each(|turn| turn.is_long = true);
    }

    /// Some versions say nothing when the user interrupts them. A working agent keeps drawing.
    pub(crate) fn still_after_escape(&mut self) -> Vec<Change> {
        let is_busy = self.open.is_some() || self.decisions.open.iter().any(|it| it.hook.is_some());
        let still_asks = self.decisions.open.iter().any(|it| it.shown.is_some());
        if self.has_reports() || !is_busy || still_asks {
            return Vec::new();
        }
        self.leave_turn(Lifecycle::Idle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_that_only_the_screen_shows_ends_the_turn_with_its_words() {
        let failed = Sighting {
            lifecycle: Lifecycle::Failed,
            question: Some("no quota".into()),
            overrules_hooks: true,
            ..Sighting::default()
        };
        let mut status = Status::default();
        status.sighting(&failed, false);
        assert_eq!(status.lifecycle(), Lifecycle::Idle);
        status.begin().heard(TurnHook::Prompted);
        let changes = status.sighting(&failed, false);
        assert_eq!(changes, [Change::Ended(Outcome::Failed, "no quota".into(), None)]);
    }

    #[test]
    fn an_idle_screen_after_escape_ends_a_turn_that_it_never_showed_begin() {
        let mut status = Status::default();
        status.begin().heard(TurnHook::Prompted);
        let idle =
            Sighting { lifecycle: Lifecycle::Idle, overrules_hooks: true, ..Sighting::default() };
        status.sighting(&idle, false);
        assert_eq!(status.lifecycle(), Lifecycle::Working);
        status.sighting(&idle, true);
        assert_eq!(status.lifecycle(), Lifecycle::Idle);
    }
}
