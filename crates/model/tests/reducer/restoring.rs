//! What a pane keeps so that it comes back as it was.

use std::path::Path;

use super::*;
use rekindle_agents::environment::Remembered;

fn finish(story: &mut Story, answer: &str) {
    let payload = json!({ "session_id": A, "last_assistant_message": answer });
    story.hook("UserPromptSubmit", A, json!({}));
    story.apply_unsaved(Record::Hook(call(story.kind, "Stop", &payload)));
}

fn saved(lost_from: Option<u64>) -> Record {
    Record::Saved(Saved { turn: 1, lost_from, ..Saved::default() })
}

fn planned(story: &Story, wish: &Wish, stored: &Stored) -> plan::Plan {
    let find = |_: &_, _: &_| (stored.clone(), Choices::default());
    plan(&story.pane, &Catalog::default(), wish, &Environment::new(), find).unwrap()
}

#[test]
fn an_answer_that_only_the_transcript_has_is_waited_for() {
    let mut story = Story::new("copilot");
    let stop = call("copilot", "Stop", &json!({ "session_id": A }));
    story.hook("UserPromptSubmit", A, json!({})).apply_unsaved(Record::Hook(stop));
    assert!(story.pane.unsaved[0].answered_by.is_some());
    story.apply(Record::Saved(Saved { turn: 1, words: Some("hi".into()), ..Saved::default() }));
    assert_eq!((story.pane.message().unwrap(), &*story.notices[0]), ("hi".into(), "Done: hi"));
}

#[test]
fn a_turn_is_announced_once_it_is_saved_and_its_result_outlasts_a_reboot() {
    let mut story = Story::new("claude");
    finish(&mut story, "hi");
    assert_eq!(
        (story.pane.lifecycle(), story.pane.message(), story.notices.len()),
        (Lifecycle::Working, None, 0)
    );
    story.apply(saved(None)).apply(saved(None));
    assert_eq!(
        (story.pane.lifecycle(), &story.notices[..]),
        (Lifecycle::Done, &["Done: hi".to_owned()][..])
    );

    story.apply(Record::Restoring).launch(Some(A)).start(A, "resume");
    assert_eq!(story.pane.message().as_deref(), Some("hi"));
    story.hook("UserPromptSubmit", A, json!({}));
    assert_eq!(story.pane.message(), None);
}

#[test]
fn a_turn_that_never_reached_the_disk_is_not_announced_as_done() {
    let mut story = Story::new("claude");
    finish(&mut story, "hi");
    story.apply_unsaved(Record::Restoring).apply(saved(Some(1)));
    assert!(
        matches!(&story.notices[..], [it] if it.starts_with("Message") && it.ends_with("was: hi"))
    );
    assert_eq!(story.pane.status.last_ended(), Some((1, Outcome::Interrupted)));
}

#[test]
fn a_first_prompt_that_was_kept_is_given_again_though_its_turn_was_never_recorded() {
    for kind in ["claude", "gemini"] {
        let mut story = Story::new(kind);
        story.start(A, "startup");
        let plan = planned(&story, &Wish::Restore, &Stored::OnlyPrompt("fix it".into()));
        assert!(plan.command.argv.iter().any(|it| it.ends_with("fix it")), "{kind}");
    }
}

#[test]
fn an_unsaved_first_prompt_is_given_again_until_it_has_been_taken() {
    let (mut story, prompt) = (Story::new("claude"), Stored::OnlyPrompt("fix it".into()));
    story.hook("UserPromptSubmit", A, json!({}));
    for _ in 0..2 {
        let plan = planned(&story, &Wish::Restore, &prompt);
        assert_eq!(plan.command.argv, ["/opt/a/claude", "fix it"]);
        let launching = Launching { repeats: plan.repeats, is_fresh: true, ..launching("claude") };
        story.apply(Record::Launching(launching)).launched().start(B, "startup");
    }
    story.turn(B);
    assert_eq!(
        (story.agent().earlier.len(), story.restore(true).unwrap()),
        (0, format!("/opt/a/claude --resume {B}"))
    );
}

