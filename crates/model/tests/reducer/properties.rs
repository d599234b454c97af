//! What holds for any journal, in whatever order faults have left it.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const HOOKS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SessionEnd",
];

fn hook(extra: Value) -> impl Strategy<Value = Record> {
    let source = select(&["startup", "resume", "clear", "compact", "fork"][..]);
    (select(HOOKS), select(&[A, B][..]), source).prop_map(move |(event, id, source)| {
        let mut payload = extra.clone();
        (payload["session_id"], payload["source"]) = (id.into(), source.into());
        Record::Hook(call("claude", event, &payload))
    })
}

/// What the terminal says, and how processes end.
fn happening() -> impl Strategy<Value = Record> {
    let states = ["working", "done", "blocked", "error", "idle", "clear"];
    let reports =
        states.map(|it| Record::Status { report: Report::parse(&format!("state={it}")).unwrap() });
    let others = [
        Record::Bell,
        Record::Seen,
        Record::StillWorking,
        Record::StillAfterEscape,
        Record::Shutdown,
        Record::KeeperGone,
        Record::Restoring,
        Record::KeeperStarted { keeper: process() },
        Record::ChildExited { exit: Exit::Signal(9) },
        Record::AgentExited { exit: Exit::Code(1), quit: false },
    ];
    select([&reports[..], &others].concat())
}

fn journal() -> impl Strategy<Value = Vec<Record>> {
    let launch = |id: Option<&str>| {
        let launching = Launching { conversation: id.map(Into::into), ..launching("claude") };
        vec![
            Record::Launching(launching),
            Record::Launched { process: process(), resume: Vec::new() },
        ]
    };
    let step = prop_oneof![
        5 => hook(json!({})).prop_map(|it| vec![it]),
        4 => happening().prop_map(|it| vec![it]),
        1 => select(&[None, Some(A)][..]).prop_map(launch),
    ];
    prop::collection::vec(step, 0..40).prop_map(|steps| steps.concat())
}

fn after(records: Vec<Record>) -> Story {
    let mut story = Story::new("claude");
    records.into_iter().for_each(|record| _ = story.apply(record));
    story
}

fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

proptest! {
    #[test]
    fn a_server_that_restarts_at_every_record_comes_to_the_same(records in journal()) {
        let mut restarted = Story::new("claude");
        for record in &records {
            restarted.pane = stored(&restarted.apply(stored(record)).pane);
        }
        let steady = after(records);
        prop_assert_eq!((restarted.pane, restarted.notices), (steady.pane, steady.notices));
    }

    #[test]
    fn the_inbox_has_no_dead_request_and_one_item_of_each_subject(records in journal()) {
        let story = after(records);
        let is_open = |id| story.pane.status.decisions().iter().any(|it| it.id == id);
        prop_assert!(story.inbox.iter().filter_map(|it| it.decision).all(is_open));
        for subject in [Subject::Turn, Subject::Interruption] {
            prop_assert!(story.inbox.iter().filter(|it| it.subject() == Some(subject)).count() <= 1);
        }
        prop_assert!(story.inbox.is_empty() || story.pane.attention() > Attention::None);
    }

    #[test]
    fn no_turn_is_done_twice(records in journal()) {
        let (mut story, mut turns) = (Story::new("claude"), Vec::new());
        for record in records {
            let done = story.apply(record).notices.drain(..).filter(|it| it.starts_with("Done")).count();
            turns.extend(std::iter::repeat_n(story.pane.status.last_ended().map(|it| it.0), done));
        }
        prop_assert!(turns.is_sorted_by(|earlier, later| earlier < later), "{turns:?}");
    }

    #[test]
    fn a_subagent_neither_moves_the_pane_nor_ends_its_turn(
        records in journal(),
        child in prop::collection::vec(hook(json!({ "agent_id": "child" })), 1..9),
    ) {
        let mut story = after(records);
        let standing = |it: &Story| (it.identity().map(|it| it.0.to_owned()), it.pane.status.last_ended());
        let before = standing(&story);
        child.into_iter().for_each(|record| _ = story.apply(record));
        prop_assert_eq!(standing(&story), before);
    }

    #[test]
    fn no_fault_undoes_a_quit(records in journal(), faults in prop::collection::vec(happening(), 0..20)) {
        let mut story = after(records);
        story.apply(Record::AgentExited { exit: Exit::SUCCESS, quit: true });
        faults.into_iter().for_each(|record| _ = story.apply(record));
        prop_assert_eq!(story.restore(true), Err(HoldKind::Quit));
    }

    #[test]
    fn no_fault_loses_a_conversation(faults in prop::collection::vec(happening(), 0..20)) {
        let mut story = Story::new("claude");
        story.start(A, "startup").turn(A);
        faults.into_iter().for_each(|record| _ = story.apply(record));
        prop_assert_eq!(story.restore(true), Ok(format!("/opt/a/claude --resume {A}")));
    }
}
