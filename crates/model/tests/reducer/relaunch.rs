//! The launch loop, where running it would take too long.

use std::time::Duration;

use rekindle_model::relaunch::{Event, Key, LaunchLoop, Run, Step};

use super::*;

fn machine() -> LaunchLoop {
    LaunchLoop::new(&Story::new("claude").pane, Wish::Restore)
}

fn crash(seconds: u64, progress: Progress) -> Event {
    let ending = Ending::Likely(Hold::new(HoldKind::Crash, "it crashed"));
    let lasted = Duration::from_secs(seconds);
    Event::Ended(Run { exit: Exit::Code(1), ending, lasted, progress })
}

fn refusal(kind: HoldKind) -> Event {
    Event::NotStarted(Ending::Certain(Hold::new(kind, "it is gone")))
}

/// What follows each event: a pause's milliseconds, which then pass, or why it waits.
fn outcomes(machine: &mut LaunchLoop, events: &[Event]) -> Vec<String> {
    let mut outcome = |event: &Event| {
        machine.advance(event.clone());
        match machine.step().clone() {
            Step::Pause { delay, .. } => {
                machine.advance(Event::TimeUp);
                delay.as_millis().to_string()
            }
            Step::Offer { hold, .. } => hold.reason,
            step => format!("{step:?}"),
        }
    };
    events.iter().map(&mut outcome).collect()
}

#[test]
fn a_long_run_or_a_key_starts_the_count_again() {
    let (quick, long) = (crash(29, Progress::Working), crash(30, Progress::Started));
    let enter = Event::Pressed(Key::Enter);
    let events = [&quick, &quick, &long, &quick, &quick, &quick, &enter, &quick].map(Event::clone);
    let given_up = "after 3 quick failures, it crashed";
    assert_eq!(
        outcomes(&mut machine(), &events),
        ["650", "2000", "650", "2000", "5000", given_up, "Launch(Resume(None))", "650"]
    );
}

#[test]
fn a_missing_program_is_waited_for_but_a_doubt_is_not() {
    let (long, missing) = (crash(99, Progress::Finished), refusal(HoldKind::Failed));
    let stopped = "not restarted, because it is gone; it crashed";
    assert_eq!(
        outcomes(&mut machine(), &[long.clone(), missing.clone(), missing.clone(), missing]),
        ["650", "2000", "5000", stopped]
    );
    assert_eq!(outcomes(&mut machine(), &[long, refusal(HoldKind::Unsure)]), ["650", stopped]);
}

#[test]
fn an_agent_that_was_refused_trust_is_not_made_to_ask_again() {
    assert_eq!(outcomes(&mut machine(), &[crash(1, Progress::Asked)]), ["it crashed"]);
}

#[test]
fn a_pause_ends_with_a_shutdown_or_a_key() {
    for (event, outcome) in [
        (Event::ToldToEnd, "ShutDown"),
        (Event::Pressed(Key::Enter), "Launch(Restore)"),
        (Event::Pressed(Key::Stop), "it crashed"),
    ] {
        let mut machine = machine();
        machine.advance(crash(1, Progress::Started));
        assert_eq!(outcomes(&mut machine, &[event]), [outcome]);
    }
}
