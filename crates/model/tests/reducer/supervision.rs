use std::time::{Duration, Instant};

use rekindle_model::supervision::{Event, Step, Supervisor};

use super::*;

/// A supervisor, with an owner that writes its records.
struct Watch {
    story: Story,
    supervisor: Supervisor,
    now: Instant,
    keepers: i32,
}

impl Watch {
    fn of(story: Story, is_keeper_alive: bool) -> Self {
        let now = Instant::now();
        let supervisor = Supervisor::taking_over(&story.pane, is_keeper_alive, now);
        Self { story, supervisor, now, keepers: 100 }
    }

    fn adopted() -> Self {
        Self::of(running(), true)
    }

    /// The next step that is no record, and how many seconds it takes to come.
    fn next(&mut self) -> (Step, f32) {
        let start = self.now;
        loop {
            match self.supervisor.step(&self.story.pane, self.now) {
                Step::Record(record) => _ = self.story.apply(*record),
                Step::Wait(Some(until)) => self.now = until,
                step => return (step, (self.now - start).as_secs_f32()),
            }
        }
    }

    fn tell(&mut self, event: Event) -> &mut Self {
        self.supervisor.tell(event, self.now);
        self
    }

    fn keeper_ends(&mut self) -> &mut Self {
        let keeper = self.supervisor.watched().unwrap().clone();
        self.tell(Event::KeeperEnded(keeper))
    }

    fn start_keeper(&mut self) {
        self.keepers += 1;
        let keeper = ProcessId { pid: self.keepers, ..process() };
        self.story.apply(Record::KeeperStarted { keeper }).launch(Some(A));
        assert_eq!(self.next(), AT_REST);
    }
}

const AT_REST: (Step, f32) = (Step::Wait(None), 0.0);

fn running() -> Story {
    let mut story = Story::new("claude");
    story.apply(Record::ChildStarted { child: process(), launcher: true });
    story
}

#[test]
fn a_new_server_adopts_what_runs_and_restores_what_was_cut_off() {
    let exited = |exit| vec![Record::Replaced, Record::ChildExited { exit }];
    for (records, is_alive, expected) in [
        (vec![], true, Step::Wait(None)),
        (vec![], false, Step::Restore),
        (vec![Record::Shutdown], false, Step::Restore),
        (vec![Record::Shutdown, Record::KeeperGone], false, Step::Restore),
        (vec![Record::Held { hold: Hold::failed("no") }], false, Step::Restore),
        (exited(Exit::Signal(9)), false, Step::Restore),
        (exited(Exit::Code(1)), false, Step::Wait(None)),
    ] {
        let mut story = running();
        records.iter().for_each(|record| _ = story.apply(record.clone()));
        let mut watch = Watch::of(story, is_alive);
        assert_eq!(watch.next(), (expected, 0.0), "{records:?}");
        assert_eq!(watch.story.pane.processes.keeper.is_some(), is_alive);
    }
}

#[test]
fn a_keeper_that_is_still_shutting_down_is_waited_for() {
    let mut story = running();
    story.apply(Record::Shutdown);
    let mut watch = Watch::of(story, true);
    assert_eq!((watch.next(), &watch.story.pane.phase), (AT_REST, &Phase::Restoring));
    assert_eq!(watch.keeper_ends().next(), (Step::Restore, 0.0));
}

#[test]
fn a_keeper_that_dies_is_replaced_after_a_pause_until_five_have_died_quickly() {
    let mut watch = Watch::adopted();
    for lasts in [0, 0, 0, 0, 60, 0, 0, 0, 0] {
        watch.now += Duration::from_secs(lasts);
        assert_eq!(watch.keeper_ends().next(), (Step::Restore, 1.0));
        watch.start_keeper();
    }
    assert_eq!(watch.keeper_ends().next(), AT_REST);
    assert!(watch.story.pane.failed_launch().unwrap().contains("keeps dying"));
}

#[test]
fn nothing_is_started_after_a_shutdown_or_once_the_server_stops() {
    let mut watch = Watch::adopted();
    watch.story.apply(Record::Shutdown).apply(Record::ChildExited { exit: Exit::SUCCESS });
    assert_eq!(watch.keeper_ends().next(), AT_REST);
    assert_eq!(watch.tell(Event::BringBack).next(), (Step::Restore, 0.0));
    assert_eq!(watch.tell(Event::Failed).next(), (Step::Restore, 2.0));
    assert_eq!(watch.tell(Event::Halt).tell(Event::BringBack).next(), AT_REST);
}

#[test]
fn what_is_missing_is_looked_for_ever_less_often_and_lifted_at_most_three_times() {
    let mut watch = Watch::adopted();
    watch.story.apply(Record::Held { hold: Hold::failed("gone").for_lack_of(Lack::Program) });
    assert_eq!(watch.next(), (Step::Locate(Lack::Program), 0.0));
    let looks = Vec::from_iter((0..40).map(|_| watch.next()));
    assert!(looks.iter().all(|(step, _)| *step == Step::Lift));
    assert_eq!([0, 3, 4, 5, 39].map(|look| looks[look].1), [1.0, 1.0, 1.0, 1.25, 300.0]);
    assert_eq!(watch.tell(Event::Lifted).tell(Event::Lifted).next().0, Step::Lift);
    assert_eq!(watch.tell(Event::Lifted).next(), AT_REST);
}

#[test]
fn an_agent_is_not_idle_until_it_has_had_time_to_take_up_its_launch_prompt() {
    let mut watch = Watch::adopted();
    let prompted = Launching { prompted: true, ..launching("claude") };
    watch.story.apply(Record::Launching(prompted)).launched().play("idle");
    assert_eq!(watch.story.pane.lifecycle(), Lifecycle::Unknown);
    assert_eq!(watch.next(), (Step::Wait(None), 3.0));
    assert_eq!(watch.story.pane.lifecycle(), Lifecycle::Idle);
}
