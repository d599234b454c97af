//! A database that is damaged, or too new.

use std::fs;

use rekindle_testkit::{Fake, Instance, files_below, until};

use crate::{assert_holds, chat, conversation};

const DATABASE: &str = "rekindle/state/rekindle.db";
const COPY: &str = "rekindle/state/rekindle.db.good";

fn open(instance: &Instance, name: &str) -> rusqlite::Connection {
    rusqlite::Connection::open(instance.path(name)).unwrap()
}

fn copy_with_two_panes(instance: &Instance) -> Vec<u8> {
    let count =
        || open(instance, COPY).query_row("SELECT count(*) FROM panes", [], |row| row.get(0));
    until("the copy has both", || instance.path(COPY).exists() && count() == Ok(2));
    fs::read(instance.path(COPY)).unwrap()
}

/// What the file is made into, and its good copy.
fn recovers_from(damage: fn(Vec<u8>) -> Vec<u8>, damage_to_copy: fn(Vec<u8>) -> Vec<u8>) {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 4);
    instance.configure(
        "notifications.command = 'echo \"$REKINDLE_NOTIFICATION_BODY\" >>\"$HOME/told\"'",
    );
    chat(&instance, "early", "claude --model m");
    instance.run("new --name closed");
    let copy = copy_with_two_panes(&instance);

    instance.run("close closed");
    instance.run("prompt early /clear");
    instance.run("prompt early again --wait");
    let conversations = [conversation(&instance, "early"), chat(&instance, "late", "claude")];
    let told = || instance.read("home/told").unwrap_or_default();
    until("all is delivered", || told().lines().count() == 3);
    instance.power_off();
    open(&instance, DATABASE).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let damaged = damage(fs::read(instance.path(DATABASE)).unwrap());
    instance.write(DATABASE, &damaged);
    instance.write(COPY, damage_to_copy(copy));

    assert_eq!(instance.json("ls").as_array().unwrap().len(), 2);
    let mut resumed = [2, 3].map(|index| claude.invocation(index).own_args().join(" "));
    resumed.sort_by_key(|it| !it.contains("--model"));
    let [early, late] = &conversations;
    assert_eq!(resumed, [format!("--resume {early} --model m"), format!("--resume {late}")]);
    assert_eq!(instance.run("prompt late more --wait"), "re: more\n");
    until("the damage and the new turn are delivered", || told().lines().count() >= 5);
    assert_eq!((told().matches("re: ").count(), told().matches("were recovered").count()), (4, 1));
    let kept = files_below(&instance.path("rekindle/state"));
    assert!(
        kept.iter()
            .any(|it| it.to_str().unwrap().contains("damaged") && fs::read(it).unwrap() == damaged)
    );
    assert_eq!(instance.error(1, "events --since 3")["code"], "cursor_expired");
    assert_eq!(instance.run("new"), "p4\n");
}

#[test]
fn one_with_a_damaged_page_is_set_aside_for_its_good_copy() {
    recovers_from(
        |mut bytes| {
            bytes[8192..12288].fill(0x55);
            bytes
        },
        |copy| copy,
    );
}

#[test]
fn an_empty_one_is_not_taken_for_a_new_one() {
    recovers_from(|_| Vec::new(), |copy| copy);
}

#[test]
fn with_a_damaged_copy_too_the_journals_are_enough() {
    recovers_from(|bytes| bytes[100..].to_vec(), |copy| copy[..5000].to_vec());
}

#[test]
fn a_newer_format_is_refused_untouched_and_its_panes_run_on() {
    let instance = Instance::default();
    instance.run("new -- cat");
    let pane = instance.show("p1")["pid"].take();
    instance.kill_server();
    open(&instance, DATABASE).pragma_update(None, "user_version", 999).unwrap();
    fs::remove_file(instance.path("rekindle/state/bin/rekindle")).unwrap();
    let contents =
        || [DATABASE, "rekindle/state/bin/rekindle"].map(|it| fs::read(instance.path(it)).ok());
    let before = contents();
    assert_holds(instance.error(1, "ls")["hint"].as_str().unwrap(), "upgrade Rekindle");
    assert!(contents() == before && rekindle_testkit::is_running(&pane));
}

#[test]
fn a_recovery_that_is_cut_short_is_finished_by_the_next_server() {
    let instance = Instance::default();
    let claude = Fake::plain(&instance, "bin/claude", 1);
    chat(&instance, "a", "claude");
    instance.run("prompt a @hang");
    instance.run("prompt a once --queue");
    instance.run("new --name closed");
    let copy = copy_with_two_panes(&instance);
    instance.run("close closed");
    instance.run("interrupt a");
    instance.await_field("a", "/message", "re: once");
    instance.kill_server();
    open(&instance, DATABASE).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    instance.write(DATABASE, "damaged ".repeat(999));
    instance.write(COPY, copy);

    // It gets as far as putting the copy in place, and then cannot install itself.
    let program = instance.path("rekindle/state/bin/rekindle");
    fs::remove_file(&program).and_then(|()| fs::create_dir(&program)).unwrap();
    instance.error(1, "ls");
    fs::remove_dir(program).unwrap();
    instance.run("prompt a last --wait");
    assert_eq!(claude.prompts(), ["hello", "@hang", "once", "last"]);
    assert_eq!(instance.json("ls").as_array().unwrap().len(), 1);
    assert_holds(&instance.run("inbox"), "The database was damaged");
}
