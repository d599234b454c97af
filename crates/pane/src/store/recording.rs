//! What an agent draws and what its hooks are given, kept whole for those who write its manifest.
//!
//! Nothing is recorded unless the directory `recordings` has been made in the state directory.

use std::fs::File;
use std::io::Write;

use rekindle_model::PaneId;
use serde_json::{Value, json};

use super::StateDir;

impl StateDir {
    pub(crate) fn output_recording(&self, pane: PaneId) -> Option<File> {
        self.recording(format!("{pane}.raw"))
    }

    pub(crate) fn record_hook(&self, pane: PaneId, event: &str, payload: &Value) {
        if let Some(mut file) = self.recording(format!("{pane}.jsonl")) {
            let step = json!({ "hook": { "event": event, "payload": payload } });
            _ = file.write_all(format!("{step}\n").as_bytes());
        }
    }

    fn recording(&self, name: String) -> Option<File> {
        File::options().append(true).create(true).open(self.0.join("recordings").join(name)).ok()
    }
}
