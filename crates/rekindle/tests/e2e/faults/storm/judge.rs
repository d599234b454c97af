//! Holds what Rekindle did against what each agent noted of itself.
//!
//! A hook that began and never returned may or may not have been heard, so either outcome is right.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use rekindle_model::CONTINUE;
use rekindle_testkit::{Instance, LogEntry, files_below};
use serde_json::Value;

use super::user::{Seat, Start};

/// Rekindle stops restarting what keeps dying young, and says so.
const GIVING_UP: [&str; 2] = ["quick failures", "keeps dying"];

/// An agent that was typed in a shell is not restarted after these.
const CRASHES: [&str; 3] = ["signal", "ended without a word", "was told to end"];

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) resumes: usize,
    fresh_starts: usize,
    quits: usize,
    pub(super) sleeps: usize,
    pub(super) turns: usize,
    turns_cut_in_their_hook: usize,
    /// The power failed before the turn was saved, and a notification said so.
    turns_told_as_lost: usize,
    /// Their agent was cut off, and came back without them.
    prompts_repeated: usize,
    queued: usize,
    given_up: usize,
    pub(super) wrongs: Vec<String>,
}

/// What an agent may be started with next.
#[derive(Default)]
struct Expected {
    /// The conversation of the last hook that returned, and those of any since.
    places: Vec<String>,
    /// Those in which a turn has been heard of.
    used: BTreeSet<String>,
    quit: BTreeSet<String>,
    may_have_quit: bool,
    is_left: bool,
}

impl Tally {
    pub(super) fn judge(
        &mut self,
        seat: &Seat,
        instance: &Instance,
        inbox: &BTreeMap<String, Value>,
    ) {
        let (entries, shown) = (seat.fake.log_entries(), instance.show(&seat.pane));
        let mut wrongs = self.judge_starts(&entries, shown["agent"]["conversation"].as_str());
        let bodies = |kind: &str| {
            let own = inbox.values().filter(|it| it["pane"] == *seat.pane && it["kind"] == kind);
            Vec::from_iter(own.map(|it| it["body"].as_str().unwrap()))
        };
        let (told, messages) = (bodies("done"), bodies("message"));
        let lost = Vec::from_iter(
            messages.iter().filter_map(|it| Some(it.split_once("Its answer was: ")?.1)),
        );
        self.turns_told_as_lost += lost.len();
        wrongs.extend(self.judge_turns(&entries, [&told[..], &lost].concat()));
        wrongs.extend(judge_transcripts(instance, &entries, &told));
        wrongs.extend(self.judge_repeats(&entries, &told));
        wrongs.extend(self.judge_queue(seat, &shown["queue"]));

        self.sleeps += seat.experience().sleeps;
        if let times @ 1.. = seat.experience().woke_unasked {
            wrongs.push(format!("it woke unasked {times} times"));
        }
        for why in &seat.experience().holds {
            let is_crash = seat.start == Start::Typed && CRASHES.iter().any(|it| why.contains(it));
            match GIVING_UP.iter().any(|it| why.contains(it)) {
                true => self.given_up += 1,
                false if is_crash => {}
                false => wrongs.push(format!("it waited for its user: {why}")),
            }
        }
        self.wrongs.extend(wrongs.iter().map(|it| format!("{}: {it}", seat.pane)));
    }

    /// A prompt may be given again only to a later agent, whose conversation has lost it.
    fn judge_repeats(&mut self, entries: &[LogEntry], told: &[&str]) -> Vec<String> {
        let (mut last, mut started, mut wrongs) = (BTreeMap::new(), 0, Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            if matches!(entry, LogEntry::Started { .. }) {
                started = index;
            }
            let LogEntry::Prompted { text, conversation, is_known } = entry else { continue };
            let earlier = last.insert(text, (index, conversation)).filter(|_| text != CONTINUE);
            let Some((before, meant)) = earlier else { continue };
            self.prompts_repeated += 1;
            // A conversation that has saved nothing starts over under another id.
            let is_fresh = matches!(entries[started], LogEntry::Started { resumed: None, .. });
            let answers = told.iter().filter(|it| it.strip_prefix("re: ") == Some(text)).count();
            if before > started || *is_known || answers > 1 || !(conversation == meant || is_fresh)
            {
                wrongs.push(format!("{text:?} was given twice: {:?}", &entries[before..=index]));
            }
        }
        wrongs
    }

    fn judge_queue(&mut self, seat: &Seat, queue: &Value) -> Vec<String> {
        let (prompts, mut wrongs) = (seat.fake.prompts(), Vec::new());
        let mut queued = seat.experience().queued.clone();
        self.queued += queued.len();
        queued.retain(|text| !queue.as_array().unwrap().iter().any(|it| it["text"] == *text));
        let places =
            Vec::from_iter(queued.iter().map(|text| prompts.iter().position(|it| it == text)));
        if places.contains(&None) || !places.is_sorted() {
            wrongs.push(format!(
                "queued prompts were lost or out of order: {queued:?} at {places:?}"
            ));
        }
        wrongs
    }

