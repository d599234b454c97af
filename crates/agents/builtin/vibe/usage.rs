//! Mistral Vibe: one running total for each conversation, in its snapshot and in the journal since.

use std::io;

use serde_json::Value;

use super::Ledger;
use crate::format::{list, text};
use crate::usage::book::Book;
use crate::{Transcript, files, message, rows_from_end};

/// The journal has a total after each request, so the last is near its end.
const REACH: u64 = 4 << 20;

pub(super) const LEDGER: &dyn Ledger = &Vibe;

struct Vibe;

impl Ledger for Vibe {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        let beside = |name: &str| source.file.with_file_name(name);
        let snapshot =
            beside("generations").join(text(&files::document(&source.file)?["generation"]));
        let manifest = files::document(&snapshot.join("manifest.json"))?;
        let state = files::document(&snapshot.join(text(&manifest["projection_state"]["path"])))?;
        let journal = beside(text(&manifest["recovery_journal_segment"]["path"]));
        let last = rows_from_end(&journal, "\"tokenUsage\"", REACH).next().unwrap_or_default();
        let changes = list(&last["payload"]["delta"]).iter();
        let session = changes.map(|it| &it["state"]["session"]).rfind(|it| it.is_object());
        let session = session.unwrap_or(&state["snapshot"]["session"]);

        let about = files::document(&beside("meta.json")).unwrap_or_default();
        let tokens = |it: &Value| {
            message::tokens_in_all(
                &it["inputTokens"],
                &it["cachedInputTokens"],
                &it["outputTokens"],
            )
        };
        book.note(&session["updatedAt"], &about["config"]["model_name"]);
        book.enter(&source.id, tokens(&session["tokenUsage"]), None);
        book.notes.context = session["contextUsage"]["totalTokens"].as_u64();
        Ok(())
    }
}
