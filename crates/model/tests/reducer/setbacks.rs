//! Retries, limits and failed turns, and when such a turn is taken up.

use rekindle_agents::screen::Sighting;
use rekindle_agents::setback::{Moment, Setback};
use rekindle_model::continuing::{self, CONTINUE_AFTER_FAILURE, Due, Stagger};

use super::*;

pub(crate) const RESET: i64 = 1000;

fn moment(at: i64) -> Moment {
    Moment { at, words: format!("t{at}") }
}

fn setback(words: &str, until: Option<i64>) -> Setback {
    Setback { words: words.to_owned(), until: until.map(moment) }
}

impl Story {
    fn in_turn() -> Self {
        let mut story = Self::new("claude");
        story.start(A, "startup").play("idle working UserPromptSubmit");
        story
    }

    fn task_in_turn() -> Self {
        let mut story = Self::in_turn();
        let task = json!({ "name": "fix", "brief": {}, "source": "/x", "files": [] });
        story.pane.task = Some(serde_json::from_value(task).unwrap());
        story
    }

    fn tell(&mut self, until: Option<i64>) -> &mut Self {
        self.apply(Record::LimitTold { limit: setback("no more", until) })
    }

    pub(crate) fn meet_limit(&mut self, until: Option<i64>) -> &mut Self {
        self.tell(until).play("error").tell(until).play("StopFailure")
    }

    fn retry(&mut self, until: Option<i64>) -> &mut Self {
        self.apply(Record::Retrying { retry: Some(setback("retrying", until)) })
    }

    fn come_back(&mut self) -> &mut Self {
        self.apply(Record::Restoring).launch(Some(A)).start(A, "resume").play("idle")
    }

    fn says(&self) -> String {
        self.pane.message().unwrap_or_default()
    }

    fn titles(&self) -> Vec<&str> {
        self.inbox.iter().map(|it| it.title.trim_start_matches("claude (p1) ")).collect()
    }
}

#[test]
fn a_retry_shows_while_its_turn_lasts_and_makes_no_notification() {
    let mut story = Story::in_turn();
    assert_eq!(story.retry(None).says(), "retrying");
    assert!(!story.pane.has_unfinished_turn() && story.notices.is_empty());
    assert_eq!(story.play("Stop done").pane.retry(), None);
    assert_eq!(story.retry(None).pane.retry(), None, "a row that is left on the screen");
}

#[test]
fn a_failed_turn_can_be_taken_up_until_the_next_begins() {
    let mut story = Story::in_turn();
    story.play("error StopFailure");
    assert!(story.pane.has_unfinished_turn() && !story.pane.holds_queue());
    assert!(story.come_back().play("working done").pane.has_unfinished_turn(), "a slash command");
    assert_eq!(continuing::words(&story.pane, None), CONTINUE_AFTER_FAILURE);
    let with_prompt = continuing::words(&story.pane, Some("fix it"));
    assert!(with_prompt.ends_with("\n\nfix it"));
    assert_eq!(continuing::words(&story.pane, Some(&with_prompt)), with_prompt);
    assert!(!story.play("working UserPromptSubmit").pane.has_unfinished_turn());
}

#[test]
fn words_of_a_limit_count_only_with_a_failure() {
    let mut story = Story::in_turn();
    assert_eq!(story.tell(Some(RESET)).pane.limit(), None);
    assert_eq!(story.play("Stop done working UserPromptSubmit error").pane.limit(), None);
}

#[test]
fn a_limit_that_is_known_only_after_its_failure_takes_that_ones_place() {
    let mut story = Story::in_turn();
    story.play("error StopFailure").tell(Some(RESET));
    assert_eq!(story.titles(), ["is limited until t1000"]);
}

#[test]
fn a_limit_is_told_of_once_and_its_pane_offers_to_go_on_at_the_reset() {
    let mut story = Story::in_turn();
    // Claude Code reports its menu as work and as a question, and the error again after it.
    story.tell(Some(RESET)).play("error working").tell(Some(RESET)).play("StopFailure blocked");
    story.tell(Some(RESET + 86_400)).play("error").come_back();
    assert_eq!(story.says(), "limited until t1000 · no more");
    assert_eq!((story.notices.len(), story.titles()), (1, vec!["is limited until t1000"]));
    assert_eq!(Due::of(&story.pane), Some(Due::Reset(RESET)));

    story.apply(Record::Waited { until: RESET });
    assert_eq!((story.titles(), Due::of(&story.pane)), (vec!["can go on"], None));
    assert!(story.pane.has_unfinished_turn() && !story.pane.holds_queue());
    assert!(story.play("working UserPromptSubmit").titles().is_empty());
}

