//! What a format's ledger writes to while it reads one file.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

use rekindle_model::text::one_line;
use rekindle_protocol::methods::Tokens;
use rekindle_protocol::usage::{Money, Quota, Spent};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Expense, added};
use crate::Transcript;

/// What is remembered of a file between two readings. Times are in milliseconds, but for a quota's.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// The file's version at the last reading.
    version: String,
    /// How far it was read: a byte of a log, or a time in a database.
    pub(super) place: u64,
    seal: Option<i64>,
    /// When the conversation was made. A request from before then is inherited.
    pub(super) began: Option<i64>,
    /// The time and the model of the next entry. Each stays until a row gives another.
    pub(super) time: Option<i64>,
    pub(super) model: String,
    pub(super) context: Option<u64>,
    pub(super) window: Option<u64>,
    pub(super) quotas: Vec<Quota>,
    pub(super) quota_time: i64,
    /// The last value of each running total, by a name of the ledger's choice.
    pub(super) totals: BTreeMap<String, u64>,
    /// A text by which the ledger tells this file's requests from others, if they have no ids.
    pub(super) scope: Option<String>,
}

pub(super) struct Book<'a> {
    source: &'a Transcript,
    pub(super) notes: Notes,
    pub(super) subagents: &'a mut BTreeSet<String>,
    add: &'a mut dyn FnMut(Expense),
    /// The next entries are copies from another conversation, whatever their times are.
    pub(super) is_inherited: bool,
}

impl<'a> Book<'a> {
    pub(super) fn new(
        source: &'a Transcript,
        notes: Notes,
        subagents: &'a mut BTreeSet<String>,
        add: &'a mut dyn FnMut(Expense),
    ) -> Self {
        Self { source, notes, subagents, add, is_inherited: false }
    }

    /// Runs `read`, unless the file is as it was when that last succeeded.
    pub(super) fn if_changed(
        &mut self,
        read: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let version = self.source.version();
        if version != self.notes.version {
            read(self)?;
            self.notes.version = version;
        }
        Ok(())
    }

    /// Gives `take` the rows that a log has gained, but only those that hold one of the `marks`. A
    /// log that was cut or written anew is read from its start.
    pub(super) fn read_rows(
        &mut self,
        marks: &[&str],
        mut take: impl FnMut(&Value, &mut Self),
    ) -> io::Result<()> {
        self.if_changed(|book| {
            let file = crate::open(&book.source.file)?;
            if added::seal(&file, book.notes.place).is_none_or(|it| Some(it) != book.notes.seal) {
                book.notes = Notes { began: book.notes.began, ..Notes::default() };
            }
            let end = added::rows(&file, book.notes.place, marks, |row| take(row, book))?;
            (book.notes.place, book.notes.seal) = (end, added::seal(&file, end));
            Ok(())
        })
    }

    /// Notes the time and the model of the next entry, as far as they are given.
    pub(super) fn note(&mut self, time: &Value, model: &Value) {
        self.notes.time = milliseconds(time).or(self.notes.time);
        if let Some(model) = model.as_str().filter(|it| *it != self.notes.model) {
            self.notes.model = one_line(model);
        }
    }

    /// Enters a request. Its `key` must be the same in each record of it, and in no other's,
    /// of any agent: two agents may share a home.
    pub(super) fn enter(&mut self, key: &str, tokens: Option<Tokens>, cost: Option<Money>) {
        // An agent that knows no price for a model says that it costs nothing.
        let cost_usd = cost.filter(|it| it.0 > 0);
        if tokens.is_none() && cost_usd.is_none() {
            return;
        }
        let Notes { began, time, model, .. } = &self.notes;
        let changed = || {
            jiff::Timestamp::try_from(fs::metadata(&self.source.file).ok()?.modified().ok()?).ok()
        };
        (self.add)(Expense {
            key: digest(key.as_bytes()),
            time: time.or_else(|| Some(changed()?.as_millisecond())).unwrap_or(0) / 1000,
            model: model.clone(),
            spent: Spent { cost_usd, ..tokens.unwrap_or_default().into() },
            is_inherited: self.is_inherited
                || time.zip(*began).is_some_and(|(at, began)| at < began),
        });
    }

    /// The conversation's own model has read that much and answered, so both are in its context.
    pub(super) fn fill_context(&mut self, tokens: Option<Tokens>) {
        let size = tokens.map(|it| it.input.saturating_add(it.output));
        self.notes.context = size.or(self.notes.context);
    }
}

/// A time that is a number of milliseconds since 1970, or a text as in RFC 3339.
pub(super) fn milliseconds(time: &Value) -> Option<i64> {
    time.as_i64().or_else(|| Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
}

pub(super) fn dollars(amount: &Value) -> Option<Money> {
    amount.as_f64().map(Money::from)
}

/// For a count that an agent gives in parts.
pub(super) fn sum(parts: &[&Value]) -> Value {
    parts.iter().filter_map(|it| it.as_u64()).fold(0, u64::saturating_add).into()
}

pub(super) fn digest(bytes: &[u8]) -> i64 {
    Sha256::digest(bytes).iter().take(8).fold(0, |sum, &byte| sum << 8 | i64::from(byte))
}
