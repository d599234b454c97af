//! `rekindle hook AGENT EVENT`: appends one record to the pane's journal.
//!
//! Whatever goes wrong, the agent must not notice: it prints only replies, and never fails.

mod disk;
mod findings;
mod input;
mod place;
mod route;
mod wait;

use std::cell::LazyCell;
use std::io::{self, Write};
use std::path::Path;

use rekindle_agents::request::{Account, Request};
use rekindle_agents::{Adapter, Cue, HookPayload, Meaning, parse_object};
use rekindle_model::text::short_id;
use rekindle_model::{HookCall, Record};
use rekindle_protocol::Paths;
use rekindle_protocol::view::Topic;
use serde_json::Value;

use self::disk::RealDisk;
use self::findings::Findings;
use self::place::Caller;
use self::wait::Waiter;
use crate::evidence::transcript_tail;
use crate::store::{Note, StateDir};

pub fn run(agent: &str, event: &str) -> Option<()> {
    let json = input::read_payload();
    let caller = Caller::find();
    // An installed hook runs outside any pane too, and must print its acknowledgement there.
    let state = caller.as_ref().map(|it| it.state.clone());
    let state = state.or_else(|| Some(StateDir(Paths::from_env().ok()?.state)));
    let agents = state.map(|state| state.agents()).unwrap_or_default();
    let named = agents.named(agent, "")?;
    if let Some(words) = named.acknowledgement(event) {
        _ = writeln!(io::stdout(), "{words}");
    }
    let (json, caller) = (json?, caller?);
    // A script of the user's own may have nothing to add to the event's name.
    let is_bare = named.has_scripted_hooks() && json.trim_ascii().is_empty();
    let json = parse_object(if is_bare { b"{}" } else { &json })?;
    let conversation = named.trim(&json).conversation;
    let trace = |pane, outcome: &str| {
        let id = conversation.as_deref().map_or("-", short_id);
        caller.state.trace(
            Topic::Routing,
            pane,
            format!("{agent} {event} of conversation {id}: {outcome}"),
        );
    };
    let place = caller.place(&agents, agent, conversation.as_deref());
    let place = place.inspect_err(|why| trace(None, &format!("dropped, because {why}"))).ok()?;

    caller.state.record_hook(place.pane.id, event, &json);
    let adapter = &place.adapter;
    let (cue, mut payload) = read(adapter, event, &json)?;
    let findings = Findings { adapter, pane: &place.pane, json: &json };
    findings.complete(&mut payload);
    let files = caller.state.pane(place.pane.id);
    let journal = files.journal();
    let directory = payload.directory.as_ref().unwrap_or(&place.pane.cwd);
    let account = account(adapter, cue.meaning, &json, directory);
    let (account, slot) = account.and_then(|it| files.accounts().keep(it).ok()).unzip();
    payload.account = account;
    payload.is_tentative = cue.meaning == Meaning::AsksPermission && adapter.others_may_settle();
    let is_tentative = payload.is_tentative;
    let waits = cue.meaning.asks() && adapter.answers_by_hook(payload.is_from_subagent());
    let waiter = waits.then(|| Waiter::new(&journal).ok()).flatten();
    if !matches!(cue.meaning, Meaning::ToolStarted | Meaning::ToolEnded) {
        trace(Some(place.pane.id), &format!("placed by {}", place.evidence));
    }
    let call = HookCall {
        agent: adapter.id.clone(),
        event: event.to_owned(),
        cue,
        payload,
        is_relayed: place.is_relayed,
        waiter: waiter.as_ref().map(|waiter| waiter.process.clone()),
    };
    // Some agents save nothing until they have answered.
    if let Some((id, prompt)) = findings.first_prompt(&call) {
        _ = caller.state.archive().of(&adapter.id, id).keep_prompt(prompt);
    }
    let own = findings.own_agent(&call);
    let further = own.as_ref().map(|agent| findings.records(&call, agent)).unwrap_or_default();
    place.introduce(&journal);
    if let Some(setback) = own.as_ref().and_then(|_| findings.setback(&call)) {
        _ = journal.append(&setback);
    }
    journal.append(&Record::Hook(call)).ok()?;
    further.iter().for_each(|record| _ = journal.append(record));
    if own.is_some() {
        tell(&files.note(), adapter, event, &json);
    }

    let waiter = waiter?;
    // A plugin holds its next event back until it knows that this one is recorded.
    if adapter.confirms_recording() {
        _ = writeln!(io::stdout());
    }
    if is_tentative {
        waiter.outlast_others(&journal, &caller.state.program());
    }
    let choice = waiter.wait(&journal)?;
    let answer = slot.and_then(|it| it.take()).unwrap_or(choice.into());
    writeln!(io::stdout(), "{}", adapter.reply(&json, &answer)).ok()
}

/// Hands the model what is left of the note. A prompt that Rekindle has typed carries it already.
fn tell(note: &Note, adapter: &Adapter, event: &str, json: &Value) -> Option<()> {
    let prompt = adapter.prompt_open_to_note(event, json)?;
    let untold = note.missing_from(&prompt);
    if let Some(untold) = &untold {
        writeln!(io::stdout(), "{}", adapter.note_reply(event, untold)?).ok()?;
    }
    note.was_told(&(prompt + &untold.unwrap_or_default()));
    Some(())
}

/// The whole of a request, or of a call that the agent may be about to ask for.
fn account(adapter: &Adapter, meaning: Meaning, json: &Value, directory: &Path) -> Option<Account> {
    let may_ask = meaning == Meaning::ToolStarted && adapter.asks_after_tool_start();
    let account = (meaning.asks() || may_ask)
        .then(|| adapter.account(meaning, json, directory, &RealDisk))?;
    let can_be_named =
        matches!(account.request, Some(Request::Command { .. } | Request::Edit { .. }));
    let can_be_meant = can_be_named || account.subject.is_some() || adapter.hides_calls();
    (meaning.asks() || can_be_meant).then_some(account)
}

/// `None` if the event means nothing.
fn read(adapter: &Adapter, event: &str, json: &Value) -> Option<(Cue, HookPayload)> {
    let mut cue = Some(adapter.cue(event, json)).filter(|it| it.meaning != Meaning::Nothing)?;
    let mut payload = adapter.trim(json);
    let tail = LazyCell::new(|| transcript_tail(payload.transcript.as_ref()?));
    match cue.meaning {
        Meaning::Finished | Meaning::Failed if adapter.was_stopped(|| tail.as_deref()) => {
            (cue.meaning, payload.text) = (Meaning::Interrupted, None);
        }
        Meaning::Finished | Meaning::Failed => {
            payload.text = adapter.last_words(|| tail.as_deref()).or(payload.text.take());
        }
        Meaning::AsksPermission | Meaning::AsksQuestion | Meaning::Said | Meaning::Retrying => {}
        // What a tool was given is only shown when it needs the user's approval.
        _ => (payload.text, payload.file) = (None, None),
    }
    let is_of_tool = matches!(cue.meaning, Meaning::ToolStarted | Meaning::ToolEnded);
    payload.call.take_if(|_| !cue.meaning.asks() && !is_of_tool);
    Some((cue, payload))
}
