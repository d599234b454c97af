//! Agents that run in a pane's shell.

use crate::*;

impl Story {
    pub(crate) fn shell() -> Self {
        let launch = Launch { program: Program::Shell, ..Self::new("claude").pane.launch };
        let pane = Pane::new(PaneId::new(1), WorkspaceId::new(1), launch, None, Size::default());
        let mut story = Self { pane, ..Self::new("claude") };
        story.apply(Record::KeeperStarted { keeper: process() }).apply(Record::Replaced);
        story
    }

    /// As process `pid`.
    pub(crate) fn typed(&mut self, kind: &'static str, pid: i32) -> &mut Self {
        self.kind = kind;
        let guest =
            Guest { launch: Self::new(kind).pane.launch, doubt: None, was_discovered: false };
        self.start_guest(Some(guest), pid)
    }

    fn start_guest(&mut self, guest: Option<Guest>, pid: i32) -> &mut Self {
        let launching =
            Launching { guest, launcher: Some(numbered(100 + pid)), ..launching(self.kind) };
        self.apply(Record::Launching(launching));
        self.apply(Record::Launched { process: numbered(pid), resume: Vec::new() })
    }

    fn exits(&mut self, pid: i32, exit: Exit) -> &mut Self {
        self.apply(Record::GuestExited { process: Some(numbered(pid)), exit, was_signalled: false })
    }

    pub(crate) fn ends(&mut self, pid: i32, exit: Exit) -> &mut Self {
        self.exits(pid, exit).apply(Record::GraceOver { process: numbered(pid) })
    }
}

pub(crate) fn numbered(pid: i32) -> ProcessId {
    ProcessId { pid, ..process() }
}

const KILLED: Exit = Exit::Signal(9);

#[test]
fn exit_zero_with_no_other_sign_is_a_quit_only_if_no_shutdown_follows() {
    let [mut quit, mut shut_down] = [Story::shell(), Story::shell()];
    for story in [&mut quit, &mut shut_down] {
        story.typed("cursor", 1).hook("beforeSubmitPrompt", A, json!({})).hook(
            "stop",
            A,
            json!({}),
        );
    }
    quit.ends(1, Exit::SUCCESS);
    shut_down.exits(1, Exit::SUCCESS).apply(Record::Shutdown);
    shut_down.apply(Record::GraceOver { process: numbered(1) });
    assert_eq!((quit.agent().was_quit(), shut_down.agent().conversation_id()), (true, Some(A)));
    assert_eq!((quit.notices.len(), shut_down.notices.len()), (1, 1));
}

#[test]
fn a_fresh_start_that_fails_erases_nothing() {
    let mut story = Story::shell();
    story.typed("claude", 1).turn(A).ends(1, KILLED).start_guest(None, 2).ends(2, Exit::Code(1));
    assert_eq!((story.agent().earlier[0].id.as_str(), story.notices.len()), (A, 3));
}

#[test]
fn a_mistyped_command_leaves_a_crashed_or_a_suspended_agent_as_it_was() {
    for has_crashed in [true, false] {
        let mut story = Story::shell();
        story.typed("claude", 1).turn(A);
        if has_crashed {
            story.ends(1, KILLED);
        }
        let before = (story.agent().clone(), story.pane.lifecycle() == Lifecycle::Failed);
        story.typed("codex", 2).ends(2, Exit::Code(2));
        story.apply(Record::GuestExited {
            process: None,
            exit: Exit::Code(126),
            was_signalled: false,
        });
        assert_eq!((story.agent().clone(), story.pane.lifecycle() == Lifecycle::Failed), before);
    }
}

#[test]
fn another_agent_does_not_make_the_pane_forget_the_first() {
    let mut story = Story::shell();
    story.typed("claude", 1).turn(A).ends(1, KILLED);
    story.typed("codex", 2).turn(B).ends(2, Exit::SUCCESS).typed("claude", 3);
    assert_eq!(story.agent().earlier[0].id, A);
}

#[test]
fn nothing_that_comes_late_revives_a_guest_that_was_quit() {
    let mut story = Story::shell();
    story.typed("codex", 1).turn(A).ends(1, Exit::SUCCESS).play("Stop");
    story.apply(Record::Identified {
        agent: "codex".into(),
        conversation: A.into(),
        origin: Origin::Process,
    });
    assert_eq!((story.agent().was_quit(), story.identity()), (true, None));
}
