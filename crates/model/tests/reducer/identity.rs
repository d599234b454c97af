//! Which conversation a pane holds, and what it restores.

use crate::*;

#[test]
fn a_subagent_neither_finishes_the_turn_nor_moves_the_pane() {
    let mut story = Story::new("codex");
    story.play("SessionStart UserPromptSubmit");
    for event in ["UserPromptSubmit", "Stop"] {
        story.hook(event, A, json!({ "agent_id": "child", "transcript_path": "/child.jsonl" }));
    }
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Working, 0));
    assert_eq!(story.agent().conversation().unwrap().transcript, None);
}

#[test]
fn a_branch_moves_the_pane_and_a_background_fork_does_not() {
    let mut story = Story::new("claude");
    story.start(A, "startup").turn(A).start(B, "fork").turn(B);
    assert_eq!((story.identity(), story.notices.len()), (Some((A, Origin::Hook)), 1));

    story.hook("SessionEnd", A, json!({ "reason": "resume" })).start(B, "fork");
    assert_eq!(story.identity(), Some((B, Origin::Hook)));
    assert_eq!(story.agent().earlier[0].id, A);
}

#[test]
fn our_resume_gives_identity_and_nothing_else() {
    let mut story = Story::new("codex");
    story.launch(Some(A));
    assert_eq!(story.identity(), Some((A, Origin::Launch)));
    assert_eq!(
        (story.pane.status.lifecycle(), story.pane.attention()),
        (Lifecycle::Unknown, Attention::None)
    );

    story.play("idle working").apply(Record::Identified {
        agent: "codex".into(),
        conversation: A.into(),
        origin: Origin::Process,
    });
    assert_eq!(story.identity(), Some((A, Origin::Launch)));
    assert_eq!(story.start(A, "resume").identity(), Some((A, Origin::Hook)));
}

#[test]
fn our_resume_never_overwrites_what_the_agent_said_first() {
    let mut story = Story::new("claude");
    story.launching(Some(A)).start(B, "resume").launched();
    assert_eq!(story.identity(), Some((B, Origin::Hook)));
}

#[test]
fn the_first_hook_replaces_our_resume_and_the_old_conversation_is_remembered() {
    let mut story = Story::new("codex");
    story.launch(Some(A)).start(B, "startup");
    assert_eq!(
        (story.identity(), story.agent().earlier[0].id.as_str()),
        (Some((B, Origin::Hook)), A)
    );
}

#[test]
fn a_failed_spawn_leaves_the_conversation_as_it_was() {
    let mut story = Story::new("codex");
    let before = story.turn(A).agent().conversation().cloned();
    for attempt in [Some(B), None] {
        story.launching(attempt).apply(Record::Held { hold: Hold::failed("no") });
        assert_eq!(story.agent().conversation(), before.as_ref());
    }
}

#[test]
fn an_agent_in_the_wrong_conversation_is_ended_and_the_right_one_kept() {
    let mut by_process = Story::new("codex");
    by_process.launch(Some(A)).apply(Record::Identified {
        agent: "codex".into(),
        conversation: B.into(),
        origin: Origin::Process,
    });
    let mut by_hook = Story::new("claude");
    by_hook.launch(Some(A)).start(B, "startup");
    for mut story in [by_process, by_hook] {
        assert_eq!(story.effects.last(), Some(&Effect::EndAgent));
        assert_eq!(story.turn(B).identity(), Some((A, Origin::Launch)));
    }
}

#[test]
fn quitting_another_conversation_is_not_quitting_this_one() {
    let mut story = Story::new("claude");
    story.turn(A).hook("SessionEnd", B, json!({ "reason": "prompt_input_exit" }));
    assert_eq!((story.agent().was_quit(), story.identity()), (false, Some((A, Origin::Hook))));
}

#[test]
fn a_background_fork_stays_there_after_a_relaunch() {
    let mut story = Story::new("claude");
    story.turn(A).start(B, "fork").launch(Some(A)).turn(B).start(A, "resume").turn(B);
    assert_eq!((story.identity(), story.notices.len()), (Some((A, Origin::Hook)), 1));
}

#[test]
fn an_agent_that_has_been_used_is_followed_and_not_ended() {
    let mut story = Story::new("claude");
    story.launch(Some(A)).play("idle working idle");
    story.apply(Record::Identified {
        agent: "claude".into(),
        conversation: B.into(),
        origin: Origin::Process,
    });
    assert_eq!(
        (story.identity(), story.effects.contains(&Effect::EndAgent)),
        (Some((B, Origin::Process)), false)
    );
}

#[test]
fn an_invalid_id_is_no_identity() {
    assert_eq!(Story::new("claude").start("--dangerous", "startup").identity(), None);
}

#[test]
fn what_a_restore_runs_depends_on_the_turns_and_the_transcript() {
    let mut story = Story::new("claude");
    assert_eq!(story.start(A, "startup").restore(false).unwrap(), "/opt/a/claude first prompt");
    assert_eq!(story.turn(A).restore(true).unwrap(), format!("/opt/a/claude --resume {A}"));
    assert_eq!(story.restore(false), Err(HoldKind::Failed));

    story.hook("SessionEnd", A, json!({ "reason": "prompt_input_exit" }));
    assert_eq!(story.restore(true), Err(HoldKind::Quit));
    assert_eq!(
        story.launch(None).restore(true).unwrap(),
        "/opt/a/claude first prompt",
        "a quit is sticky"
    );
}

#[test]
fn an_exit_status_alone_shows_no_intent() {
    let verdict = |kind, steps, exit, told_to_end| match judge(
        Story::new(kind).play(steps).agent(),
        exit,
        told_to_end,
    ) {
        Ending::Shutdown => "shutdown".to_owned(),
        Ending::Certain(hold) => format!("{:?}", hold.kind),
        Ending::Likely(hold) => format!("{:?}?", hold.kind),
    };
    assert_eq!(verdict("codex", "", Exit::SUCCESS, false), "Quit");
    assert_eq!(verdict("codex", "", Exit::SUCCESS, true), "shutdown");
    assert_eq!(verdict("codex", "", Exit::Signal(15), false), "Crash?");
    assert_eq!(verdict("claude", "SessionStart SessionEnd", Exit::SUCCESS, false), "Crash?");
    assert_eq!(verdict("claude", "", Exit::SUCCESS, false), "Quit?");
    assert_eq!(verdict("claude", "SessionStart", Exit::Code(1), true), "shutdown");
}

#[test]
fn a_fork_that_has_saved_nothing_never_comes_back_blank_unasked() {
    let mut story = Story::new("claude");
    story.apply(Record::Launching(Launching { forks: Some(A.into()), ..launching("claude") }));
    assert_eq!(story.launched().start(B, "fork").restore(false), Err(HoldKind::Unsure));
    story.pane.launch.argv = rekindle_agents::secret::redact(
        &["claude", "--resume", A, "--fork-session"].map(String::from),
        None,
    );
    let missing = |_: &_, _: &_| (Stored::Missing, Choices::default());
    let asked =
        plan(&story.pane, &Catalog::default(), &Wish::Resume(None), &Environment::new(), missing);
    assert_eq!(asked.unwrap().command.argv, story.pane.launch.exact_argv());
    assert!(story.turn(B).restore(true).is_ok());
}
