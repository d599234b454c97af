//! Turns and decisions.

use crate::*;
use rekindle_agents::screen::Sighting;

#[test]
fn one_turn_is_one_notification_in_every_order() {
    for steps in [
        "idle working UserPromptSubmit Stop done",
        "idle UserPromptSubmit working done Stop",
        "idle UserPromptSubmit Stop working done",
        "UserPromptSubmit idle working Stop done",
        "UserPromptSubmit idle Stop working done",
        "UserPromptSubmit Stop idle working done",
        "idle working UserPromptSubmit UserPromptSubmit Stop Stop done",
        "idle working UserPromptSubmit Stop done working done",
        "UserPromptSubmit Stop",
        "working done done",
    ] {
        let mut story = Story::new("claude");
        assert_eq!(story.play(steps).notices, ["Done: "], "{steps}");
        assert_eq!(
            (story.pane.status.lifecycle(), story.pane.attention()),
            (Lifecycle::Done, Attention::Unread),
            "{steps}"
        );
    }
}

#[test]
fn one_request_is_one_notification_in_every_order() {
    for steps in [
        "working blocked PermissionRequest",
        "working PermissionRequest blocked",
        "PermissionRequest working blocked",
    ] {
        let mut story = Story::new("claude");
        assert_eq!(story.play(steps).notices.len(), 1, "{steps}");
        assert_eq!(story.pane.status.lifecycle(), Lifecycle::Blocked);
        assert_eq!(story.play("working").pane.attention(), Attention::None);
    }
}

#[test]
fn a_late_interrupt_hook_does_not_end_the_next_turn() {
    let mut story = Story::new("claude");
    story.play("working UserPromptSubmit idle working Interrupt UserPromptSubmit");
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Working, 0));
}

#[test]
fn a_start_up_dialog_blocks_until_its_record_is_cleared() {
    let mut story = Story::new("codex");
    assert_eq!(
        story.play("blocked:kind=permission:id=startup/trust").pane.attention(),
        Attention::PermissionRequired
    );
    assert_eq!(story.play("clear:id=other").pane.status.lifecycle(), Lifecycle::Blocked);
    assert_eq!(story.play("clear:id=startup").pane.status.lifecycle(), Lifecycle::Unknown);
}

#[test]
fn background_work_is_no_part_of_the_turn() {
    let mut story = Story::new("claude");
    story.play("working UserPromptSubmit").hook("Stop", A, json!({ "background_tasks": [{}] }));
    story.play("working");
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Done, 1));
}

#[test]
fn a_subagents_request_outlasts_its_parents_reports() {
    let mut story = Story::new("claude");
    assert_eq!(
        story.play("working blocked:id=child working done").pane.status.lifecycle(),
        Lifecycle::Blocked
    );
    assert_eq!(story.play("working:id=child").pane.status.lifecycle(), Lifecycle::Done);
}

#[test]
fn an_agent_that_reports_before_its_launch_is_recorded_shows_after() {
    let mut story = Story::new("codex");
    story.apply(Record::Restoring).launching(Some(A)).play("idle");
    assert_eq!(story.pane.lifecycle(), Lifecycle::Unknown);
    assert_eq!(story.launched().pane.lifecycle(), Lifecycle::Idle);
}

fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}

#[test]
fn a_request_ends_with_its_own_tool_and_no_other() {
    let mut story = Story::new("claude");
    story.play("working UserPromptSubmit").hook("PermissionRequest", A, bash("rm b"));
    story.hook("PostToolUse", A, bash("ls a")).play("blocked");
    assert_eq!((story.pane.lifecycle(), story.notices.len()), (Lifecycle::Blocked, 1));

    // Another hook allows this one, so no dialog is ever reported.
    story.play("working").hook("PermissionRequest", A, bash("rm c")).hook(
        "PostToolUse",
        A,
        bash("rm c"),
    );
    assert_eq!(story.pane.lifecycle(), Lifecycle::Working);
}

#[test]
fn requests_that_queue_for_one_screen_all_stay_open() {
    let mut story = Story::new("codex");
    story.play("working").hook("PermissionRequest", A, bash("a")).hook(
        "PermissionRequest",
        A,
        bash("b"),
    );
    assert_eq!(story.pane.status.decisions().len(), 2);
}

#[test]
fn hooks_that_stop_in_the_middle_of_a_run_silence_nothing() {
    let mut story = Story::new("claude");
    story.play("SessionStart idle working UserPromptSubmit Stop done");
    story.apply(Record::Identified {
        agent: "claude".into(),
        conversation: B.into(),
        origin: Origin::Process,
    });
    story.play("working").apply(Record::StillWorking).start(A, "compact").play("done");
    assert_eq!((story.notices.len(), story.agent().is_armed()), (1, true), "a slow slash command");

    story.play("working").apply(Record::StillWorking).play("done");
    assert_eq!(
        (story.notices.len(), story.agent().is_armed(), story.identity()),
        (2, false, Some((B, Origin::Process)))
    );
}

