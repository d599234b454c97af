//! A log of why things were restored, routed and delivered as they were. Any process appends.
//!
//! People paste it into bug reports, so its writers cut ids short and give texts only as lengths.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use rekindle_model::PaneId;
use rekindle_model::text::one_line;
use rekindle_protocol::view::{Topic, Trace};

use super::{StateDir, private_file};

const KEPT: usize = 500;
/// A file of this size holds more than are kept, so one older file is enough.
const LARGEST_FILE: u64 = 1 << 20;

impl StateDir {
    pub fn trace(&self, topic: Topic, pane: Option<PaneId>, what: impl Display) {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
        let entry = Trace { time, topic, pane, what: one_line(&what.to_string()) };
        let [older, newer] = self.trace_files();
        if newer.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
            _ = fs::rename(&newer, older);
        }
        let line = serde_json::to_string(&entry).unwrap_or_default() + "\n";
        _ = private_file()
            .append(true)
            .open(newer)
            .and_then(|mut it| it.write_all(line.as_bytes()));
    }

    /// Oldest first.
    pub fn traces(&self) -> Vec<Trace> {
        let bytes = self.trace_files().map(|file| fs::read(file).unwrap_or_default()).concat();
        let lines = bytes.rsplit(|&byte| byte == b'\n');
        let mut traces: Vec<_> =
            lines.filter_map(|line| serde_json::from_slice(line).ok()).take(KEPT).collect();
        traces.reverse();
        traces
    }

    fn trace_files(&self) -> [PathBuf; 2] {
        ["trace.log.old", "trace.log"].map(|name| self.0.join(name))
    }
}
