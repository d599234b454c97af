//! Holds what Rekindle did against what each agent noted of itself.
//!
//! A hook that began and never returned may or may not have been heard, so either outcome is right.

use std::collections::{BTreeMap, BTreeSet};

use rekindle_testkit::Deed;
use serde_json::Value;

use super::user::Seat;

/// Rekindle stops restarting what keeps dying young, and says so.
const GIVING_UP: [&str; 2] = ["quick failures", "keeps dying"];

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) resumes: usize,
    fresh_starts: usize,
    quits: usize,
    pub(super) turns: usize,
    turns_cut_in_their_hook: usize,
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
    pub(super) fn judge(&mut self, seat: &Seat, shown: &Value, inbox: &BTreeMap<String, Value>) {
        let deeds = seat.fake.deeds();
        let mut wrongs = self.judge_starts(&deeds, shown["agent"]["conversation"].as_str());
        let is_done = |it: &&Value| it["pane"] == *seat.pane && it["kind"] == "done";
        let told = inbox.values().filter(is_done).map(|it| it["body"].as_str().unwrap());
        wrongs.extend(self.judge_turns(&deeds, told.collect()));

        let mut prompts = seat.fake.prompts();
        prompts.retain(|it| !it.starts_with('/'));
        if BTreeSet::from_iter(&prompts).len() != prompts.len() {
            wrongs.push(format!("a prompt was given twice: {prompts:?}"));
        }
        for why in &seat.experience().holds {
            match GIVING_UP.iter().any(|it| why.contains(it)) {
                true => self.given_up += 1,
                false => wrongs.push(format!("it waited for its user: {why}")),
            }
        }
        self.wrongs.extend(wrongs.iter().map(|it| format!("{}: {it}", seat.pane)));
    }

    fn judge_starts(&mut self, deeds: &[Deed], present: Option<&str>) -> Vec<String> {
        let (mut expected, mut wrongs) = (Expected::default(), Vec::new());
        for (index, deed) in deeds.iter().enumerate() {
            if let Deed::Started { resumed, is_alone } = deed {
                *if resumed.is_some() { &mut self.resumes } else { &mut self.fresh_starts } += 1;
                let wrong =
                    expected.objection(resumed.as_ref()).or((!is_alone).then_some("runs twice"));
                let story = &deeds[index.saturating_sub(4)..=index];
                wrongs.extend(wrong.map(|it| format!("it {it}: {story:?}")));
            }
            self.quits += usize::from(*deed == Deed::Left);
            expected.take(deed);
        }
        // The last thing that its user did may have been to quit it.
        let is_in_use = !expected.may_have_quit && !expected.places.is_empty();
        if is_in_use && expected.objection(present.map(str::to_owned).as_ref()).is_some() {
            wrongs.push(format!("it ends in {present:?}, not in {:?}", expected.places));
        }
        wrongs
    }

    fn judge_turns(&mut self, deeds: &[Deed], told: Vec<&str>) -> Vec<String> {
        let ends = deeds.iter().filter_map(|deed| match deed {
            Deed::Hook { event, said, has_returned, .. } if event == "Stop" => {
                Some((said.as_deref()?, *has_returned))
            }
            _ => None,
        });
        let ends = BTreeMap::from_iter(ends);
        let strays = told.iter().filter(|it| !ends.contains_key(*it));
        let mut wrongs = Vec::from_iter(strays.map(|it| format!("no turn ended with {it:?}")));
        for (answer, is_sure) in ends {
            *if is_sure { &mut self.turns } else { &mut self.turns_cut_in_their_hook } += 1;
            let times = told.iter().filter(|&&it| it == answer).count();
            if !(usize::from(is_sure)..=1).contains(&times) {
                wrongs.push(format!("{answer:?} was notified {times} times"));
            }
        }
        wrongs
    }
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

    fn take(&mut self, deed: &Deed) {
        match deed {
            Deed::Hook { event, conversation, said, has_returned } => {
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
            Deed::Left => {
                self.quit.extend(self.places.drain(..));
                self.is_left = true;
            }
            Deed::Recalled => self.is_left = false,
            Deed::Started { resumed: Some(_), .. } => self.may_have_quit = false,
            Deed::Started { .. } => {}
        }
    }
}
