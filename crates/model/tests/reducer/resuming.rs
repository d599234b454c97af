//! A resume that the user asks for.

use rekindle_model::resuming::{Way, way, wish};

use crate::*;

impl Story {
    fn resumed(&self, is_alive: bool) -> (Wish, Way) {
        let wish = wish(&self.pane, None);
        (wish.clone(), way(&self.pane, &wish, |_| is_alive))
    }
}

#[test]
fn an_agent_is_not_started_while_it_runs_or_is_on_its_way() {
    let mut story = Story::new("claude");
    assert_eq!(story.resumed(true).1, Way::AlreadyRunning);
    story.apply(Record::Restoring);
    assert_eq!(story.resumed(false).1, Way::AlreadyRunning, "its new keeper is starting it");
    story.apply(Record::KeeperGone);
    assert_eq!(story.resumed(true).1, Way::AlreadyRunning, "it has outlived its keeper");
    assert_eq!(story.resumed(false), (Wish::Resume(None), Way::UnderNewKeeper));
}

#[test]
fn a_shell_that_runs_resumes_its_guest_or_its_job_itself() {
    let mut story = Story::shell();
    assert_eq!(story.resumed(true).1, Way::AlreadyRunning);
    let job = Some(story.pane.launch.clone());
    story.apply(Record::Job { launch: job }).apply(Record::KeeperStarted { keeper: process() });
    assert_eq!(story.apply(Record::Replaced).resumed(true), (Wish::Job, Way::InShell));

    assert_eq!(story.typed("claude", 1).turn(A).resumed(true).1, Way::AlreadyRunning);
    assert_eq!(story.ends(1, Exit::Signal(9)).resumed(true), (Wish::Resume(None), Way::InShell));
}

#[test]
fn a_shell_that_has_ended_returns_without_the_guest_that_was_quit_in_it() {
    let mut story = Story::shell();
    story.typed("codex", 1).turn(A).ends(1, Exit::SUCCESS);
    story.apply(Record::ChildExited { exit: Exit::SUCCESS });
    assert_eq!(story.resumed(false), (Wish::Restore, Way::UnderNewKeeper));
    assert_eq!(wish(&story.pane, Some(A.into())), Wish::Resume(Some(A.into())));
}
