//! What the index keeps of a run of messages, and how that is added and erased.

use rekindle_agents::secret::redact_prose;
use rekindle_protocol::methods::{Message, MessageKind, Role, Tool, ToolStatus};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Error, Result, words};

/// In bytes of text. Longer passages make the index smaller, and cost more to look through.
const FULL: usize = 32 << 10;
/// To erase more passages than this one by one takes longer than to write all words again.
const MOST_ERASED_IN_PLACE: usize = 64;
/// LZ4 makes nothing smaller than by this factor.
const BEST_RATIO: usize = 255;

/// One message.
#[derive(Serialize, Deserialize)]
pub(super) struct Said {
    pub(super) id: String,
    pub(super) role: Role,
    pub(super) time: i64,
    /// One printable line, without credentials.
    pub(super) text: String,
}

/// A passage that is being filled, newest message first.
#[derive(Default)]
pub(super) struct Passage {
    said: Vec<Said>,
    bytes: usize,
    ending: u32,
    is_open: bool,
}

/// It changes with the message.
pub(super) fn checksum(message: &Message) -> u32 {
    crc32fast::hash(&serde_json::to_vec(message).unwrap_or_default())
}

impl Passage {
    /// `time` stands in if the message has none.
    pub(super) fn push(&mut self, message: Message, time: i64) {
        if self.said.is_empty() {
            self.ending = checksum(&message);
        }
        self.is_open |= message.tool.as_ref().is_some_and(|it| it.status == ToolStatus::Pending);
        let text = redact_prose(&text_of(&message));
        self.bytes += text.len() + message.id.len();
        let Message { id, role, .. } = message;
        self.said.push(Said { id, role, time: message.time.unwrap_or(time), text });
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes >= FULL
    }

    pub(super) fn save(self, db: &Connection, conversation: i64, reading: i64) -> Result<()> {
        let times = self.said.iter().map(|it| it.time);
        let Some((oldest, newest)) = times.clone().min().zip(times.max()) else { return Ok(()) };
        let row = (conversation, reading, oldest, newest, self.ending, self.is_open);
        let id = db
            .prepare_cached("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)")?
            .insert(row)?;
        let bytes = postcard::to_stdvec(&self.said).map_err(std::io::Error::other)?;
        db.prepare_cached("INSERT INTO texts VALUES (?, ?)")?
            .execute((id, lz4_flex::compress_prepend_size(&bytes)))?;
        db.prepare_cached("INSERT INTO words (rowid, tokens) VALUES (?, ?)")?
            .execute((id, tokens(&self.said)))?;
        Ok(())
    }
}

/// A passage's messages, newest first.
pub(super) fn load(db: &Connection, id: i64) -> Result<Vec<Said>> {
    let unpack = |packed: &[u8]| {
        let (size, block) = lz4_flex::block::uncompressed_size(packed).ok()?;
        let bytes = lz4_flex::decompress(block, size.min(block.len() * BEST_RATIO)).ok()?;
        postcard::from_bytes(&bytes).ok()
    };
    let mut select = db.prepare_cached("SELECT packed FROM texts WHERE id = ?")?;
    select.query_row([id], |row| Ok(unpack(row.get_ref(0)?.as_blob()?)))?.ok_or(Error::Damaged)
}

/// Leaves nothing of the dropped passages in FTS5's lists or in a free page.
pub(super) fn erase_dropped(db: &mut Connection) -> Result<()> {
    let dropped: Vec<i64> = db
        .prepare("SELECT id FROM dropped ORDER BY id")?
        .query_map([], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    if dropped.is_empty() {
        return Ok(());
    }
    let (changes, are_many) = (db.transaction()?, dropped.len() > MOST_ERASED_IN_PLACE);
    let erase_in_place = "INSERT INTO words (words, rank) VALUES ('secure-delete', ?)";
    changes.execute(erase_in_place, [!are_many])?;
    for id in dropped {
        changes
            .prepare_cached("INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)")?
            .execute((id, tokens(&load(&changes, id)?)))?;
    }
    if are_many {
        changes.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
    }
    changes.execute_batch("DELETE FROM texts WHERE id IN dropped; DELETE FROM dropped")?;
    // This frees one page for each row that it gives.
    changes.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    Ok(changes.commit()?)
}

fn tokens(said: &[Said]) -> String {
    words::tokens(said.iter().map(|it| it.text.as_str()))
}

/// What a chat can show of the message, but not the notes that are Rekindle's own words.
fn text_of(message: &Message) -> String {
    match (&message.tool, message.kind) {
        (Some(tool), _) => format!("{} {}", request(tool), tool.output.as_deref().unwrap_or("")),
        (None, MessageKind::Compaction | MessageKind::Interruption) => String::new(),
        (None, _) => message.text.clone(),
    }
}

fn request(tool: &Tool) -> String {
    if !tool.edits.is_empty() {
        return tool.edits.iter().flat_map(|it| [&it.path, " ", &it.diff, " "]).collect();
    }
    let arguments = || Some(values(&serde_json::from_str(&tool.input).ok()?));
    let arguments = tool.command.clone().or_else(arguments);
    format!("{} {}", tool.name, arguments.as_ref().unwrap_or(&tool.input))
}

/// Without the keys, and without JSON's escapes, which would join `\n` to the next word.
fn values(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(values)).join(" "),
        Value::Object(fields) => Vec::from_iter(fields.iter().map(value_of_field)).join(" "),
        other => other.to_string(),
    }
}

/// Only its key may show that a value is a credential.
fn value_of_field((key, value): (&String, &Value)) -> String {
    let key = key.replace(|it: char| !it.is_alphanumeric(), "_");
    let field = redact_prose(&format!("{key}: {}", values(value)));
    field.split_once(' ').map_or(String::new(), |(_, value)| value.to_owned())
}
