//! A transcript, read as each agent's, page by page.
#![no_main]

use std::sync::LazyLock;

use rekindle_agents::Catalog;
use rekindle_chat::{Transcript, Wanted};
use tempfile::TempDir;

static HOME: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a directory"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = HOME.path().join("id.jsonl");
    std::fs::write(&file, data).expect("a file");
    for agent in Catalog::default().all().iter().filter(|it| it.database().is_none()) {
        let transcript = Transcript::at(agent, "id", file.clone());
        let mut wanted = Wanted { count: 2, ..Wanted::default() };
        while let Some(more) = transcript.page(&wanted).ok().and_then(|page| page.more) {
            assert_ne!(wanted.before.replace(more.clone()), Some(more), "it gets no further");
        }
    }
});
