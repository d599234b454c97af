//! The time and the memory that it takes to open the last page of a small and of a large
//! transcript. Run it with `cargo bench -p rekindle-chat`.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use rekindle_agents::Catalog;
use rekindle_chat::{Listing, Transcript, Wanted};

const RUNS: usize = 51;

fn main() {
    let directory = tempfile::tempdir().unwrap();
    for agent in Catalog::default().all() {
        let home = format!(
            "{}/../agents/builtin/{}/recordings/home",
            env!("CARGO_MANIFEST_DIR"),
            agent.id
        );
        let files = Listing::default().scan(&agent, Path::new(&home)).into_iter().map(|it| it.file);
        let recordings = files.map(|file| fs::read_to_string(file).unwrap());
        let Some(longest) = recordings.max_by_key(String::len) else { continue };
        let [small, large] = [2, 200].map(|megabytes| {
            let file = directory.path().join("transcript.jsonl");
            grow(&longest, &file, megabytes * 1_000_000);
            median(&Transcript::at(&agent, "", file))
        });
        println!(
            "{}: 2 MB {small:.2?}, 200 MB {large:.2?}, ratio {:.2}",
            agent.id,
            large.div_duration_f32(small)
        );
    }
    let status = fs::read_to_string("/proc/self/status").unwrap();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
}

/// Repeats a recorded session, each time with ids of its own and as the child of the last.
fn grow(recording: &str, file: &Path, size: usize) {
    let rows: Vec<_> = recording.lines().filter(|it| !it.contains("session_meta")).collect();
    let (session, mut out) = (rows.join("\n") + "\n", BufWriter::new(File::create(file).unwrap()));
    for round in 0..size.div_ceil(session.len()) {
        let mut text =
            session.replace(r#""parentUuid":null,"#, "").replace(r#""parentId":null,"#, "");
        for key in [
            "uuid",
            "parentUuid",
            "logicalParentUuid",
            "id",
            "parentId",
            "$rewindTo",
            "tool_use_id",
            "toolCallId",
            "call_id",
        ] {
            text = text.replace(&format!(r#""{key}":""#), &format!(r#""{key}":"{round}-"#));
        }
        out.write_all(text.as_bytes()).unwrap();
    }
}

fn median(transcript: &Transcript) -> Duration {
    let time = |_| {
        let start = Instant::now();
        let page = transcript.page(&Wanted { count: 50, ..Wanted::default() }).unwrap();
        assert!(page.messages.len() >= 50, "{} messages", page.messages.len());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort();
    times[RUNS / 2]
}
