//! A pane's journal and history: as they are, and behind a checksum that fits.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use rekindle_model::PaneId;
use rekindle_pane::store::StateDir;
use rekindle_terminal::Snapshot;
use tempfile::TempDir;

static STATE: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a directory"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let pane = StateDir(STATE.path().to_owned()).pane(PaneId::new(1));
    pane.create().expect("its directories");
    let write = |name, head: &[u8]| {
        let path = STATE.path().join("panes/p1").join(name);
        fs::write(path, [head, data, b"\n", data].concat()).expect("a file");
    };
    let sum = crc32fast::hash(data);
    write("journal/00000000", format!("1 {sum:08x} ").as_bytes());
    let block = [&[1], [1, data.len() as u32, sum].map(u32::to_le_bytes).as_flattened()].concat();
    write("history/000000000000", &block);
    write("history/screen", &block);

    _ = pane.journal().recent();
    _ = pane.scrolled().snapshot();
    pane.scrolled().lines_to_screen(0, Snapshot { scrollback_end: 99, ..Snapshot::default() });
});
