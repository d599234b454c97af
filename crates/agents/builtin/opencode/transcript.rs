//! OpenCode: one SQLite database for all its conversations, whose rows change in place.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rekindle_agents::Adapter;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::{ConversationView, Message};
use rusqlite::{Connection, Row};
use serde_json::Value;

use crate::backwards::LONGEST_LINE;
use crate::database::{self, Entry};
use crate::edits::Recorded;
use crate::format::text;
use crate::message;
use crate::reader::Reader;
use crate::tool::{self, Outcome};
use crate::{Found, Listing, Page, Transcript, Wanted};

pub(super) const READER: &dyn Reader = &OpenCode;

struct OpenCode;

impl Reader for OpenCode {
    fn find(&self, agent: &Adapter, home: &Path, id: &str, _: Option<&Path>) -> Option<PathBuf> {
        let last_change = |file: &Path| -> rusqlite::Result<Option<i64>> {
            let select = "SELECT * FROM session WHERE id = ?";
            database::open(file)?.query_row(select, [id], |row| Ok(row.get("time_updated").ok()))
        };
        // Where one database began as a copy of another, the conversation has gone on in only one.
        let files = databases(agent, home).into_iter();
        files.filter_map(|file| Some((last_change(&file).ok()?, file))).max().map(|(_, file)| file)
    }

    fn list(&self, agent: &Adapter, home: &Path, _: &mut Listing) -> Vec<Found> {
        let in_file = |file| database::list(file, conversations);
        let mut all = Vec::from_iter(databases(agent, home).into_iter().flat_map(in_file));
        all.sort_by(|a, b| (&a.view.id, b.view.time).cmp(&(&b.view.id, a.view.time)));
        all.dedup_by(|a, b| a.view.id == b.view.id);
        all
    }

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page> {
        database::page(transcript, wanted, (i64::MAX, String::new()), read)
    }
}

/// The database that the user has chosen, or else the usual one and those of the other release
/// channels, such as `opencode-dev.db`. A fork may have kept that name for its own channels.
fn databases(agent: &Adapter, home: &Path) -> Vec<PathBuf> {
    if home.is_file() {
        return vec![home.to_owned()];
    }
    let Some(usual) = agent.database().map(|it| &it.file) else { return Vec::new() };
    let is_of_channel = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_after = |stem| name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('-'));
        name.ends_with(".db")
            && [usual.trim_end_matches(".db"), "opencode"].into_iter().any(is_after)
    };
    let beside = fs::read_dir(home).into_iter().flatten().flatten().map(|it| it.path());
    beside.filter(is_of_channel).chain([home.join(usual)]).collect()
}

fn read(
    db: &Connection,
    session: &str,
    (time, id): (i64, String),
    wanted: &Wanted,
) -> rusqlite::Result<Page> {
    // What was undone stays until the next prompt, from the message that `revert` names on.
    let mut select = db.prepare(
        "SELECT id, data, time_created FROM message
         WHERE session_id = ?1 AND (time_created, id) < (?2, ?3)
           AND coalesce(id < (SELECT revert ->> 'messageID' FROM session WHERE id = ?1), 1)
         ORDER BY time_created DESC, id DESC",
    )?;
    database::fill(session, select.query((session, time, id))?, wanted, |row| {
        let (id, time): (String, i64) = (row.get(0)?, row.get(2)?);
        let messages = messages_of(db, &id, &json(row, 1))?;
        Ok(Entry { place: (time, id), time: Some(time / 1000), messages })
    })
}

fn json(row: &Row<'_>, column: usize) -> Value {
    let bytes = row.get_ref(column).ok().and_then(|it| it.as_bytes().ok()).unwrap_or_default();
    rekindle_agents::parse_object(bytes).unwrap_or_default()
}

fn messages_of(db: &Connection, id: &str, data: &Value) -> rusqlite::Result<Vec<Message>> {
    // The summary that a compaction has made is not shown.
    if data["summary"] == true {
        return Ok(Vec::new());
    }
    let mut select = db.prepare_cached("SELECT id, iif(octet_length(data) > ?2, NULL, data) FROM part WHERE message_id = ?1 ORDER BY id")?;
    let parts = select.query_map((id, LONGEST_LINE.cast_signed()), |row| {
        Ok(part(&row.get::<_, String>(0)?, &json(row, 1), data["role"] == "user"))
    })?;
    let mut messages: Vec<_> = parts.flatten().flatten().collect();
    if let Some(last) = messages.last_mut() {
        let usage = &data["tokens"];
        last.tokens = message::tokens(
            &[&usage["input"], &usage["cache"]["write"]],
            &usage["cache"]["read"],
            &usage["output"],
        );
    }
    messages.extend(match data["error"]["name"].as_str() {
        Some("MessageAbortedError") => Some(message::interruption(id)),
        Some(name) => message::error(id, data["error"]["data"]["message"].as_str().unwrap_or(name)),
        None => None,
    });
    Ok(messages)
}

fn part(id: &str, part: &Value, is_users: bool) -> Option<Message> {
    let state = &part["state"];
    match text(&part["type"]) {
        _ if part.is_null() => {
            Some(message::notice(id, "A part that is damaged or too large is left out."))
        }
        _ if part["synthetic"] == true => None,
        "text" if is_users => message::user(id, text(&part["text"])),
        "text" => message::answer(id, text(&part["text"])),
        "reasoning" => message::reasoning(id, text(&part["text"])),
        "compaction" => Some(message::compaction(id)),
        // Its arguments are yet to come.
        "tool" if state["status"] == "pending" => None,
        "tool" => Some(tool::call(id, text(&part["tool"]), &state["input"], outcome(part))),
        _ => None,
    }
}

/// A command that was stopped is completed too, with an exit status of null. So is a call that the
/// model got wrong, as one of the tool `invalid`.
fn outcome(part: &Value) -> Option<Outcome> {
    let (state, about) = (&part["state"], &part["state"]["metadata"]);
    match text(&state["status"]) {
        "completed" => {
            let has_failed =
                part["tool"] == "invalid" || about.get("exit").is_some_and(|it| it != 0);
            let change =
                Recorded::diff(&about["diff"]).or(Recorded::new_file_if(about["exists"] == false));
            Some(Outcome::new(text(&state["output"]), has_failed).with(change))
        }
        "error" => Some(Outcome::new(text(&state["error"]), true)),
        _ => None,
    }
}

fn conversations(db: &Connection) -> rusqlite::Result<Vec<ConversationView>> {
    let mut select = db.prepare(
        "SELECT id, title, directory, time_updated, (
             SELECT substr(part.data ->> 'text', 1, 1000) FROM part
             WHERE message_id = (SELECT id FROM message WHERE session_id = session.id ORDER BY time_created, id LIMIT 1)
               AND json_valid(part.data) AND part.data ->> 'type' = 'text' AND part.data ->> 'synthetic' IS NOT 1
             ORDER BY part.id LIMIT 1)
         FROM session WHERE parent_id IS NULL",
    )?;
    let view = |row: &Row<'_>| {
        Ok(ConversationView {
            id: row.get(0)?,
            title: Some(one_line(&row.get::<_, String>(1)?))
                .filter(|it| !it.starts_with("New session - ")),
            directory: row.get(2)?,
            time: row.get::<_, i64>(3)? / 1000,
            prompt: Some(one_line(&row.get::<_, String>(4)?)),
            ..ConversationView::default()
        })
    };
    Ok(select.query_map([], view)?.flatten().collect())
}
