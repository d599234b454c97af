//! Renews `recordings/run` in an agent's folder, from one session with its real program.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::{Adapter, Catalog};
use rekindle_chat::usage::Meter;
use rekindle_chat::{Found, Listing, Transcript, is_database};
use rekindle_testkit::{Instance, RealAgent};
use rusqlite::types::ValueRef;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::run::Run;

/// The conformance suite looks at the screen wherever the output has this.
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
/// A longer text is its maker's instructions to the model, which are not ours to keep.
const MOST_WORDS: usize = 16;
const LONGEST_LIST_OF_TOOLS: usize = 400;

pub(crate) fn renew(agent: &RealAgent) {
    let instance = Instance::in_fixed_place(&agent.name);
    let recorded = instance.directory("rekindle/state/recordings");
    let run = Run::within(instance, agent);
    let mut pauses = Vec::new();
    play_session(&run, &mut || pauses.push(recorded.join("p1.raw").metadata().unwrap().len()));
    run.power_off();

    let target = agent.folder().join("recordings/run");
    _ = fs::remove_dir_all(&target);
    let output = with_frames(&fs::read(recorded.join("p1.raw")).unwrap(), &pauses);
    let output = compress_to_vec(&output[..], CompressionLevel::Fastest);
    write(&target.join("screens/120x40-session.raw.zst"), output);
    if recorded.join("p1.jsonl").exists() {
        write(&target.join("hooks/session.jsonl"), shortened(&recorded.join("p1.jsonl")));
    }
    copy_transcripts(&run, &target.join("home"));
}

/// Does all that the agent can, and calls `pause` wherever its screen is worth a look.
fn play_session(run: &Run<'_>, pause: &mut dyn FnMut()) {
    let agent = run.agent;
    run.start("");
    pause();
    run.run("prompt a '%think thought' --wait");
    if agent.can("answer") {
        for (command, choice) in [("echo yes | tee allowed", "allow"), ("touch denied", "deny")] {
            run.is_asked(&format!("%run {command}"));
            pause();
            run.run(&format!("answer a {choice}"));
            run.run("wait a --until done,idle");
            pause();
        }
    }
    if agent.can("answer") || !agent.can("request") {
        run.uses_tool("%run touch made; exit 3");
        run.uses_tool(&run.expand("%patch ~/project/new.txt"));
    }
    if agent.can("question") {
        run.is_asked("%ask Which colour?");
        run.decision_with("Blue");
        pause();
        run.run("answer a Blue");
        run.run("wait a --until done");
    }
    if agent.can("error") {
        run.error(1, "prompt a '%error 400' --wait");
        pause();
    }
    if agent.can("interrupt") {
        run.interrupt_a_turn();
        pause();
    }
    if agent.can("switch") {
        run.run(&format!("prompt a '{}'", agent.usage.new));
    }
    run.say("last");
    pause();
}

/// An agent that marks no frames gets one at each pause.
fn with_frames(output: &[u8], pauses: &[u64]) -> Vec<u8> {
    let has_frames = output.windows(END_OF_FRAME.len()).any(|it| it == END_OF_FRAME);
    let mut marked = output.to_vec();
    for &at in pauses.iter().rev().filter(|_| !has_frames) {
        marked.splice(at as usize..at as usize, END_OF_FRAME.iter().copied());
    }
    marked
}

pub(crate) fn copy_transcripts(run: &Run<'_>, target: &Path) {
    let adapter = Catalog::default().of_binary(&run.agent.program).unwrap();
    let home = run.home();
    let mut files = Vec::new();
    for Found { view, file } in Listing::default().scan(&adapter, &home) {
        let mut meter = Meter::default();
        meter.read(&Transcript::at(&adapter, &view.id, file.clone()), drop);
        files.extend(meter.other_files());
        let places = file.ancestors().skip(1).take_while(|it| it.starts_with(&home));
        let named =
            places.flat_map(|place| run.agent.usage.recorded.iter().map(|it| place.join(it)));
        files.extend(named.flat_map(files_at).chain([file.clone()]));
    }
    for file in files {
        let copy = target.join(file.strip_prefix(&home).unwrap());
        match is_database(&file) {
            true => write(&copy.with_added_extension("jsonl"), rows_of(&file, &adapter, run.agent)),
            false => write(&copy, shortened(&file)),
        }
    }
}

