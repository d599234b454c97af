//! The usage of one conversation, kept up with as it goes on.

use std::collections::HashMap;

use rekindle_protocol::usage::{PaneUsage, Spent};

use super::{Expense, Meter};
use crate::Transcript;

#[derive(Default)]
pub struct Tally {
    meter: Meter,
    /// The best record of each request, by its key.
    requests: HashMap<i64, Expense>,
}

impl Tally {
    pub fn read(&mut self, transcript: &Transcript) {
        self.meter.read(transcript, |expense| {
            if self.requests.get(&expense.key).is_none_or(|known| expense.outranks(known)) {
                self.requests.insert(expense.key, expense);
            }
        });
    }

    /// `window` is the size of its context, if the agent has told that in another way.
    pub fn usage(&self, window: Option<u64>) -> Option<PaneUsage> {
        let own = || self.requests.values().filter(|it| !it.is_inherited);
        let mut spent = Spent::default();
        own().for_each(|it| spent += it.spent);
        // An agent may state its cost only when it ends, and that is too little once it has gone on.
        let last = own().max_by_key(|it| (it.time, it.spent.cost_usd));
        spent.cost_usd.take_if(|_| last.is_some_and(|it| it.spent.cost_usd.is_none()));

        let notes = &self.meter.own;
        let window = window.or(notes.window).filter(|&size| size > 0);
        let percent = |(used, size): (u64, u64)| (used as f64 * 100.0 / size as f64).round() as u8;
        let has_any = !self.requests.is_empty() || !notes.quotas.is_empty();
        has_any.then(|| PaneUsage {
            spent,
            context_tokens: notes.context,
            context_window: window,
            context_percent: notes.context.zip(window).map(|it| percent(it).min(100)),
            quotas: notes.quotas.clone(),
        })
    }
}
