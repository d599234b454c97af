//! Prompts for an agent that has to be resumed first.

use super::*;

/// The agent has taken a turn in conversation A, and has been quit in its shell or its own pane.
fn quit(is_in_shell: bool) -> Desk {
    let mut story = if is_in_shell { Story::shell() } else { Story::new("claude") };
    if is_in_shell {
        story.typed("codex", 1).turn(A).ends(1, Exit::SUCCESS);
    } else {
        story.turn(A).apply(Record::Held { hold: Hold::new(HoldKind::Quit, "you quit") });
    }
    Desk::new(story)
}

#[test]
fn a_queued_prompt_waits_for_a_resume_and_a_caller_is_refused() {
    for is_in_shell in [false, true] {
        let mut desk = quit(is_in_shell);
        assert_eq!(desk.queue("later").ask("now").next(), "0 s: now: NotRunning");
        assert_eq!(desk.next(), "waits");
        desk.story.launch(Some(A)).start(A, "resume").play("idle");
        assert_eq!(desk.next(), "0 s: Paste(later)");
        assert_eq!(desk.typist.prompt("later").unwrap().awaits, None);
    }
}

#[test]
fn a_prompt_that_waited_for_one_conversation_is_given_to_no_other() {
    for is_in_shell in [false, true] {
        let mut desk = quit(is_in_shell);
        assert_eq!(desk.queue("later").next(), "waits");
        desk.story.launch(None).start(B, "startup").play("idle");
        assert_eq!(desk.next(), "0 s: later: OtherConversation");
    }
}

#[test]
fn an_agent_that_is_typed_again_gets_a_moment_to_name_its_conversation() {
    let typed_again = || {
        let mut desk = quit(true);
        assert_eq!(desk.queue("later").next(), "waits");
        desk.story.typed("codex", 2).play("idle");
        desk
    };
    assert_eq!(typed_again().next(), "6 s: later: OtherConversation");
    let mut desk = typed_again();
    desk.story.start(A, "resume");
    assert_eq!(desk.next(), "0 s: Paste(later)");
}

#[test]
fn the_queue_outlasts_a_shutdown() {
    let mut desk = Desk::new(at_rest());
    desk.story.apply(Record::Shutdown);
    assert_eq!(desk.queue("later").ask("now").next(), "0 s: now: NotRunning");
    assert_eq!(desk.next(), "waits");
}

#[test]
fn a_shell_whose_agent_left_no_conversation_gets_none_of_its_prompts() {
    let mut desk = Desk::new(Story::shell());
    desk.story.typed("codex", 1).ends(1, Exit::SUCCESS);
    assert_eq!(desk.queue("later").next(), "0 s: later: NotRunning");
}
