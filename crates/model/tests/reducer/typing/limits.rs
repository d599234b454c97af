//! The queue, while a limit stands.

use rekindle_model::continuing::{self, Due};

use super::*;
use crate::setbacks::RESET;

/// The queued prompt `one` has met a limit, and `two` waits behind it.
fn limited() -> Desk {
    let mut desk = Desk::new(at_rest());
    assert!(desk.queue("one").queue("two").next().contains("Paste(one)"));
    assert!(desk.next().contains("Enter"));
    assert_eq!(desk.play("working UserPromptSubmit").next(), "waits");
    desk.story.meet_limit(Some(RESET));
    assert!(desk.next().contains("one: turn"));
    assert_eq!(desk.next(), "waits");
    desk
}

#[test]
fn a_queued_prompts_turn_is_taken_up_at_the_reset_before_the_next_is_given() {
    let mut desk = limited();
    assert_eq!(Due::of(&desk.story.pane), Some(Due::GoOn(RESET)));
    desk.send(continuing::queued("go on".into(), 1, RESET))
        .story
        .apply(Record::Waited { until: RESET });
    assert!(desk.next().contains("Paste(go on)") && desk.next().contains("Enter"));
    assert_eq!(desk.play("working UserPromptSubmit").next(), "waits");
    assert!(desk.play("Stop done").next().contains("turn Some(2)"));
    assert!(desk.next().contains("Paste(two)"));
}

#[test]
fn a_caller_does_not_wait_behind_the_queue() {
    let mut desk = limited();
    assert!(desk.submit("now").play("Stop done").next().contains("Paste(two)"));
}

#[test]
fn a_continuation_that_comes_too_late_is_dropped_alone() {
    let mut desk = limited();
    desk.play("working UserPromptSubmit").send(continuing::queued("go on".into(), 1, RESET));
    assert!(desk.next().ends_with("1000: NothingToContinue"));
    assert!(desk.play("Stop done").next().contains("Paste(two)"));
}
