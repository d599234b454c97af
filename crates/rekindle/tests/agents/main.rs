//! The same checks for every built-in agent that has a `mock.toml`, run on its real program.
//!
//! A test is called `AGENT::CHECK`. CI runs two short checks of each agent, and the others are
//! ignored. `scripts/agents` runs them all with `UPDATE_EXPECT=1`, which notes each outcome in the
//! agent's `results.toml` and adds the test `AGENT::record`. An agent with the limit `run` cannot
//! take a turn here, so only its flags are checked.
#![allow(clippy::unwrap_used)]

mod checks;
mod help;
mod record;
mod requests;
mod results;
mod run;
mod usage;

use std::panic::{self, AssertUnwindSafe};

use libtest_mimic::{Arguments, Trial};
use rekindle_agents::Catalog;
use rekindle_testkit::{RealAgent, in_private_network_as, release};

type Check = fn(&RealAgent);

const CHECKS: [(&str, Check); 24] = [
    ("flags", help::flags),
    ("prompt", checks::prompt),
    ("shell", checks::shell),
    ("task", checks::task),
    ("error", checks::error),
    ("throttle", checks::throttle),
    ("interrupt", checks::interrupt),
    ("request", checks::request),
    ("answer", checks::answer),
    ("question", checks::question),
    ("whole", requests::whole),
    ("denial", requests::reason_and_always),
    ("answers", requests::answers),
    ("chat", checks::chat),
    ("crash", checks::crash),
    ("quit", checks::quit),
    ("reboot", checks::reboot),
    ("worktree", checks::worktree),
    ("switch", checks::switch),
    ("fork", checks::fork),
    ("undo", checks::undo),
    ("sleep", checks::sleep),
    ("usage", usage::sums),
    ("awake", checks::awake),
];

fn main() {
    let renews = std::env::var_os("UPDATE_EXPECT").is_some();
    let mut trials = Vec::new();
    for agent in RealAgent::all() {
        // Only some agents have an older release that is run.
        if release() == "older" && agent.version().is_none() {
            continue;
        }
        let in_ci = ["flags", if agent.can("reboot") { "reboot" } else { "prompt" }];
        let applies = |name: &str| match name {
            "flags" => true,
            // An older release may not have the flag yet.
            "worktree" => agent.usage.worktree.is_some() && release() != "older",
            "whole" | "denial" => agent.can(name) && agent.can("answer") && agent.can("run"),
            "answers" => agent.can("question") && agent.can("run"),
            "sleep" => agent.can(name) && agent.can("reboot") && agent.can("run"),
            "awake" => agent.usage.backgrounds.is_some() || agent.usage.schedules.is_some(),
            "undo" => Catalog::default().of_binary(&agent.program).unwrap().takes_notes(),
            "usage" => {
                let format = Catalog::default().of_binary(&agent.program).unwrap().format();
                agent.can("run") && rekindle_chat::usage::is_recorded_in(format)
            }
            _ => agent.can(name) && agent.can("run"),
        };
        for (name, check) in CHECKS.into_iter().filter(|(name, _)| applies(name)) {
            let trial = trial(&agent, name, move |agent| {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| check(agent)));
                if renews {
                    results::note(agent, name, outcome.is_ok());
                }
                outcome.unwrap_or_else(|failure| panic::resume_unwind(failure));
            });
            trials.push(trial.with_ignored_flag(!in_ci.contains(&name)));
        }
        if renews && release() != "older" && agent.can("run") {
            trials.push(trial(&agent, "record", record::renew).with_ignored_flag(true));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trial(agent: &RealAgent, check: &str, body: impl FnOnce(&RealAgent) + Send + 'static) -> Trial {
    let (agent, name) = (agent.name.clone(), format!("{}::{check}", agent.name));
    Trial::test(name.clone(), move || {
        in_private_network_as(&name, || body(&RealAgent::named(&agent)));
        Ok(())
    })
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
