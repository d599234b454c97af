//! `search`, through the server. The index's own tests are in `archive`.

use std::fs;
use std::path::PathBuf;

use rekindle_testkit::{Fake, Instance, until};
use serde_json::json;

use crate::assert_holds;

const INDEX: &str = "rekindle/state/index/conversations.db";

/// One from outside Rekindle, on that day of January 2020. Its messages are `m0`, `m1` and so on.
pub(crate) fn write_conversation(
    instance: &Instance,
    day: u8,
    directory: &str,
    said: &[impl AsRef<str>],
) -> PathBuf {
    let rows = said.iter().enumerate().map(|(number, text)| {
        let row = json!({
            "uuid": format!("m{number}"),
            "type": "user",
            "cwd": directory,
            "timestamp": format!("2020-01-{day:02}T12:00:00Z"),
            "message": { "content": text.as_ref() },
        });
        format!("{row}\n")
    });
    let name = format!("home/.claude/projects/p/{day:08}-0000-0000-0000-000000000000.jsonl");
    instance.write(&name, String::from_iter(rows))
}

/// The directories of the conversations that are found.
fn found(instance: &Instance, arguments: &str) -> Vec<String> {
    let all = instance.json(&format!("search {arguments}"))["conversations"].take();
    all.as_array().unwrap().iter().map(|it| it["directory"].as_str().unwrap().to_owned()).collect()
}

fn has_on_disk(instance: &Instance, text: &str) -> bool {
    let files = [INDEX.to_owned(), format!("{INDEX}-wal")].map(|it| fs::read(instance.path(it)));
    files.iter().flatten().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
}

#[test]
fn hits_are_filtered_printed_safely_and_opened_at_their_message() {
    let instance = Instance::default();
    write_conversation(
        &instance,
        1,
        "/work/api/src",
        &["before", "a \x1b]0;x\x07PELICAN(1)", "after"],
    );
    write_conversation(&instance, 9, "/work/apiary", &["the pelican flies"]);
    instance.run("conversations");
    assert!(!instance.path(INDEX).exists(), "nobody has searched");

    let (api, apiary) = ("/work/api/src", "/work/apiary");
    for (arguments, expected) in [
        ("pelican", &[apiary, api][..]),
        ("pelican --limit 1", &[apiary]),
        ("'pelican(1)'", &[api]),
        ("pelican --project /work/api", &[api]),
        ("pelican --project apiary", &[apiary]),
        ("pelican --since 2020-01-05", &[apiary]),
        ("pelican --until 2020-01-05 --agent claude", &[api]),
        ("pelican --since 7d", &[]),
        ("pelican --agent codex", &[]),
    ] {
        assert_eq!(found(&instance, arguments), expected, "{arguments}");
    }
    for wrong in ["' '", "pelican --since soon"] {
        assert_eq!(instance.error(2, &format!("search {wrong}"))["code"], "usage");
    }
    assert_holds(&instance.error(2, "search pelican --agent clawed").to_string(), "clawed");
    assert_eq!(instance.error(1, "search a --conversation none")["code"], "unknown_conversation");

    let printed = instance.run("search pelican --project api");
    assert_holds(&printed, "a ]0;x PELICAN(1)");
    let opened =
        instance.run(printed.lines().last().unwrap().trim().trim_start_matches("rekindle"));
    assert!(opened.contains("after") && !opened.contains("before"), "{opened}");
}

#[test]
fn a_pane_of_another_account_is_found_at_once_and_until_its_copy_is_forgotten() {
    let instance = Instance::default();
    Fake::plain(&instance, "bin/claude", 1);
    assert!(found(&instance, "hello").is_empty());
    instance
        .call("new --name a -- claude")
        .env("CLAUDE_CONFIG_DIR", instance.path("work"))
        .succeed();
    for word in ["zzfirst", "zzsecond"] {
        instance.run(&format!("prompt a {word} --wait"));
        assert_eq!(instance.json(&format!("search {word}"))["conversations"][0]["pane"], "p1");
    }
    let agent = instance.show("a")["agent"].take();
    instance.run("close a");
    fs::remove_file(agent["transcript"].as_str().unwrap()).unwrap();
    assert_eq!(found(&instance, "zzsecond").len(), 1);
    instance.run(&format!("forget {}", agent["conversation"]));
    assert!(!has_on_disk(&instance, "zzfirst") && found(&instance, "zzfirst").is_empty());
}

#[test]
fn a_deleted_transcript_is_forgotten_with_no_search_and_a_damaged_index_is_built_again() {
    let instance = Instance::default();
    let files = [(1, "zzone"), (2, "zztwo")]
        .map(|it| (write_conversation(&instance, it.0, "/", &[it.1]), it.1));
    write_conversation(&instance, 3, "/kept", &["pelican"]);
    assert_eq!(found(&instance, "pelican"), ["/kept"]);
    for (file, word) in files {
        until("the index has it", || has_on_disk(&instance, word));
        fs::remove_file(file).unwrap();
        until("the index has forgotten it", || !has_on_disk(&instance, word));
        instance.run("server restart");
    }
    let index = rusqlite::Connection::open(instance.path(INDEX)).unwrap();
    index.execute("UPDATE texts SET packed = x'ffffffff00'", []).unwrap();
    drop(index);
    assert_eq!(found(&instance, "pelican"), ["/kept"]);
}
