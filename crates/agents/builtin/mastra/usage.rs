//! Mastra Code: one running total for each conversation, with the counts of its last request.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::usage::book::Book;
use crate::{Transcript, database, message};

pub(super) const LEDGER: &dyn Ledger = &Mastra;

struct Mastra;

impl Ledger for Mastra {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        let select = "SELECT json(metadata), updatedAt FROM mastra_threads WHERE id = ?";
        let row = database::open(&source.file)
            .and_then(|db| db.query_row(select, [&source.id], |row| row.try_into()));
        let (about, time): (String, String) = row.map_err(io::Error::other)?;
        let about: Value = serde_json::from_str(&about)?;
        let (used, last) = (&about["tokenUsage"], &about["tokenUsage"]["raw"]);
        let (input, cached) = (&used["promptTokens"], &used["cachedInputTokens"]);
        book.note(&time.into(), &about["currentModelId"]);
        book.enter(
            &source.id,
            message::tokens_in_all(input, cached, &used["completionTokens"]),
            None,
        );
        let (input, output) = (&last["inputTokens"]["total"], &last["outputTokens"]["total"]);
        book.fill_context(message::tokens_in_all(input, &Value::Null, output));
        Ok(())
    }
}