#[test]
fn a_task_goes_on_once_at_each_reset_and_not_for_ever() {
    let mut story = Story::task_in_turn();
    for reset in [1000, 2000, 3000] {
        story.meet_limit(Some(reset)).come_back();
        assert_eq!(story.titles(), [format!("is limited until t{reset}, and goes on then")]);
        assert_eq!(Due::of(&story.pane), Some(Due::GoOn(reset)));
        assert_eq!(Due::of(&story.apply(Record::Waited { until: reset }).come_back().pane), None);
        story.play("working UserPromptSubmit");
    }
    assert_eq!(Due::of(&story.meet_limit(Some(4000)).pane), Some(Due::Reset(4000)));
    assert_eq!(Due::of(&Story::task_in_turn().meet_limit(None).pane), None);
}

#[test]
fn a_users_time_takes_the_place_of_the_reset_and_can_be_cancelled() {
    let mut story = Story::task_in_turn();
    story.meet_limit(Some(RESET)).apply(Record::ContinueAt { at: Some(moment(1500)) });
    assert_eq!(story.says(), "limited until t1000, goes on at t1500 · no more");
    story.apply(Record::Waited { until: RESET });
    assert_eq!((Due::of(&story.pane), story.notices.len()), (Some(Due::GoOn(1500)), 1));
    assert_eq!(Due::of(&story.apply(Record::ContinueAt { at: None }).pane), None);
}

#[test]
fn nothing_goes_on_in_a_conversation_that_its_user_has_left() {
    let quit = json!({ "reason": "prompt_input_exit" });
    let limited = || {
        let mut story = Story::task_in_turn();
        story.meet_limit(Some(RESET));
        story
    };
    assert_eq!(Due::of(&limited().start(B, "clear").pane), None);
    assert_eq!(Due::of(&limited().hook("SessionEnd", A, quit).pane), None);
}

#[test]
fn an_agent_that_waits_for_a_limit_in_its_turn_is_left_to_it_unless_it_is_cut_off() {
    let waiting = || {
        let mut story = Story::in_turn();
        story.retry(Some(RESET));
        story
    };
    assert_eq!(waiting().titles(), ["is limited until t1000, and goes on then"]);
    assert_eq!(Due::of(&waiting().pane), None);
    assert_eq!(waiting().apply(Record::Retrying { retry: None }).pane.limit(), None);
    assert_eq!(waiting().play("idle").pane.limit(), None, "its user has stopped it");

    let mut story = waiting();
    assert!(!story.come_back().pane.continues_by_itself());
    assert_eq!((Due::of(&story.pane), story.notices.len()), (Some(Due::GoOn(RESET)), 1));
}

#[test]
fn a_dialog_about_a_limit_stops_the_turn_until_it_is_left() {
    let mut story = Story::new("gemini");
    let show = |lifecycle| Record::Sighted {
        sighting: Sighting { lifecycle, is_about_limit: true, ..Sighting::default() },
        after_escape: false,
    };
    story.start(A, "startup").play("BeforeAgent").retry(None);
    story.tell(Some(RESET)).apply(show(Lifecycle::Blocked)).apply(Record::Retrying { retry: None });
    assert!(story.pane.has_unfinished_turn() && story.pane.attention() == Attention::Warning);
    assert_eq!(story.notices, ["Failed: no more"]);
    assert_eq!(story.apply(show(Lifecycle::Working)).pane.limit(), None);
}

#[test]
fn panes_that_are_due_together_go_on_one_after_another() {
    let mut stagger = Stagger::default();
    assert_eq!([100, 100, 101, 500].map(|now| stagger.slot(now)), [100, 105, 110, 500]);
}

#[test]
fn a_task_that_is_refused_again_with_the_same_reset_pauses_and_has_a_new_key() {
    let mut story = Story::task_in_turn();
    let key =
        |story: &Story| continuing::queued(String::new(), story.pane.unfinished_turn(), RESET).key;
    let first = key(story.meet_limit(Some(RESET)));
    story.apply(Record::Waited { until: RESET }).play("working UserPromptSubmit");
    story.meet_limit(Some(RESET)).apply(Record::Waited { until: RESET });
    assert_eq!(Due::of(&story.pane), Some(Due::GoOn(RESET + 60)));
    assert_ne!(key(&story), first);
    assert_eq!(Due::of(&story.apply(Record::Waited { until: RESET + 60 }).pane), None);
}
