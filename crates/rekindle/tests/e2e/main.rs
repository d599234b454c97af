//! The real binary, end to end. Each test has an instance of its own.
#![allow(clippy::unwrap_used)]

mod archive;
mod attach;
mod attachments;
mod automation;
mod bad_input;
mod caller;
mod chats;
mod continuing;
mod deadlines;
mod decisions;
mod delivery;
mod demo;
mod devices;
mod doctor;
mod endings;
mod environment;
mod faults;
mod first_prompts;
mod hosts;
mod identity;
mod inbox;
mod interruptions;
mod launch_loop;
mod limits;
mod manifests;
mod moved;
mod notes;
mod once;
mod panes;
mod placement;
mod privacy;
mod prompts;
mod real_agents;
mod restarts;
mod restore;
mod review;
mod search;
mod secrets;
mod server;
mod service;
mod shell_jobs;
mod shells;
mod shims;
mod sleep;
mod ssh;
mod starting;
mod status;
mod storage;
mod tasks;
mod tui;
mod upgrade;
mod usage;

use rekindle_testkit::Instance;

/// Starts an agent in a pane called `name`, has it take a turn, and returns its conversation.
#[track_caller]
fn chat(instance: &Instance, name: &str, command: &str) -> String {
    instance.run(&format!("new --name {name} -- {command}"));
    instance.run(&format!("prompt {name} hello --wait"));
    conversation(instance, name)
}

/// Like [`chat`], for a command that is typed in the pane's shell.
#[track_caller]
fn type_agent(instance: &Instance, pane: &str, command: &str) -> String {
    instance.enter(pane, command);
    instance.await_field(pane, "/lifecycle", "idle");
    instance.run(&format!("prompt {pane} hello --wait"));
    conversation(instance, pane)
}

#[track_caller]
fn conversation(instance: &Instance, pane: &str) -> String {
    instance.show(pane)["agent"]["conversation"].as_str().unwrap().to_owned()
}

/// Waits until the pane waits for its user, and returns why.
#[track_caller]
fn held(instance: &Instance, pane: &str) -> String {
    instance.await_field(pane, "/process", "resumable")["message"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