    fn judge_starts(&mut self, entries: &[LogEntry], present: Option<&str>) -> Vec<String> {
        let (mut expected, mut wrongs) = (Expected::default(), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            if let LogEntry::Started { resumed, prompt, is_alone } = entry {
                *if resumed.is_some() { &mut self.resumes } else { &mut self.fresh_starts } += 1;
                // It starts over with a first prompt that the power cut took from its transcript.
                if resumed.is_none() && prompt.is_some() {
                    expected.places.clear();
                }
                let wrong =
                    expected.objection(resumed.as_ref()).or((!is_alone).then_some("runs twice"));
                let story = &entries[index.saturating_sub(4)..=index];
                wrongs.extend(wrong.map(|it| format!("it {it}: {story:?}")));
            }
            self.quits += usize::from(*entry == LogEntry::Left);
            expected.take(entry);
        }
        // The last thing that its user did may have been to quit it.
        let is_in_use = !expected.may_have_quit && !expected.places.is_empty();
        if is_in_use && expected.objection(present.map(str::to_owned).as_ref()).is_some() {
            wrongs.push(format!("it ends in {present:?}, not in {:?}", expected.places));
        }
        wrongs
    }

    fn judge_turns(&mut self, entries: &[LogEntry], told: Vec<&str>) -> Vec<String> {
        let ends = entries.iter().filter_map(|entry| match entry {
            LogEntry::Hook { event, said, has_returned, .. } if event == "Stop" => {
                Some((said.as_deref()?, *has_returned))
            }
            _ => None,
        });
        // How many times each answer's hook began, and how many times it returned.
        let mut counts = BTreeMap::<_, [usize; 2]>::new();
        ends.for_each(|(answer, has_returned)| {
            counts.entry(answer).or_default()[usize::from(has_returned)] += 1
        });
        let strays = told.iter().filter(|it| !counts.contains_key(*it));
        let mut wrongs = Vec::from_iter(strays.map(|it| format!("no turn ended with {it:?}")));
        for (answer, [begun, returned]) in counts {
            self.turns += returned;
            self.turns_cut_in_their_hook += begun - returned;
            let times = told.iter().filter(|&&it| it == answer).count();
            if !(returned..=begun).contains(&times) {
                wrongs.push(format!("{answer:?} was notified {times} times"));
            }
        }
        wrongs
    }
}

/// Each answer that was announced is in our copy of its conversation.
fn judge_transcripts(instance: &Instance, entries: &[LogEntry], told: &[&str]) -> Vec<String> {
    let copies = files_below(&instance.path("rekindle/state/archive"));
    let is_kept = |conversation: &str, answer: &str| {
        let copy = copies.iter().find(|it| it.ends_with(format!("{conversation}.jsonl")));
        copy.is_some_and(|it| fs::read_to_string(it).unwrap().contains(&format!("{answer}\"")))
    };
    let latest = BTreeMap::from_iter(entries.iter().filter_map(|entry| match entry {
        LogEntry::Hook { conversation, said: Some(answer), .. } => {
            Some((answer.as_str(), conversation))
        }
        _ => None,
    }));
    // A pane remembers only so many conversations.
    let recent = told
        .iter()
        .filter(|it| !it.contains(CONTINUE))
        .filter_map(|&it| Some((it, latest.get(it)?)));
    let is_known = |id: &str| copies.iter().any(|it| it.parent().unwrap().ends_with(id));
    let conversations = BTreeSet::from_iter(latest.values()).len();
    let lost =
        recent.filter(|(answer, id)| (conversations <= 50 || is_known(id)) && !is_kept(id, answer));
    lost.map(|(answer, id)| format!("{answer:?} was announced, and {id} lacks it")).collect()
}

impl Expected {
    fn objection(&self, resumed: Option<&String>) -> Option<&'static str> {
        let has_past =
            !self.places.is_empty() && self.places.iter().all(|it| self.used.contains(it));
        match resumed {
            _ if self.is_left => Some("was revived after a quit"),
            Some(id) if self.quit.contains(id) => Some("resumed a conversation that was quit"),
            Some(id) if !self.places.contains(id) => Some("resumed the wrong conversation"),
            None if has_past && !self.may_have_quit => Some("lost its conversation"),
            _ => None,
        }
    }

    fn take(&mut self, entry: &LogEntry) {
        match entry {
            LogEntry::Hook { event, conversation, said, has_returned } => {
                self.places.retain(|_| !has_returned);
                self.places.push(conversation.clone());
                self.may_have_quit = event == "SessionEnd" && said.as_deref() != Some("clear");
                if *has_returned && event == "UserPromptSubmit" {
                    self.used.insert(conversation.clone());
                }
                if *has_returned && said.as_deref() == Some("prompt_input_exit") {
                    self.quit.insert(conversation.clone());
                }
            }
            LogEntry::Left => {
                self.quit.extend(self.places.drain(..));
                self.is_left = true;
            }
            LogEntry::Recalled => self.is_left = false,
            LogEntry::Started { resumed: Some(_), .. } => self.may_have_quit = false,
            LogEntry::Started { .. } | LogEntry::Prompted { .. } => {}
        }
    }
}
