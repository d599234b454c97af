//! A hook's payload, for each agent, and bytes that are not UTF-8.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped;
use rekindle_agents::request::{Disk, OnDisk};
use rekindle_agents::{Catalog, Choice, Meaning, parse_object};
use rekindle_model::text;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    assert_eq!(escaped::to_os(escaped::from_os(OsStr::from_bytes(data))).as_bytes(), data);
    text::one_line(&text::error_message(&String::from_utf8_lossy(data)));
    let Some(payload) = parse_object(data) else { return };
    for agent in Catalog::default().all() {
        agent.cue(payload["hook_event_name"].as_str().unwrap_or("Stop"), &payload);
        agent.trim(&payload);
        agent.reply(&payload, &Choice::Option("a".to_owned()).into());
        for meaning in [Meaning::AsksPermission, Meaning::AsksQuestion] {
            let account = agent.account(meaning, &payload, Path::new("/"), &OneFile);
            _ = account.request.map(|it| it.spelled_out().to_string());
        }
    }
});

/// Every path leads to the same file.
struct OneFile;

impl Disk for OneFile {
    fn read(&self, _: &Path) -> OnDisk {
        OnDisk::Text("a\r\n\né\na".to_owned())
    }

    fn target(&self, _: &Path) -> Option<PathBuf> {
        None
    }
}
