//! oh-my-pi: Pi's tree of messages, with the conversation's title in the first row.

use std::path::Path;

use rekindle_model::text::one_line;
use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pi::Pi;
use crate::format::{Format, Header, Record, Then, text};
use crate::log::Log;
use crate::reader::Reader;
use crate::{Found, first_row};

pub(super) const READER: &dyn Reader = &Log::<Omp>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Omp(Pi);

impl Format for Omp {
    fn take(&mut self, record: &Record, messages: &mut Vec<Message>) -> Then {
        self.0.take(record, messages)
    }

    fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    fn header(row: &Value) -> Header<'_> {
        Pi::header(row)
    }

    fn complete(_: &Path, all: &mut Vec<Found>) {
        for Found { view, file } in all {
            let title = first_row(file).map(|row| one_line(text(&row["title"])));
            view.title = title.filter(|it| !it.is_empty());
        }
    }
}
