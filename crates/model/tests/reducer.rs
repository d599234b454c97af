#![allow(clippy::unwrap_used)]

use rekindle_agents::environment::{Environment, Remembered};
use rekindle_agents::{Adapter, Catalog, Kind};
use rekindle_model::ending::{Ending, judge};
use rekindle_model::plan::{Stored, Wish, plan};
use rekindle_model::*;
use rekindle_terminal::{Report, Size};
use serde_json::{Value, json};

const A: &str = "aaaaaaaa-0000-0000-0000-000000000000";
const B: &str = "bbbbbbbb-0000-0000-0000-000000000000";

/// A pane, and the notifications that it has raised.
struct Story {
    kind: Kind,
    pane: Pane,
    notices: Vec<String>,
    effects: Vec<Effect>,
}

impl Story {
    fn new(kind: Kind) -> Self {
        let launch = Launch {
            program: Program::Agent,
            argv: vec![kind.to_string(), "first prompt".into()],
            executable: format!("/opt/a/{kind}"),
            cwd: "/work".into(),
            environment: Remembered::default(),
        };
        let pane = Pane::new(
            PaneId::new(1),
            WorkspaceId::new(1),
            launch,
            Some(adapter(kind).profile()),
            Size::default(),
        );
        let mut story = Self { kind, pane, notices: Vec::new(), effects: Vec::new() };
        story.apply(Record::KeeperStarted { keeper: process() }).launch(None);
        story
    }

    fn apply(&mut self, record: Record) -> &mut Self {
        for effect in self.pane.apply(record) {
            match effect {
                Effect::Notify(notice) => {
                    self.notices.push(format!("{:?}: {}", notice.kind, notice.body))
                }
                other => self.effects.push(other),
            }
        }
        self
    }

    fn launching(&mut self, conversation: Option<&str>) -> &mut Self {
        self.apply(Record::Launching(Launching {
            agent: adapter(self.kind).profile(),
            conversation: conversation.map(Into::into),
            forks: None,
            unarmed: None,
            prompted: false,
            launcher: None,
            guest: None,
        }))
    }

    fn launched(&mut self) -> &mut Self {
        self.apply(Record::Launched { process: process(), resume: Vec::new() })
    }

    fn launch(&mut self, conversation: Option<&str>) -> &mut Self {
        self.launching(conversation).launched()
    }

    fn hook(&mut self, event: &str, id: &str, mut payload: Value) -> &mut Self {
        payload["session_id"] = id.into();
        self.apply(Record::Hook(call(self.kind, event, &payload)))
    }

    fn start(&mut self, id: &str, source: &str) -> &mut Self {
        self.hook("SessionStart", id, json!({ "source": source }))
    }

    /// Hooks by their names and reports by their states, all in conversation A.
    fn play(&mut self, steps: &str) -> &mut Self {
        for step in steps.split_whitespace() {
            match Report::parse(&format!("state={step}")) {
                Some(report) => self.apply(Record::Status { report }),
                None => self.hook(step, A, json!({})),
            };
        }
        self
    }

    fn turn(&mut self, id: &str) -> &mut Self {
        self.hook("UserPromptSubmit", id, json!({})).hook("Stop", id, json!({}))
    }

    fn agent(&self) -> &Agent {
        self.pane.agent.as_ref().unwrap()
    }

    fn identity(&self) -> Option<(&str, Origin)> {
        self.agent().conversation.as_ref().map(|it| (it.id.as_str(), it.origin))
    }

    fn restore(&self, has_transcript: bool) -> Result<String, HoldKind> {
        let find = |_: &_, _: &_| if has_transcript { Stored::Unknown } else { Stored::Missing };
        let plan = plan(&self.pane, &Catalog::default(), &Wish::Restore, &Environment::new(), find);
        plan.map(|plan| plan.command.argv.join(" ")).map_err(|hold| hold.kind)
    }
}

fn adapter(kind: Kind) -> Adapter {
    Catalog::default().named(kind.name(), kind.name()).unwrap()
}

fn call(kind: Kind, event: &str, payload: &Value) -> HookCall {
    let (cue, payload) = (adapter(kind).cue(event, payload), adapter(kind).trim(payload));
    HookCall { agent: kind.to_string(), event: event.into(), cue, payload, ..HookCall::default() }
}

fn process() -> ProcessId {
    ProcessId { boot: "boot".into(), pid: 7, started: 1 }
}

