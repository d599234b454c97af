use super::*;

fn pasted(prompt: impl FnOnce(&Desk) -> Prompt) -> Desk {
    let mut desk = Desk::new(at_rest());
    assert!(desk.send(prompt(&desk)).next().starts_with("0 s: Paste"));
    desk
}

#[test]
fn enter_is_pressed_four_times_at_most_while_the_prompt_stays_in_the_box() {
    let mut desk = pasted(|desk| desk.caller("hi", None));
    desk.show(draft("hi"));
    let enters = ["0.5 s: Enter", "2.5 s: Enter", "4.5 s: Enter", "7.5 s: Enter"];
    assert_eq!(enters.map(|_| desk.next()), enters);
    assert_eq!(desk.next(), "12.5 s: hi: NoTurn { is_in_box: true, is_late: false }");
}

#[test]
fn enter_waits_for_a_pause_in_drawing_unless_the_box_shows_the_whole_prompt() {
    for (text, shown, enter) in [
        ("one two", "one two", "0.01 s: Enter"),
        ("one two", "one", "0.06 s: Enter"),
        ("one two", "[Pasted text]", "0.06 s: Enter"),
        ("/clear", "/clear", "0.06 s: Enter"),
    ] {
        let mut desk = pasted(|desk| desk.caller(text, None));
        desk.now += SECOND / 100;
        assert_eq!(desk.show(draft(shown)).next(), enter, "{shown}");
    }
}

#[test]
fn a_starved_agent_gets_as_long_as_the_caller_waits() {
    for (timeout, end, is_late) in [(None, 32.5, false), (Some(600), 600.0, true)] {
        let mut desk = pasted(|desk| desk.caller("hi", timeout));
        assert_eq!(desk.next(), "0.5 s: Enter");
        assert_eq!(
            desk.next(),
            format!("{end} s: hi: NoTurn {{ is_in_box: false, is_late: {is_late} }}")
        );
    }
}

#[test]
fn a_prompt_counts_as_given_if_its_turn_was_too_short_for_the_screen_to_show() {
    for (timeout, end) in [(None, 16.5), (Some(600), 16.5), (Some(9), 9.0)] {
        let mut desk = Desk::new(at_rest());
        let launching = Launching { unarmed: Some("none".to_owned()), ..launching("gemini") };
        desk.story.apply(Record::Launching(launching)).launched();
        desk.send(desk.caller("hi", timeout));
        assert_eq!(
            [desk.next(), desk.next(), desk.next()],
            ["6 s: Paste(hi)", "6.5 s: Enter", &format!("{end} s: hi: turn None")]
        );
    }
}

#[test]
fn enter_is_not_pressed_in_a_dialog_that_opens_after_the_paste() {
    let mut desk = pasted(|desk| desk.caller("hi", None));
    assert_eq!(desk.play("blocked").next(), "0.5 s: hi: BlockedAfterPaste(needs an answer)");
}

#[test]
fn a_command_gets_a_second_enter_and_needs_no_turn() {
    let mut desk = pasted(|desk| desk.caller("/clear", None));
    assert_eq!([desk.show(draft("/clear")).next(), desk.next()], ["0.5 s: Enter", "1.5 s: Enter"]);
    assert_eq!(desk.show(InputBox::Empty).next(), "2.5 s: /clear: turn None");
}

#[test]
fn no_key_goes_to_the_successor_of_the_agent() {
    let mut desk = pasted(|desk| desk.caller("hi", None));
    desk.story.apply(Record::AgentExited { exit: Exit::Signal(9), quit: false }).launching(Some(A));
    desk.story
        .apply(Record::Launched { process: ProcessId { pid: 8, ..process() }, resume: Vec::new() });
    assert_eq!(desk.play("idle").next(), "0 s: hi: CutShort");
}

/// The agent crashes, and another is started in this conversation.
fn restart(desk: &mut Desk, conversation: Option<&str>) {
    let crash = Record::AgentExited { exit: Exit::Signal(9), quit: false };
    let process = ProcessId { pid: 8, ..process() };
    desk.story.apply(crash).launching(conversation);
    desk.story.apply(Record::Launched { process, resume: Vec::new() });
}

#[test]
fn every_step_of_a_command_is_synced_and_only_the_first_of_a_prompt() {
    for (text, expected) in [("hi", [true, false]), ("/compact", [true, true])] {
        let mut desk = Desk::new(at_rest());
        desk.queue(text);
        let synced = ["Paste", "Enter"].map(|step| {
            assert!(desk.next().contains(step));
            desk.typist.prompt(text).unwrap().needs_sync()
        });
        assert_eq!(synced, expected);
    }
}

#[test]
fn an_earlier_message_does_not_pass_for_a_prompt_that_was_typed_with_the_transcript_unreadable() {
    let mut desk = pasted(|_| Prompt::new("hi".into(), "hi".into(), Sender::Queue));
    assert_eq!(desk.next(), "0.5 s: Enter");
    restart(&mut desk, Some(A));
    desk.transcript = Some(vec![Said { id: "earlier".into(), text: "hi".into() }]);
    assert_eq!(desk.play("idle").next(), "0.5 s: hi: CutShort");
}

#[test]
fn a_queued_prompt_is_not_typed_again_when_no_transcript_can_tell() {
    for (steps, outcome) in [("", "CutShort"), ("working UserPromptSubmit", "turn Some(1)")] {
        let mut desk = pasted(|_| Prompt::new("hi".into(), "hi".into(), Sender::Queue));
        assert_eq!(desk.next(), "0.5 s: Enter");
        if !steps.is_empty() {
            assert_eq!(desk.play(steps).next(), "waits");
        }
        restart(&mut desk, Some(A));
        assert_eq!(desk.play("idle").next(), format!("0.5 s: hi: {outcome}"));
    }
}

#[test]
fn a_caller_that_comes_back_after_a_crash_of_the_server_goes_on_from_the_box() {
    for (reached, shown, steps, expected) in [
        (Reached::Paste, InputBox::Empty, "", "2 s: Paste(hi)"),
        (Reached::Paste, draft("hi"), "", "2 s: Enter"),
        (Reached::Paste, draft("another's words"), "", "2 s: hi: CutShort"),
        (Reached::Enter, draft("hi"), "", "2 s: Enter"),
        (Reached::Enter, InputBox::Empty, "working done", "0 s: hi: turn Some(1)"),
        (
            Reached::Enter,
            InputBox::Empty,
            "",
            "32 s: hi: NoTurn { is_in_box: false, is_late: false }",
        ),
    ] {
        let mut desk = Desk::new(at_rest());
        let attempt = Some(Attempt {
            process: Some(process()),
            turn: 1,
            conversation: None,
            anchor: Anchor::Start,
            reached,
        });
        let prompt = Prompt { attempt, ..desk.caller("hi", None) };
        assert_eq!(desk.show(shown).play(steps).send(prompt).next(), expected);
    }
}

#[test]
fn a_queued_prompt_is_not_given_again_to_another_conversation() {
    let mut desk = pasted(|_| Prompt::new("hi".into(), "hi".into(), Sender::Queue));
    assert_eq!(
        [desk.next(), desk.play("working UserPromptSubmit").next()],
        ["0.5 s: Enter", "waits"]
    );
    restart(&mut desk, None);
    desk.story.start(B, "startup").play("idle");
    let actions = desk.typist.step(Event::Observed(&desk.story.pane, Some(&desk.look)), desk.now);
    assert!(matches!(actions[..], [Action::Finish(_, Ok(_))]), "{actions:?}");
}
