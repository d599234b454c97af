use super::*;

/// An agent that reports no status, and is yet to fire its first hook.
fn starting() -> Desk {
    Desk::new(Story::new("opencode"))
}

fn announced() -> Desk {
    let mut desk = starting();
    desk.story.hook("SessionStart", "ses_a", json!({}));
    desk
}

#[test]
fn a_prompt_waits_for_the_turn_before_it() {
    let mut desk = Desk::new(at_rest());
    assert_eq!(desk.play("working").ask("hi").next(), "waits");
    assert_eq!(desk.play("done").next(), "0 s: Paste(hi)");
}

#[test]
fn a_starting_agent_needs_its_first_hook_and_its_input_box() {
    let mut desk = starting();
    assert_eq!(desk.send(desk.caller("hi", Some(60))).next(), "60 s: hi: TimedOut");
    let mut desk = announced();
    let prompt = desk.caller("hi", Some(7));
    assert_eq!(desk.show(InputBox::Hidden).send(prompt).next(), "7 s: hi: TimedOut");
    assert_eq!(desk.show(InputBox::Empty).ask("hi").next(), "1 s: Paste(hi)");
}

#[test]
fn nothing_is_typed_if_the_input_box_never_comes() {
    let mut desk = announced();
    desk.look.wants_focus_events = true;
    assert_eq!(desk.show(InputBox::Hidden).ask("hi").next(), "0 s: FocusGained");
    assert_eq!(desk.next(), "45 s: hi: NoInputBox");
}

#[test]
fn a_screen_that_is_never_still_delays_a_prompt_but_does_not_block_it() {
    for (has_loaded, still, restless) in [(true, 1, 7), (false, 6, 12)] {
        for (has_clock, seconds) in [(false, still), (true, restless)] {
            let mut desk = announced();
            (desk.has_clock, desk.look.has_loaded) = (has_clock, has_loaded);
            assert_eq!(desk.ask("hi").next(), format!("{seconds} s: Paste(hi)"));
        }
    }
}

#[test]
fn an_agent_is_ready_soon_after_the_last_step_of_its_loading() {
    let mut desk = announced();
    (desk.look.has_loaded, desk.look.is_ending_loading) = (false, true);
    let prompt = desk.caller("hi", Some(3));
    assert_eq!(desk.ask("later").send(prompt).next(), "3 s: hi: TimedOut");
    (desk.look.has_loaded, desk.look.is_ending_loading) = (true, false);
    assert_eq!(desk.show(InputBox::Empty).next(), "3.2 s: Paste(later)");
}

#[test]
fn a_users_slow_hook_is_waited_for_up_to_a_minute() {
    let mut desk = announced();
    desk.story.turn("ses_a");
    (desk.has_clock, desk.look.shows_work) = (true, true);
    assert_eq!(desk.ask("hi").next(), "60 s: Paste(hi)");
}

#[test]
fn a_dialog_refuses_a_caller_and_holds_up_the_queue() {
    let mut desk = Desk::new(at_rest());
    desk.play("blocked").queue("later").ask("now");
    assert_eq!(desk.next(), "1 s: now: Blocked(needs an answer)");
    assert_eq!(desk.next(), "waits");
    assert_eq!(desk.play("idle").next(), "1 s: Paste(later)");
}

#[test]
fn a_prompt_that_is_taken_back_is_not_typed() {
    let mut desk = Desk::new(at_rest());
    assert_eq!(desk.play("working").queue("one").queue("two").next(), "waits");
    desk.typist.step(Event::Withdrawn("one"), desk.now);
    assert_eq!(desk.play("done").next(), "0 s: Paste(two)");
}

#[test]
fn no_queued_prompt_overtakes_one_that_failed() {
    let mut desk = Desk::new(at_rest());
    desk.show(InputBox::Menu("esc to close".into())).queue("one").queue("two").queue("three");
    assert_eq!(
        desk.next(),
        "1 s: three: EarlierFailed, two: EarlierFailed, one: Menu(esc to close)"
    );
}

#[test]
fn a_mode_is_left_before_anything_is_pasted() {
    let mut desk = Desk::new(at_rest());
    assert_eq!(desk.show(mode(false)).ask("hi").next(), "0 s: LeaveMode");
    let rest = ["1.5 s: LeaveMode", "3 s: LeaveMode", "4.5 s: hi: Mode(shell)"];
    assert_eq!(rest.map(|_| desk.next()), rest);
    assert_eq!(desk.ask("hi").next(), "0 s: LeaveMode");
    assert_eq!(desk.show(InputBox::Empty).next(), "0 s: Paste(hi)");
}

