//! The inbox has what is still true.

use crate::*;

/// Does to the unread notices what the server does.
pub(crate) fn follow(inbox: &mut Vec<Notice>, effect: &Effect) {
    match effect {
        Effect::Notify(notice) => inbox.push(notice.clone()),
        Effect::Answered(decision) => inbox.retain(|it| it.decision != Some(*decision)),
        Effect::Superseded(subject) => inbox.retain(|it| it.subject() != Some(*subject)),
        Effect::Seen => inbox.clear(),
        _ => {}
    }
}

impl Story {
    fn unread(&self) -> (Vec<&str>, Attention) {
        let titles = self.inbox.iter().map(|it| it.title.split_once(") ").unwrap().1);
        (titles.collect(), self.pane.attention())
    }

    fn reboot(&mut self) -> &mut Self {
        self.apply(Record::Restoring).launch(Some(A))
    }

    fn hold(&mut self, kind: HoldKind) -> &mut Self {
        self.apply(Record::Restoring).apply(Record::Held { hold: Hold::new(kind, "why") })
    }
}

fn after(steps: &str) -> Story {
    let mut story = Story::new("claude");
    story.play("SessionStart idle").play(steps);
    story
}

#[test]
fn a_later_turn_supersedes_how_the_last_one_ended() {
    let mut story = after("working UserPromptSubmit StopFailure error");
    assert_eq!(story.unread(), (vec!["failed"], Attention::Error));
    assert_eq!(story.play("working UserPromptSubmit").unread(), (vec![], Attention::None));
    assert_eq!(story.play("Stop done").unread(), (vec!["is done"], Attention::Unread));
    assert_eq!(story.play("Stop").unread(), (vec!["is done"], Attention::Unread));
    assert_eq!(story.notices.len(), 3);
}

#[test]
fn neither_a_reboot_nor_work_that_is_no_turn_supersedes_anything() {
    let mut story = after("working UserPromptSubmit StopFailure error working done");
    story.reboot().play("working idle");
    assert_eq!(story.unread(), (vec!["failed"], Attention::Unread));
}

#[test]
fn a_message_outlasts_later_turns() {
    let mut story = after("UserPromptSubmit Stop");
    story.pane.take_note(&Notice::message("deployed", ""));
    assert_eq!(story.play("UserPromptSubmit").pane.attention(), Attention::Unread);
}

#[test]
fn a_request_that_a_reboot_cut_off_gives_way_to_the_interruption() {
    let mut story = after("working UserPromptSubmit PermissionRequest blocked");
    assert_eq!(story.reboot().unread(), (vec!["was interrupted"], Attention::Warning));
    assert_eq!(story.play("working UserPromptSubmit").unread(), (vec![], Attention::None));
}

#[test]
fn an_interrupted_agent_needs_its_user_until_it_is_quit() {
    let mut story = after("working UserPromptSubmit");
    story.reboot().apply(Record::Seen).reboot();
    assert_eq!(story.unread(), (vec![], Attention::Warning));
    story.apply(Record::AgentExited { exit: Exit::SUCCESS, quit: true }).hold(HoldKind::Quit);
    assert_eq!(story.unread(), (vec![], Attention::None));
}

#[test]
fn an_unrestored_agent_needs_its_user_until_it_runs() {
    for kind in [HoldKind::Ask, HoldKind::Unsure, HoldKind::Crash, HoldKind::Failed] {
        let mut story = after("UserPromptSubmit Stop");
        story.hold(kind).apply(Record::Seen);
        assert_eq!(story.unread(), (vec![], Attention::Warning), "{kind:?}");
        assert_eq!(story.launch(Some(A)).unread(), (vec![], Attention::None), "{kind:?}");
    }
}

#[test]
fn a_hold_has_one_item_through_any_reboots_and_takes_only_that_with_it() {
    let mut story = after("UserPromptSubmit Stop");
    story.hold(HoldKind::Failed).hold(HoldKind::Failed);
    assert_eq!(story.unread(), (vec!["is done", "is not running"], Attention::Error));
    assert_eq!(story.launch(Some(A)).unread(), (vec!["is done"], Attention::Unread));
}

#[test]
fn a_turn_that_is_saved_only_after_the_next_has_begun_is_told_and_superseded() {
    let mut story = after("UserPromptSubmit");
    story.apply_unsaved(Record::Hook(call("claude", "Stop", &json!({ "session_id": A }))));
    assert_eq!(story.play("UserPromptSubmit").unread(), (vec![], Attention::None));
    assert_eq!(story.notices.len(), 1);
}

#[test]
fn a_turns_bell_that_is_read_after_the_agents_exit_makes_no_second_notification() {
    let mut story = after("UserPromptSubmit");
    story.apply_unsaved(Record::Hook(call("claude", "Stop", &json!({ "session_id": A }))));
    story.apply_unsaved(Record::AgentExited { exit: Exit::Code(1), quit: false });
    assert_eq!(story.apply(Record::Bell).unread(), (vec!["is done"], Attention::Unread));
}
