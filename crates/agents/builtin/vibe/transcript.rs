//! Mistral Vibe: a directory for each conversation, whose file `CURRENT` names the latest snapshot.
//!
//! A snapshot lists the chunks that hold its entries, and a journal has the changes since.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message};
use serde_json::Value;

use crate::edits::Recorded;
use crate::format::{list, text};
use crate::message::{self, text_of, weight};
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, Listing, Page, Transcript, Wanted, files, foreign_cursor, log};

pub(super) const READER: &dyn Reader = &Vibe;

const LONGEST_JOURNAL: u64 = 64 << 20;
const ENTRIES: &str = "/snapshot/history/entries";

struct Vibe;

impl Reader for Vibe {
    fn find(&self, agent: &Adapter, home: &Path, id: &str, _: Option<&Path>) -> Option<PathBuf> {
        let store = agent.transcripts()?;
        Some(home.join(&store.directory).join(store.ending(id))).filter(|it| it.is_file())
    }

    fn list(&self, agent: &Adapter, home: &Path, listing: &mut Listing) -> Vec<Found> {
        let Some(store) = agent.transcripts() else { return Vec::new() };
        let look_at = |file: PathBuf| {
            // A subagent's id is of another form.
            let id = store.name_in(file.to_str()?).filter(|id| agent.is_conversation_id(id))?;
            listing.look_at(&file, || summary(&file, id))
        };
        files::in_store(store, home).filter_map(look_at).collect()
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        let entries = entries(&transcript.file).unwrap_or_default();
        let end = match &wanted.before {
            Some(id) => entries.iter().position(|it| it["id"] == **id),
            None => Some(entries.len()),
        };
        let earlier = &entries[..end.ok_or_else(|| foreign_cursor(()))?];
        let (mut page, mut bytes) = (Page::default(), 0);
        for message in earlier.iter().rev().filter_map(message_of) {
            if wanted.is_met_by(&page.messages, bytes) {
                page.more = page.messages.last().map(|it| it.id.clone());
                break;
            }
            bytes += weight(&message);
            page.messages.push(message);
        }
        page.messages.reverse();
        Ok(page)
    }
}

fn summary(pointer: &Path, id: &str) -> Option<ConversationView> {
    let about = json(&pointer.with_file_name("meta.json")).unwrap_or_default();
    let entries = entries(pointer)?;
    let first = entries.iter().find(|it| it["role"] == "user")?;
    Some(ConversationView {
        id: id.to_owned(),
        title: about["title"].as_str().map(one_line),
        directory: about["environment"]["working_directory"].as_str().map(str::to_owned),
        prompt: Some(one_line(&text_of(&first["content"]))),
        ..ConversationView::default()
    })
}

/// What its own screen shows of the conversation, oldest first.
fn entries(pointer: &Path) -> Option<Vec<Value>> {
    let directory = pointer.parent()?;
    let snapshot = directory.join("generations").join(json(pointer)?["generation"].as_str()?);
    let manifest = json(&snapshot.join("manifest.json"))?;
    let state = &manifest["projection_state"];
    // A snapshot that has no chunks holds its entries itself.
    let mut entries = list(json(&snapshot.join(text(&state["path"])))?.pointer(ENTRIES)?).to_vec();
    for chunk in list(&state["chunks"]) {
        let chunk = json(&directory.join(format!("chunks/{}.json", text(chunk))))?;
        entries.extend_from_slice(list(&chunk));
    }
    let journal = directory.join(text(&manifest["recovery_journal_segment"]["path"]));
    for record in log::rows(&journal, LONGEST_JOURNAL) {
        if let Some(all) = record["payload"].pointer(ENTRIES) {
            entries = list(all).to_vec();
        }
        list(&record["payload"]["delta"]).iter().for_each(|change| apply(change, &mut entries));
    }
    Some(entries)
}

fn apply(change: &Value, entries: &mut Vec<Value>) {
    let is_named = |entry: &Value| entry["id"] == change["id"];
    match text(&change["op"]) {
        "append_entry" => entries.push(change["entry"].clone()),
        "replace_entry" => {
            if let Some(entry) = entries.iter_mut().rfind(|it| is_named(it)) {
                entry.clone_from(&change["entry"]);
            }
        }
        "remove_entry" => entries.retain(|it| !is_named(it)),
        "set_history_entries" => *entries = list(&change["entries"]).to_vec(),
        _ => {}
    }
}

fn message_of(entry: &Value) -> Option<Message> {
    let id = text(&entry["id"]);
    let message = match (text(&entry["type"]), text(&entry["role"])) {
        ("message", "user") => message::user(id, &text_of(&entry["content"])),
        ("message", "assistant") => message::answer(id, &text_of(&entry["content"])),
        ("reasoning", _) => message::reasoning(id, text(&entry["text"])),
        ("effect", _) => {
            let (detail, outcome) = (&entry["detail"], outcome(&entry["state"]));
            let name = detail["toolName"].as_str().unwrap_or(text(&entry["title"]));
            Some(tool::call(id, name.rsplit('.').next()?, &detail["input"], outcome))
        }
        ("checkpoint", _) if entry["kind"] == "compaction" => Some(message::compaction(id)),
        ("notice", _) if entry["level"] == "error" => message::error(id, text(&entry["message"])),
        _ => None,
    };
    Some(Message { time: entry["createdAt"].as_i64().map(|it| it / 1000), ..message? })
}

fn outcome(state: &Value) -> Option<Outcome> {
    let result = &state["output"]["structured_content"];
    match text(&state["status"]) {
        "completed" if result["returncode"].is_number() => {
            let output = [text(&result["stdout"]), text(&result["stderr"])].concat();
            Some(Outcome::new(&output, result["returncode"] != 0))
        }
        "completed" => {
            let change = Recorded::new_file_if(result["file_existed"] == false);
            Some(Outcome::new(text(&state["outputText"]), false).with(change))
        }
        "failed" => Some(Outcome::new(text(&state["error"]["message"]), true)),
        "cancelled" | "skipped" => Some(Outcome::new(text(&state["reason"]), true)),
        _ => None,
    }
}

fn json(file: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
