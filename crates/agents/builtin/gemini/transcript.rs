//! Gemini CLI: a log of operations, in which a later record replaces an earlier one.
//!
//! Earlier releases wrote one JSON document, which Gemini CLI turns into a log when it opens it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rekindle_agents::Adapter;
use rekindle_protocol::methods::{Message, MessageKind, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::edits::Recorded;
use crate::format::{Format, Header, Record, Then, Title, list, one_or_more, text};
use crate::log::{self, Log};
use crate::message::{self, text_of};
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, Listing, Page, Transcript, Wanted, files};

const MOST_REMEMBERED: usize = 256;
const LONGEST_EMPTIED: u64 = 1 << 20;
const INJECTED: [&str; 2] = ["<session_context>", "<hook_context>"];
const BAD_ENDS: [&str; 4] = [
    "\nExit Code: ",
    "\nSignal: ",
    "Command was cancelled by user",
    "Command was automatically cancelled",
];
/// Gemini CLI puts these words in the model's mouth, after a turn that did not finish.
const FILLER: &str = "[The previous response was interrupted before it completed.]";

pub(super) const READER: &dyn Reader = &EitherForm;
const LOG: Log<Gemini> = Log::NEW;

struct EitherForm;

impl Reader for EitherForm {
    fn list(&self, agent: &Adapter, home: &Path, listing: &mut Listing) -> Vec<Found> {
        let all = agent.transcripts().into_iter().flat_map(|store| files::in_store(store, home));
        let unconverted = all.filter(|it| is_document(it) && !it.with_extension("jsonl").exists());
        let summary = |file: &Path| log::summary::<Gemini>(&as_log(file).ok()?.1, "");
        let mut found =
            Vec::from_iter(unconverted.filter_map(|it| listing.look_at(&it, || summary(&it))));
        Gemini::complete(home, &mut found);
        [found, LOG.list(agent, home, listing)].concat()
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        if !is_document(&transcript.file) {
            return LOG.page(transcript, wanted);
        }
        let (_directory, file) = as_log(&transcript.file)?;
        LOG.page(&Transcript { file, ..transcript.clone() }, wanted)
    }

    /// Plays the log as Gemini CLI does. A long one is taken to have something left.
    fn is_emptied(&self, Transcript { file, .. }: &Transcript) -> bool {
        if !file.metadata().is_ok_and(|it| it.len() <= LONGEST_EMPTIED) {
            return false;
        }
        let (mut kept, mut had_turn) = (Vec::<Value>::new(), false);
        for row in log::rows(file, LONGEST_EMPTIED) {
            had_turn |= is_of_turn(&row);
            kept.retain(|it| !list(&row["$patch"]["removeIds"]).contains(&it["id"]));
            if let Some(first) = kept.iter().position(|it| it["id"] == row["$rewindTo"]) {
                kept.truncate(first);
            }
            kept.extend(row["id"].is_string().then_some(row));
        }
        had_turn && !kept.iter().any(is_of_turn)
    }
}

fn is_of_turn(row: &Value) -> bool {
    row["type"] == "gemini" || (row["type"] == "user" && !typed(row).is_empty())
}

fn typed(row: &Value) -> String {
    let content = row.get("displayContent").unwrap_or(&row["content"]);
    let mut parts = Vec::from_iter(one_or_more(content).iter().map(text_of));
    parts.retain(|part| !INJECTED.iter().any(|tag| part.starts_with(tag)));
    parts.join("\n")
}

fn is_document(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("session-") && name.ends_with(".json")
}

/// The log that a document would become, in a directory that lasts as long as the first value.
fn as_log(file: &Path) -> io::Result<(TempDir, PathBuf)> {
    let mut header = files::document(file)?;
    let messages = header["messages"].take();
    let title = json!({ "$set": { "summary": header["summary"] } });
    let rows = [&header].into_iter().chain(list(&messages)).chain([&title]);
    let directory = TempDir::new()?;
    let log = directory.path().join("session.jsonl");
    fs::write(&log, String::from_iter(rows.map(|row| format!("{row}\n"))))?;
    Ok((directory, log))
}

#[derive(Default, Serialize, Deserialize)]
struct Gemini {
    /// The ids of the records that a later one has replaced, the latest first.
    superseded: Vec<String>,
    /// The record after this one only notes the time.
    is_before_stamp: bool,
}