/// Replays a recorded session with the sources that `keep` allows.
fn replay(kind: Kind, keep: &[&str]) -> Story {
    let (timeline, hooks) = match kind {
        Kind::Claude => (
            include_str!("recordings/claude-timeline.txt"),
            include_str!("recordings/claude-hooks.jsonl"),
        ),
        _ => (
            include_str!("recordings/codex-timeline.txt"),
            include_str!("recordings/codex-hooks.jsonl"),
        ),
    };
    let lines =
        hooks.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["payload"].take());
    let mut payloads = lines.filter(Value::is_object);
    let mut story = Story::new(kind);
    for line in timeline.lines() {
        let record = match line.split_whitespace().collect::<Vec<_>>()[1..] {
            ["hook", event] if keep.contains(&"hooks") => {
                Record::Hook(call(kind, event, &payloads.next().unwrap()))
            }
            ["osc", "BEL"] => Record::Bell,
            ["osc", command] if keep.contains(&"reports") => {
                match command.strip_prefix("7501;").and_then(Report::parse) {
                    Some(report) => Record::Status { report },
                    None => continue,
                }
            }
            _ => continue,
        };
        story.apply(record);
    }
    story
}

#[test]
fn a_recorded_session_makes_one_notification_for_each_thing_that_happened() {
    let expected = |error: &str| {
        let asked = [
            "Blocked: approve Bash: touch a.txt && echo made",
            "Blocked: approve Bash: touch b.txt",
        ];
        [
            "Done: hello there",
            asked[0],
            "Done: tool finished",
            asked[1],
            error,
            "Done: after compact",
        ]
        .map(String::from)
    };
    assert_eq!(
        replay(Kind::Claude, &["hooks", "reports"]).notices,
        expected("Failed: API Error: 400 mock failure")
    );
    assert_eq!(replay(Kind::Codex, &["hooks", "reports"]).notices, expected("Failed: "));
    let advice = "If other sessions work and this one keeps failing, start a new session (/clear).";
    assert_eq!(
        replay(Kind::Claude, &["hooks"]).notices,
        expected(&format!("Failed: API Error: 400 mock failure {advice}"))
    );
}

#[test]
fn reports_alone_still_notify_and_show_that_hooks_are_not_armed() {
    let story = replay(Kind::Codex, &["reports"]);
    assert_eq!(story.notices.iter().filter(|notice| notice.starts_with("Blocked")).count(), 2);
    assert!(story.notices.iter().any(|notice| notice.starts_with("Done")) && !story.agent().armed);
    assert_eq!(story.restore(true), Err(HoldKind::Unsure), "fresh would send the prompt again");
}

#[test]
fn one_turn_is_one_notification_in_every_order() {
    for steps in [
        "idle working UserPromptSubmit Stop done",
        "idle UserPromptSubmit working done Stop",
        "idle UserPromptSubmit Stop working done",
        "idle working UserPromptSubmit UserPromptSubmit Stop Stop done",
        "idle working UserPromptSubmit Stop done working done",
        "UserPromptSubmit Stop",
        "working done done",
    ] {
        let mut story = Story::new(Kind::Claude);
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
        let mut story = Story::new(Kind::Claude);
        assert_eq!(story.play(steps).notices.len(), 1, "{steps}");
        assert_eq!(story.pane.status.lifecycle(), Lifecycle::Blocked);
        assert_eq!(story.play("working").pane.attention(), Attention::None);
    }
}

#[test]
fn a_late_interrupt_hook_does_not_end_the_next_turn() {
    let mut story = Story::new(Kind::Claude);
    story.play("working UserPromptSubmit idle working Interrupt UserPromptSubmit");
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Working, 0));
}

#[test]
fn a_start_up_dialog_blocks_until_its_record_is_cleared() {
    let mut story = Story::new(Kind::Codex);
    assert_eq!(
        story.play("blocked:kind=permission:id=startup/trust").pane.attention(),
        Attention::PermissionRequired
    );
    assert_eq!(story.play("clear:id=other").pane.status.lifecycle(), Lifecycle::Blocked);
    assert_eq!(story.play("clear:id=startup").pane.status.lifecycle(), Lifecycle::Unknown);
}

#[test]
fn a_subagent_neither_finishes_the_turn_nor_moves_the_pane() {
    let mut story = Story::new(Kind::Codex);
    story.play("SessionStart UserPromptSubmit");
    for event in ["UserPromptSubmit", "Stop"] {
        story.hook(event, A, json!({ "agent_id": "child", "transcript_path": "/child.jsonl" }));
    }
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Working, 0));
    assert_eq!(story.agent().conversation.as_ref().unwrap().transcript, None);
}

#[test]
fn background_work_is_no_part_of_the_turn() {
    let mut story = Story::new(Kind::Claude);
    story.play("working UserPromptSubmit").hook("Stop", A, json!({ "background_tasks": [{}] }));
    story.play("working");
    assert_eq!((story.pane.status.lifecycle(), story.notices.len()), (Lifecycle::Done, 1));
}