#[test]
fn a_choice_is_carried_into_a_blank_conversation_but_not_into_a_fresh_launch() {
    let mut story = Story::new("claude");
    let choices = adapter("claude").choices_in_hook("Stop", &json!({ "permission_mode": "plan" }));
    story.turn(A).apply(Record::Chose { choices }).start(B, "clear");
    let arguments = |wish, stored| planned(&story, &wish, &stored).command.argv[1..].join(" ");
    assert_eq!(arguments(Wish::Restore, Stored::Missing), "--permission-mode plan");
    assert_eq!(
        arguments(Wish::Resume(Some(A.into())), Stored::Unknown),
        format!("--resume {A} --permission-mode plan")
    );
    assert_eq!(arguments(Wish::Fresh, Stored::Missing), "first prompt");
}

#[test]
fn a_conversation_that_its_agent_has_emptied_gives_way_to_a_fresh_one_only_when_asked() {
    let mut story = Story::new("claude");
    story.turn(A);
    let find = |_: &_, _: &_| (Stored::Emptied, Choices::default());
    let unasked = plan(&story.pane, &Catalog::default(), &Wish::Restore, &Environment::new(), find);
    let hold = unasked.unwrap_err();
    assert_eq!((hold.kind, hold.leaves_only_fresh()), (HoldKind::Unsure, true));
    let asked = planned(&story, &Wish::Resume(None), &Stored::Emptied);
    assert!(!asked.command.argv.contains(&A.to_owned()));
}

#[test]
fn codex_moves_as_soon_as_its_process_opens_another_conversation_between_turns() {
    let opened = Record::Identified {
        agent: "codex".into(),
        conversation: B.into(),
        origin: Origin::Process,
    };
    let mut story = Story::new("codex");
    story.hook("UserPromptSubmit", A, json!({})).apply(opened.clone());
    assert_eq!(story.identity(), Some((A, Origin::Hook)));
    story.hook("Stop", A, json!({})).apply(opened);
    assert_eq!(story.identity(), Some((B, Origin::Process)));
}

#[test]
fn what_was_below_a_renamed_directory_moves_with_it() {
    let mut story = Story::new("codex");
    let path = "/work/.venv/bin:/workshop:/opt/a";
    story.pane.launch.environment =
        Remembered::from_launch(&[("PATH".into(), path.into())].into(), None, &[]);
    story.hook("UserPromptSubmit", A, json!({ "cwd": "/work" })).apply(Record::Relocated(
        Relocation {
            executable: Some("/opt/b/codex".into()),
            cwd: Some("/play".into()),
            cwd_stamp: None,
            renamed: vec![("/work".into(), "/play".into()), ("/opt/a".into(), "/opt/b".into())],
        },
    ));
    let plan = planned(&story, &Wish::Restore, &Stored::Unknown);
    assert_eq!(plan.command.argv.join(" "), format!("/opt/b/codex resume {A} -C /play"));
    assert_eq!(plan.launch.environment.variables()["PATH"], "/play/.venv/bin:/workshop:/opt/b");
    assert_eq!([plan.launch.cwd, story.pane.cwd], [Path::new("/play"); 2]);
}

#[test]
fn a_quit_that_follows_a_shutdown_is_none() {
    let mut story = Story::new("pi");
    story.turn(A).apply(Record::Shutdown).hook("SessionEnd", A, json!({}));
    assert_eq!(story.identity(), Some((A, Origin::Hook)));
}

#[test]
fn a_side_chats_turn_is_neither_announced_nor_interrupted() {
    for end in [Record::Status { report: Report::parse("state=done").unwrap() }, Record::KeeperGone]
    {
        let mut story = Story::new("codex");
        story.launch(Some(A)).play("idle working");
        story.hook("UserPromptSubmit", B, json!({ "agent_id": B })).apply(end);
        assert_eq!((story.notices.len(), story.pane.is_interrupted()), (0, false));
        assert_eq!(story.agent().conversation_id(), Some(A));
    }
}
