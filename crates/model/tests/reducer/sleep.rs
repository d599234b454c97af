//! What keeps an agent awake, and what its sleep leaves of its pane.

use rekindle_model::relaunch::{Event, LaunchLoop, Step};
use rekindle_model::sleep::{Bedtimes, WhyAwake, is_exact};

use crate::guests::numbered;
use crate::*;

const LAUNCHER: i32 = 101;

impl Story {
    pub(crate) fn after_a_turn() -> Self {
        let mut story = Self::new("claude");
        story.start(A, "startup").play("idle").launched_by(LAUNCHER);
        story.play("working UserPromptSubmit Stop done");
        story
    }

    fn launched_by(&mut self, pid: i32) -> &mut Self {
        let (launcher, conversation) = (Some(numbered(pid)), Some(A.to_owned()));
        self.apply(Record::Launching(Launching { launcher, conversation, ..launching(self.kind) }));
        self.launched().start(A, "resume").play("idle")
    }

    fn falls_asleep(&mut self) -> &mut Self {
        self.apply(Record::FellAsleep { processes: vec![process()] })
    }

    pub(crate) fn sleeps(&mut self) -> &mut Self {
        self.falls_asleep().apply(Record::AwaitsWake { launcher: numbered(LAUNCHER) })
    }

    pub(crate) fn comes_back(&mut self) -> &mut Self {
        self.launched_by(LAUNCHER)
    }

    fn why_awake(&self) -> Option<String> {
        WhyAwake::of_pane(&self.pane).map(|why| why.to_string())
    }
}

#[test]
fn whatever_sleep_would_lose_keeps_an_agent_awake() {
    let stop = |payload| {
        let mut story = Story::after_a_turn();
        story.play("working UserPromptSubmit").hook("Stop", A, payload).play("done").why_awake()
    };
    let after = |steps| Story::after_a_turn().play(steps).why_awake().unwrap();
    assert_eq!(stop(json!({ "background_tasks": [], "session_crons": [] })), None);
    assert_eq!(after("working UserPromptSubmit"), "it has a turn under way");
    assert_eq!(after("working UserPromptSubmit PermissionRequest"), "it waits for an answer");
    let server = json!({ "background_tasks": [{ "command": "serve" }] });
    assert_eq!(stop(server).unwrap(), "it runs `serve` in the background");
    let cron = json!({ "session_crons": [{ "schedule": "7 3 * * *", "prompt": "private" }] });
    assert_eq!(stop(cron).unwrap(), "it has scheduled work: 7 3 * * *");
    assert_eq!(Story::shell().why_awake().unwrap(), "no agent runs in it");
    let silent = Story::shell().typed("codex", 1).why_awake();
    assert_eq!(silent.unwrap(), "nothing has shown yet that it is idle");
}

#[test]
fn work_that_an_interrupted_turn_has_scheduled_counts_until_a_hook_says_otherwise() {
    let mut story = Story::after_a_turn();
    story.play("working UserPromptSubmit");
    story.hook("PostToolUse", A, json!({ "tool_name": "CronCreate" })).play("Interrupt idle");
    assert_eq!(story.why_awake().unwrap(), "it has scheduled work: CronCreate");
    story.play("working UserPromptSubmit").hook("Stop", A, json!({ "session_crons": [] }));
    assert_eq!(story.play("done").why_awake(), None);
}

#[test]
fn only_a_resume_that_repeats_nothing_is_exact() {
    let is_exact_with = |story: &Story, stored: Stored| {
        let (agents, find) =
            (Catalog::default(), |_: &_, _: &_| (stored.clone(), Choices::default()));
        let planned = plan(&story.pane, &agents, &Wish::Restore, &Environment::new(), find);
        planned.is_ok_and(|plan| is_exact(&plan, &story.pane))
    };
    assert!(is_exact_with(&Story::after_a_turn(), Stored::Unknown));
    assert!(!is_exact_with(&Story::after_a_turn(), Stored::Missing));
    assert!(!is_exact_with(&Story::after_a_turn(), Stored::OnlyPrompt("again".into())));
    assert!(!is_exact_with(&Story::new("claude"), Stored::Missing), "it has a first prompt");
}

