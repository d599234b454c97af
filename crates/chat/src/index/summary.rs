//! What a list shows of a transcript, from its first lines and its last.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rekindle_agents::Kind;
use rekindle_model::text::{from_os, one_line};
use rekindle_protocol::methods::{ConversationView, Message, Role};
use serde_json::Value;

use super::{Found, entries};
use crate::compression;
use crate::formats::{Claude, Codex, Cursor, Format, Gemini, Pi, Record, text};

/// How much is read at each end.
const HEAD: u64 = 2 << 20;
const TAIL: u64 = 256 << 10;

/// `None` for a subagent's, and for one in which nothing was said.
pub(super) fn of(kind: Kind, file: &Path) -> Option<ConversationView> {
    let mut view = ConversationView {
        id: file.file_stem()?.to_str()?.to_owned(),
        ..ConversationView::default()
    };
    for json in head(file, HEAD) {
        let header = if json["type"] == "session_meta" { &json["payload"] } else { &json };
        if header["kind"] == "subagent"
            || header["thread_source"] == "subagent"
            || json["isSidechain"] == true
        {
            return None;
        }
        let id = match kind {
            Kind::Codex | Kind::Pi if text(&json["type"]).starts_with("session") => {
                header["id"].as_str().filter(|_| header["cwd"].is_string())
            }
            Kind::Gemini => json["sessionId"].as_str(),
            _ => None,
        };
        view.id = id.map_or(view.id, str::to_owned);
        view.directory = view.directory.or(header["cwd"].as_str().map(str::to_owned));
        if let Some(prompt) = messages(kind, json).into_iter().find(|it| it.role == Role::User) {
            return Some(ConversationView {
                prompt: Some(one_line(&prompt.text)),
                title: title(kind, file),
                ..view
            });
        }
    }
    None
}

pub(super) fn head(file: &Path, limit: u64) -> impl Iterator<Item = Value> + use<> {
    let lines = compression::stream(file)
        .into_iter()
        .flat_map(move |file| BufReader::new(file.take(limit)).split(b'\n'));
    lines
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_str(&String::from_utf8_lossy(&line)).ok())
}

fn messages(kind: Kind, json: Value) -> Vec<Message> {
    let (record, mut messages) = (Record { json, name: String::new() }, Vec::new());
    match kind {
        Kind::Claude => _ = Claude::default().take(&record, &mut messages),
        Kind::Codex => _ = Codex::default().take(&record, &mut messages),
        Kind::Gemini => _ = Gemini::default().take(&record, &mut messages),
        Kind::Pi => _ = Pi::default().take(&record, &mut messages),
        Kind::Cursor => _ = Cursor::default().take(&record, &mut messages),
        Kind::OpenCode | Kind::Generic => {}
    }
    messages
}

fn title(kind: Kind, file: &Path) -> Option<String> {
    let (mark, fields): (&str, &[&str]) = match kind {
        Kind::Claude => ("Title\"", &["/customTitle", "/aiTitle"]),
        Kind::Gemini => ("\"summary\"", &["/$set/summary"]),
        Kind::Pi => ("\"session_info\"", &["/name"]),
        _ => return None,
    };
    let rows: Vec<_> = crate::rows_from_end(file, mark, TAIL).collect();
    fields
        .iter()
        .find_map(|field| rows.iter().find_map(|row| row.pointer(field)?.as_str().map(one_line)))
}

/// Adds what is kept apart from the transcripts.
pub(super) fn complete(kind: Kind, home: &Path, all: &mut [Found]) {
    let project =
        |file: &Path| Some(file.strip_prefix(home).ok()?.iter().nth(1)?.to_str()?.to_owned());
    match kind {
        Kind::Codex => {
            let named = head(&home.join("session_index.jsonl"), 16 * HEAD);
            let titles: HashMap<_, _> = named
                .map(|it| (text(&it["id"]).to_owned(), one_line(text(&it["thread_name"]))))
                .collect();
            all.iter_mut().for_each(|it| it.view.title = titles.get(&it.view.id).cloned());
        }
        Kind::Gemini => {
            let known: Value =
                serde_json::from_slice(&fs::read(home.join("projects.json")).unwrap_or_default())
                    .unwrap_or_default();
            for Found { view, file } in all {
                let mut projects = known["projects"].as_object().into_iter().flatten();
                view.directory = projects
                    .find(|it| it.1.as_str() == project(file).as_deref())
                    .map(|it| it.0.clone());
            }
        }
        Kind::Cursor => {
            for Found { view, file } in all {
                view.directory =
                    project(file).and_then(|slug| unslug(Path::new("/"), &slug)).map(from_os);
            }
        }
        _ => {}
    }
}

/// Cursor names a project after its path, with a dash for each character but letters and digits.
fn unslug(directory: &Path, slug: &str) -> Option<PathBuf> {
    entries(directory).find_map(|entry| {
        let name =
            entry.file_name()?.to_str()?.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        match slug.strip_prefix(&name)? {
            "" => entry.is_dir().then_some(entry),
            rest => unslug(&entry, rest.strip_prefix('-')?),
        }
    })
}
