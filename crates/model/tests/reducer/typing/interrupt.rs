use rekindle_model::typing::interrupt::{Interrupter, Step};

use super::*;

/// An agent that needs this many presses opens a request at the first.
const ASKS: usize = 4;

/// What is pressed and when. The agent stops after `needed` presses, and draws while it `spins`.
fn interrupt(
    story: &mut Story,
    keys: usize,
    input: InputBox,
    needed: usize,
    spins: bool,
) -> String {
    let start = Instant::now();
    let (mut interrupter, mut now, mut told) = (Interrupter::new(keys, start), start, Vec::new());
    loop {
        let look = look(input.clone(), if spins { now } else { start });
        match interrupter.step(&story.pane, &look, now) {
            Step::Wait(until) => now = until,
            Step::Type(input) => {
                told.push(format!("{input:?} at {}", (now - start).as_secs_f32()));
                story.play(match input {
                    Input::LeaveMode => "working UserPromptSubmit",
                    _ if told.len() == needed => "idle",
                    _ if needed == ASKS => "blocked",
                    _ => "",
                });
            }
            Step::Finish(outcome) => return format!("{}: {outcome:?}", told.join(", ")),
        }
    }
}

#[test]
fn the_keys_are_pressed_until_the_turn_ends_and_never_after() {
    let (first, second) = ("Interrupt(0) at 0", "Interrupt(0) at 1.5");
    for (keys, needed, spins, expected) in [
        (1, 1, true, format!("{first}: Ok(())")),
        (1, 2, true, format!("{first}, {second}: Ok(())")),
        (2, 3, true, format!("{first}, Interrupt(1) at 0.15, Interrupt(0) at 1.65: Ok(())")),
        (
            1,
            ASKS,
            false,
            format!("{first}, {second}, InterruptHarder at 3, InterruptHarder at 4.5: Ok(())"),
        ),
        (1, 2, false, format!("{first}: Ok(())")),
        (
            1,
            9,
            true,
            format!(
                "{first}, {second}, InterruptHarder at 3, InterruptHarder at 4.5: Err(NotStopped)"
            ),
        ),
    ] {
        let mut story = at_rest();
        story.play("working UserPromptSubmit");
        assert_eq!(interrupt(&mut story, keys, InputBox::Empty, needed, spins), expected);
    }
}

#[test]
fn a_turn_that_no_hook_has_confirmed_gets_a_moment_to_get_under_way() {
    assert_eq!(
        interrupt(at_rest().play("working"), 1, InputBox::Empty, 1, true),
        "Interrupt(0) at 2: Ok(())"
    );
}

#[test]
fn outside_a_turn_only_a_mode_that_may_hide_one_is_left() {
    assert_eq!(interrupt(&mut at_rest(), 1, mode(false), 1, true), ": Err(NotWorking)");
    assert_eq!(
        interrupt(&mut at_rest(), 1, mode(true), 2, true),
        "LeaveMode at 0, Interrupt(0) at 0: Ok(())"
    );
}