#[test]
fn nothing_that_the_agent_says_as_it_ends_changes_its_pane() {
    let mut story = Story::after_a_turn();
    story.falls_asleep().play("Interrupt error clear");
    story.hook("SessionEnd", A, json!({ "reason": "prompt_input_exit" }));
    story.apply(Record::AwaitsWake { launcher: numbered(LAUNCHER) });
    let pane = &story.pane;
    assert!(pane.is_asleep() && !pane.is_agent_running() && pane.agent_process().is_none());
    assert_eq!((pane.lifecycle(), pane.attention()), (Lifecycle::Done, Attention::Unread));
    assert_eq!((pane.conversation_id(), story.notices.len()), (Some(A), 1));
}

#[test]
fn a_reboot_leaves_it_asleep_unless_it_was_woken() {
    let mut story = Story::after_a_turn();
    story.sleeps().apply(Record::KeeperGone).apply(Record::KeeperStarted { keeper: process() });
    assert_eq!(story.pane.waiting_launcher(), None);
    let first_step = |wish| LaunchLoop::new(&story.pane, wish).step().clone();
    assert_eq!([Wish::Restore, Wish::Ask].map(first_step), [Step::Sleep, Step::Sleep]);
    assert_eq!(first_step(Wish::Fresh), Step::Launch(Wish::Fresh));

    let mut machine = LaunchLoop::new(&story.pane, Wish::Ask);
    machine.advance(Event::Woken);
    assert_eq!(*machine.step(), Step::Launch(Wish::Restore));
    story.apply(Record::AwaitsWake { launcher: numbered(5) });
    assert_eq!((story.pane.is_asleep(), story.pane.lifecycle()), (true, Lifecycle::Done));
    story.apply(Record::Woken);
    assert_eq!(story.pane.standing_effects(), [Effect::Wake]);
    assert_eq!(story.comes_back().pane.sleep, None);
}

#[test]
fn a_guest_outlasts_the_end_of_its_own_process_and_not_that_of_its_launcher() {
    let mut story = Story::shell();
    story.typed("claude", 1).start(A, "startup").turn(A);
    story.apply(Record::FellAsleep { processes: vec![numbered(1)] }).ends(1, Exit::Signal(1));
    assert!(story.pane.is_asleep());
    story.apply(Record::GraceOver { process: numbered(LAUNCHER) });
    assert!(!story.pane.is_asleep());
    assert_eq!(story.pane.message().unwrap(), "claude was ended in its sleep");
    assert_eq!(story.pane.conversation_id(), Some(A));
}

#[test]
fn an_agent_is_due_when_it_has_been_idle_for_the_whole_time_and_is_tried_again() {
    let (mut story, mut bedtimes) = (Story::after_a_turn(), Bedtimes::default());
    let (id, hour) = (story.pane.id, 3600);
    story.pane.news.since = 1000;
    let due = |bedtimes: &mut Bedtimes, story: &Story| {
        bedtimes.next([&story.pane].into_iter(), hour).map(|(time, _)| time)
    };
    assert_eq!(due(&mut bedtimes, &story), Some(4601));
    bedtimes.put_off(id, Some(&WhyAwake::InUse { for_ms: 1_200_500 }), hour, 4601);
    assert_eq!(due(&mut bedtimes, &story), Some(5802));
    bedtimes.put_off(id, Some(&WhyAwake::Draft), hour, 5802);
    assert_eq!(due(&mut bedtimes, &story), Some(6102));
    assert_eq!(due(&mut bedtimes, story.play("working UserPromptSubmit")), None);
    assert_eq!(due(&mut bedtimes, story.play("Stop done").sleeps()), None);
}
