//! Letta Code: Pi's records. A subagent has a conversation of its own, which its report names.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use super::{Ledger, pi};
use crate::Transcript;
use crate::message::text_of;
use crate::usage::book::Book;

const REPORT: &str = "subagent_status=";

pub(super) const LEDGER: &dyn Ledger = &Letta;

struct Letta;

impl Ledger for Letta {
    fn read(&self, _: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        book.read_rows(&[&pi::MARKS[..], &[REPORT]].concat(), |row, book| {
            pi::take(row, book);
            book.subagents.extend(directory_named_in(row));
        })
    }

    fn other_files(&self, transcript: &Transcript, subagents: &BTreeSet<String>) -> Vec<PathBuf> {
        let all = transcript.file.ancestors().nth(2);
        subagents.iter().filter_map(|it| Some(all?.join(it).join("messages.jsonl"))).collect()
    }
}

/// The directory of the subagent whose report the row has.
fn directory_named_in(row: &Value) -> Option<String> {
    let said = text_of(&row["message"]["content"]);
    let fields = said.split_once(REPORT)?.1.lines().next()?;
    let field = |name| fields.split(' ').find_map(|it| it.strip_prefix(name));
    let name = match field("conversation_id=").filter(|it| *it != "default") {
        Some(conversation) => format!("conversation:{conversation}"),
        None => format!("default:{}", field("agent_id=")?),
    };
    Some(BASE64_URL_SAFE_NO_PAD.encode(name))
}