/// The file itself, or all that are below a directory.
fn files_at(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flatten().flat_map(|it| files_at(it.path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then_some(path)),
    }
}

/// A file of JSON values, one to a line, without long texts. Any other file stays as it is.
fn shortened(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let lines = values.map(|value| value.map(|it| format!("{}\n", shorten(it))));
    lines.collect::<Result<_, _>>().unwrap_or(text.clone())
}

fn shorten(value: Value) -> Value {
    match value {
        Value::String(text) => match serde_json::from_str(&text) {
            Ok(inner @ (Value::Array(_) | Value::Object(_))) => shorten(inner).to_string().into(),
            _ => shorten_text(text).into(),
        },
        Value::Array(items) => items.into_iter().map(shorten).collect(),
        Value::Object(fields) => {
            let is_tool_list = |name: &str, value: &Value| {
                name.to_lowercase().contains("tools")
                    && value.to_string().len() > LONGEST_LIST_OF_TOOLS
            };
            let kept = fields.into_iter().filter(|(name, value)| !is_tool_list(name, value));
            kept.map(|(name, value)| (name, shorten(value))).collect()
        }
        other => other,
    }
}

/// Of a long text, the lines that are a tag or that hold a prompt are kept, for its structure.
fn shorten_text(text: String) -> String {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let installed = repository.join("crates/testkit/agents/installed").canonicalize().unwrap();
    let text = text.replace(installed.to_str().unwrap(), "/opt");
    let text = text.replace(repository.to_str().unwrap(), "/src");
    if text.split_whitespace().count() <= MOST_WORDS {
        return text;
    }
    let is_kept = |line: &&str| line.len() < 80 && (line.starts_with('<') || line.contains('%'));
    let mut lines = Vec::from_iter(text.lines().map(|it| if is_kept(&it) { it } else { "…" }));
    lines.dedup();
    lines.join("\n")
}

/// Each row of each table as a line of JSON, with the table's name in the field `table`. If the
/// manifest lists tables, the others are left out, unless `mock.toml` has them recorded.
fn rows_of(database: &Path, agent: &Adapter, real: &RealAgent) -> String {
    let is_kept = |name: &String| {
        real.usage.recorded.contains(name)
            || agent.database().is_none_or(|it| it.tables.iter().any(|table| table.name == *name))
    };
    let db = rusqlite::Connection::open(database).unwrap();
    let listing =
        "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    let mut listing = db.prepare(listing).unwrap();
    let mut lines = String::new();
    for table in listing.query_map([], |row| row.get(0)).unwrap().flatten().filter(is_kept) {
        let mut select = db.prepare(&format!("SELECT * FROM \"{table}\"")).unwrap();
        let columns = Vec::from_iter(select.column_names().map(str::to_owned));
        let mut rows = select.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let mut line = json!({ "table": table });
            for (index, column) in columns.iter().enumerate() {
                line[column] = match row.get_ref(index).unwrap() {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) => number.into(),
                    ValueRef::Text(it) => String::from_utf8_lossy(it).into(),
                    // It may be SQLite's binary form of JSON.
                    ValueRef::Blob(it) => db
                        .query_row("SELECT json(?)", [it], |row| row.get::<_, String>(0))
                        .map_or_else(|_| String::from_utf8_lossy(it).into(), Value::from),
                };
            }
            lines += &format!("{}\n", shorten(line));
        }
    }
    lines
}

fn write(file: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, contents).unwrap();
}