impl Format for Gemini {
    const TITLE: Option<Title> = Some(Title { mark: "\"summary\"", fields: &["/$set/summary"] });

    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        let row = &record.json;
        let is_stamp = row["$set"]["lastUpdated"].is_string();
        // Gemini CLI drops turns that failed or were stopped from what the model is told, with a
        // `$patch` or a `$rewindTo`, and then notes the time. A user's rewind has no such note.
        let is_own = std::mem::replace(&mut self.is_before_stamp, is_stamp);
        if let Some(target) = row["$rewindTo"].as_str().filter(|_| !is_own) {
            self.supersede(target);
            return Then::Seek(target.to_owned());
        }
        let id = text(&row["id"]);
        if id.is_empty() || !self.supersede(id) {
            return Then::Next;
        }
        match text(&row["type"]) {
            "user" => messages.extend(message::user(id, &typed(row))),
            "gemini" => reply(id, row, messages),
            "error" => messages.extend(message::error(id, &text_of(&row["content"]))),
            "info" if row["content"] == "Request cancelled." => {
                messages.push(message::interruption(id))
            }
            "info" => messages.extend(message::said(
                id,
                Role::System,
                MessageKind::Text,
                &text_of(&row["content"]),
            )),
            _ => {}
        }
        record.stamp(messages);
        Then::Next
    }

    fn header(row: &Value) -> Header<'_> {
        Header {
            id: row["sessionId"].as_str(),
            directory: None,
            is_subagent: row["kind"] == "subagent",
        }
    }

    /// One file maps each project's path to the name of its directory in `tmp`.
    fn complete(home: &Path, all: &mut Vec<Found>) {
        let known = files::document(&home.join("projects.json")).unwrap_or_default();
        for Found { view, file } in all {
            let mut projects = known["projects"].as_object().into_iter().flatten();
            let project =
                projects.find(|(_, name)| file.starts_with(home.join("tmp").join(text(name))));
            view.directory = project.map(|(path, _)| path.clone());
        }
    }
}

impl Gemini {
    /// Returns whether it was not so already.
    fn supersede(&mut self, id: &str) -> bool {
        let is_new = !self.superseded.iter().any(|other| other == id);
        if is_new {
            self.superseded.insert(0, id.to_owned());
            self.superseded.truncate(MOST_REMEMBERED);
        }
        is_new
    }
}

fn reply(id: &str, row: &Value, messages: &mut Vec<Message>) {
    let thought = |it: &Value| match (text(&it["subject"]), text(&it["description"])) {
        ("", description) => description.to_owned(),
        (subject, description) => format!("**{subject}** {description}"),
    };
    let thoughts: Vec<_> = list(&row["thoughts"]).iter().map(thought).collect();
    messages.extend(message::reasoning(&format!("{id}.thoughts"), &thoughts.join("\n\n")));
    let parts = one_or_more(&row["content"]);
    let said: String = parts.iter().filter(|part| part["thought"] != true).map(text_of).collect();
    messages.extend(message::answer(id, &said).filter(|_| said != FILLER));
    for (index, call) in list(&row["toolCalls"]).iter().enumerate() {
        let (id, name) = (format!("{id}.{index}"), text(&call["name"]));
        messages.push(tool::call(&id, name, &call["args"], outcome(call)));
    }
    if let Some(last) = messages.last_mut() {
        let usage = &row["tokens"];
        last.tokens = message::tokens_in_all(&usage["input"], &usage["cached"], &usage["output"]);
    }
}

fn outcome(call: &Value) -> Option<Outcome> {
    let (shown, response) =
        (&call["resultDisplay"], &call["result"][0]["functionResponse"]["response"]);
    let output =
        [shown, &response["output"], &response["error"]].into_iter().find_map(Value::as_str);
    let output = output.map_or("", |it| message::within(it, "untrusted_context").unwrap_or(it));
    // A command that ends badly is a success too. Only its output has one of these lines then.
    let is_bad_end = BAD_ENDS.iter().any(|line| text(&response["output"]).contains(line));
    let outcome = match text(&call["status"]) {
        "success" => Outcome::new(output.trim_start_matches('\n'), is_bad_end),
        "error" | "cancelled" => Outcome::new(output.trim_start_matches('\n'), true),
        _ => return None,
    };
    Some(outcome.with(Recorded::diff(&shown["fileDiff"])))
}