#[test]
fn a_draft_is_erased_only_when_asked_and_is_kept_first() {
    let mut desk = Desk::new(at_rest());
    assert_eq!(desk.show(draft("my own words")).ask("hi").next(), "1 s: hi: Draft(my own words)");
    let replacing = Prompt { replaces_draft: true, ..desk.caller("hi", None) };
    assert_eq!(desk.send(replacing).next(), "0 s: keep my own words, Shelve");
    assert_eq!(desk.show(draft("my own")).next(), "1.5 s: Erase");
    assert_eq!(desk.show(InputBox::Empty).next(), "1.5 s: Paste(hi)");
}

#[test]
fn a_draft_that_can_be_neither_read_nor_shelved_is_left_alone() {
    for (shown, expected) in
        [("short", "0 s: keep short, Erase"), ("…end", "1 s: hi: UnreadableDraft(end)")]
    {
        let mut desk = Desk::new(at_rest());
        desk.look.can_shelve = false;
        let replacing = Prompt { replaces_draft: true, ..desk.caller("hi", None) };
        assert_eq!(desk.show(draft(shown)).send(replacing).next(), expected);
    }
}

/// The typist has just tried to shelve a draft of which it sees only a part.
fn shelving() -> Desk {
    let mut desk = Desk::new(at_rest());
    let replacing = Prompt { replaces_draft: true, ..desk.caller("hi", None) };
    assert_eq!(desk.show(draft("…end")).send(replacing).next(), "0 s: keep end, Shelve");
    desk
}

#[test]
fn a_long_draft_that_the_agent_does_not_shelve_is_never_erased() {
    for left in ["…end", "end"] {
        assert_eq!(shelving().show(draft(left)).next(), "10 s: hi: UnreadableDraft(end)");
    }
}

#[test]
fn a_command_that_shelves_is_entered_once_the_agent_suggests_it() {
    let mut desk = shelving();
    desk.look.suggests_shelving = true;
    assert_eq!(desk.show(draft("…/about start")).next(), "1.5 s: Enter");
    assert_eq!(desk.show(InputBox::Empty).next(), "3 s: Paste(hi)");
}

#[test]
fn a_word_that_got_a_full_stop_is_known_when_it_is_put_back() {
    let mut desk = Desk::new(at_rest());
    desk.submit("exit").play("idle").show(draft("exit."));
    assert_eq!(desk.ask("next").next(), "1 s: keep exit, Erase");
}

#[test]
fn only_our_own_interrupted_prompt_is_erased_unasked() {
    for (ending, shown, expected) in [
        ("idle", "a long pro mpt", "keep a long prompt, Erase"),
        ("idle", "…prompt", "keep a long prompt, Shelve"),
        ("idle", "[Pasted text #1]", "keep a long prompt, Shelve"),
        ("idle", "prompt", "next: Draft(prompt)"),
        ("idle", "…[Pasted text #1] and more", "next: Draft([Pasted text #1] and more)"),
        ("Stop done", "[Pasted text #1]", "next: Draft([Pasted text #1])"),
    ] {
        let mut desk = Desk::new(at_rest());
        desk.submit("a long prompt").play(ending).show(draft(shown));
        assert_eq!(desk.ask("next").next(), format!("1 s: {expected}"));
    }
}

#[test]
fn a_launch_prompt_is_typed_once_and_only_after_a_dialog() {
    let mut desk = Desk::new(at_rest());
    let typed_prompt = Some("first".to_owned());
    let launching = Launching { prompted: true, typed_prompt, ..launching("claude") };
    desk.story.apply(Record::Launching(launching)).launched();
    assert_eq!(desk.next(), "waits");
    assert!(desk.play("blocked").next().contains("Blocked"));
    desk.story.start(A, "startup");
    let told = [desk.play("idle").next(), desk.next()];
    assert!(told[0].ends_with("Paste(first)") && told[1].ends_with("Enter"), "{told:?}");
    assert!(desk.play("working UserPromptSubmit").next().contains("turn Some"));
    assert_eq!(desk.play("Stop done").next(), "waits");
}

#[test]
fn a_launch_prompt_whose_turn_goes_unseen_is_not_typed_again_after_a_dialog() {
    let mut desk = Desk::new(at_rest());
    let (typed_prompt, unarmed) = (Some("first".to_owned()), Some("none".to_owned()));
    let launching = Launching { prompted: true, typed_prompt, unarmed, ..launching("cline") };
    desk.story.apply(Record::Launching(launching)).launched();
    desk.look.needs_hooks = true;
    let told = [desk.next(), desk.next(), desk.next()];
    assert!(told[0].ends_with("Paste(first)") && told[2].ends_with("turn None"), "{told:?}");
    assert_eq!(desk.play("blocked").next(), "waits");
    assert_eq!(desk.play("idle").next(), "waits");
}