#[test]
fn a_branch_moves_the_pane_and_a_background_fork_does_not() {
    let mut story = Story::new(Kind::Claude);
    story.start(A, "startup").turn(A).start(B, "fork").turn(B);
    assert_eq!((story.identity(), story.notices.len()), (Some((A, Origin::Hook)), 1));

    story.hook("SessionEnd", A, json!({ "reason": "resume" })).start(B, "fork");
    assert_eq!(story.identity(), Some((B, Origin::Hook)));
    assert_eq!(story.agent().earlier[0].id, A);
}

#[test]
fn our_resume_gives_identity_and_nothing_else() {
    let mut story = Story::new(Kind::Codex);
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
    let mut story = Story::new(Kind::Claude);
    story.launching(Some(A)).start(B, "resume").launched();
    assert_eq!(story.identity(), Some((B, Origin::Hook)));
}

#[test]
fn the_first_hook_replaces_our_resume_and_the_old_conversation_is_remembered() {
    let mut story = Story::new(Kind::Codex);
    story.launch(Some(A)).start(B, "startup");
    assert_eq!(
        (story.identity(), story.agent().earlier[0].id.as_str()),
        (Some((B, Origin::Hook)), A)
    );
}

#[test]
fn a_failed_spawn_leaves_the_conversation_as_it_was() {
    let mut story = Story::new(Kind::Codex);
    let before = story.turn(A).agent().conversation.clone();
    for attempt in [Some(B), None] {
        story.launching(attempt).apply(Record::Held { hold: Hold::failed("no") });
        assert_eq!(story.agent().conversation, before);
    }
}

#[test]
fn an_agent_in_the_wrong_conversation_is_ended_and_the_right_one_kept() {
    let mut by_process = Story::new(Kind::Codex);
    by_process.launch(Some(A)).apply(Record::Identified {
        agent: "codex".into(),
        conversation: B.into(),
        origin: Origin::Process,
    });
    let mut by_hook = Story::new(Kind::Claude);
    by_hook.launch(Some(A)).start(B, "startup");
    for mut story in [by_process, by_hook] {
        assert_eq!(story.effects.last(), Some(&Effect::EndAgent));
        assert_eq!(story.turn(B).identity(), Some((A, Origin::Launch)));
    }
}

#[test]
fn quitting_another_conversation_is_not_quitting_this_one() {
    let mut story = Story::new(Kind::Claude);
    story.turn(A).hook("SessionEnd", B, json!({ "reason": "prompt_input_exit" }));
    assert_eq!((story.agent().quit, story.identity()), (false, Some((A, Origin::Hook))));
}

#[test]
fn a_background_fork_stays_there_after_a_relaunch() {
    let mut story = Story::new(Kind::Claude);
    story.turn(A).start(B, "fork").launch(Some(A)).turn(B).start(A, "resume").turn(B);
    assert_eq!((story.identity(), story.notices.len()), (Some((A, Origin::Hook)), 1));
}

#[test]
fn an_agent_that_has_been_used_is_followed_and_not_ended() {
    let mut story = Story::new(Kind::Claude);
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
fn a_subagents_request_outlasts_its_parents_reports() {
    let mut story = Story::new(Kind::Claude);
    assert_eq!(
        story.play("working blocked:id=child working done").pane.status.lifecycle(),
        Lifecycle::Blocked
    );
    assert_eq!(story.play("working:id=child").pane.status.lifecycle(), Lifecycle::Done);
}

#[test]
fn a_request_that_a_reboot_cut_off_stays_unread() {
    let mut story = Story::new(Kind::Claude);
    assert_eq!(
        story.play("working blocked").apply(Record::Restoring).pane.attention(),
        Attention::Unread
    );
}

#[test]
fn an_agent_that_reports_before_its_launch_is_recorded_shows_after() {
    let mut story = Story::new(Kind::Codex);
    story.apply(Record::Restoring).launching(Some(A)).play("idle");
    assert_eq!(story.pane.lifecycle(), Lifecycle::Unknown);
    assert_eq!(story.launched().pane.lifecycle(), Lifecycle::Idle);
}

#[test]
fn an_invalid_id_is_no_identity() {
    assert_eq!(Story::new(Kind::Claude).start("--dangerous", "startup").identity(), None);
}

#[test]
fn what_a_restore_runs_depends_on_the_turns_and_the_transcript() {
    let mut story = Story::new(Kind::Claude);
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
    assert_eq!(verdict(Kind::Codex, "", Exit::SUCCESS, false), "Quit");
    assert_eq!(verdict(Kind::Codex, "", Exit::SUCCESS, true), "shutdown");
    assert_eq!(verdict(Kind::Codex, "", Exit::Signal(15), false), "Crash?");
    assert_eq!(verdict(Kind::Claude, "SessionStart SessionEnd", Exit::SUCCESS, false), "Crash?");
    assert_eq!(verdict(Kind::Claude, "", Exit::SUCCESS, false), "Quit?");
    assert_eq!(verdict(Kind::Claude, "SessionStart", Exit::Code(1), true), "shutdown");
}