#[test]
fn codexs_subagent_is_background_work_until_it_stops() {
    let (mut story, child) = (Story::new("codex"), json!({ "agent_id": "child" }));
    story.play("UserPromptSubmit").hook("SubagentStart", A, child.clone()).play("Stop");
    assert_eq!(story.pane.status.background(), ["subagent"]);
    assert_eq!(story.hook("SubagentStop", A, child).pane.status.background(), [""; 0]);
}

#[test]
fn a_turn_whose_hook_has_come_is_done_even_if_its_report_never_does() {
    let crash = Record::AgentExited { exit: Exit::Signal(9), quit: false };
    let hold = Record::Held { hold: Hold::new(HoldKind::Ask, "") };
    for faults in
        [vec![crash.clone()], vec![crash, hold], vec![Record::KeeperGone], vec![Record::Shutdown]]
    {
        let mut story = Story::new("claude");
        story.play("SessionStart working UserPromptSubmit");
        story.hook("Stop", A, json!({ "last_assistant_message": "all set" }));
        faults.into_iter().for_each(|fault| _ = story.apply(fault));
        story.play("done");
        assert_eq!(story.notices, ["Done: all set"]);
        assert!(!story.pane.is_interrupted());
    }
}

#[test]
fn a_turn_stays_interrupted_though_a_sign_of_its_start_is_recorded_after_the_crash() {
    for (early, late) in [("working", "UserPromptSubmit"), ("UserPromptSubmit", "working")] {
        let mut story = Story::new("claude");
        story.play("SessionStart idle").play(early);
        story.apply(Record::AgentExited { exit: Exit::Signal(9), quit: false }).play(late);
        story.apply(Record::Preparing { why: "restarting".into() }).launch(Some(A)).play("idle");
        assert!(story.pane.is_interrupted(), "{late}");
        assert_eq!(story.notices, ["Message: its turn was interrupted"]);
        assert!(!story.play("working").pane.is_interrupted());
    }
}

#[test]
fn reports_that_a_paused_keeper_reads_after_a_restart_are_no_new_turn() {
    let mut story = Story::new("claude");
    story.start(A, "startup").turn(A);
    story.apply(Record::AgentExited { exit: Exit::Signal(9), quit: false }).launch(Some(A));
    assert_eq!(story.play("working done").notices.len(), 1);
}

#[test]
fn the_remedy_for_missing_hooks_goes_only_with_the_message_about_them() {
    let remedy = Remedy::InstallHooks { pane: PaneId::new(1) };
    let (unarmed, boxed) = (Some("none".into()), Some(remedy.clone().into()));
    let [mut asking, mut stopped] = ["gemini"; 2].map(Story::new);
    for story in [&mut asking, &mut stopped] {
        let launching =
            Launching { unarmed: unarmed.clone(), remedy: boxed.clone(), ..launching("gemini") };
        story.apply(Record::Launching(launching)).launched();
        assert_eq!(story.pane.message().unwrap(), "no hooks: none");
        assert_eq!(story.pane.remedy(), Some(&remedy));
    }
    assert_eq!(asking.play("working blocked").pane.remedy(), None);
    assert_eq!(stopped.apply(Record::Shutdown).pane.remedy(), None);
}

fn blocked_screen(is_stall: bool) -> Record {
    let question = Some("Do you trust it?".to_owned());
    let lifecycle = Lifecycle::Blocked;
    let sighting =
        Sighting { lifecycle, question, is_guess: is_stall, is_stall, ..Sighting::default() };
    Record::Sighted { sighting, after_escape: false }
}

#[test]
fn a_turn_that_ends_behind_a_dialog_leaves_the_pane_blocked() {
    let mut story = Story::new("gemini");
    story.play("SessionStart BeforeAgent").apply(blocked_screen(false)).play("AfterAgent");
    assert_eq!(story.pane.lifecycle(), Lifecycle::Blocked);
    story.apply(Record::Sighted { sighting: Sighting::default(), after_escape: false });
    assert_eq!(story.pane.lifecycle(), Lifecycle::Done);
}

#[test]
fn a_turn_that_a_trust_dialog_voids_is_no_news() {
    let Record::Sighted { sighting, .. } = blocked_screen(false) else { unreachable!() };
    let sighting = Sighting { voids_turn: true, ..sighting };
    let mut story = Story::new("gemini");
    story.play("SessionStart BeforeAgent").apply(Record::Sighted { sighting, after_escape: false });
    assert_eq!(story.play("AfterAgent").notices.len(), 1);
}

#[test]
fn a_first_hook_does_not_hide_a_stall_but_a_turn_does() {
    let mut story = Story::new("gemini");
    story.play("SessionStart").apply(blocked_screen(true));
    assert_eq!(story.pane.lifecycle(), Lifecycle::Blocked);
    story.play("BeforeAgent AfterAgent").apply(blocked_screen(true));
    assert_eq!(story.pane.lifecycle(), Lifecycle::Done);
}

#[test]
fn a_stalled_agent_is_ready_with_its_first_hook() {
    let mut story = Story::new("gemini");
    assert_eq!(story.apply(blocked_screen(true)).pane.lifecycle(), Lifecycle::Blocked);
    assert_eq!(story.play("SessionStart").pane.lifecycle(), Lifecycle::Idle);
}
