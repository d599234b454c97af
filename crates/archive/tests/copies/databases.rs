use std::fs;
use std::path::Path;

use rusqlite::Connection;

use crate::{Place, traffic_of};

const SCHEMA: &str = "
    CREATE TABLE credential (secret TEXT);
    CREATE TABLE project (id TEXT PRIMARY KEY);
    CREATE TABLE session (id TEXT PRIMARY KEY, project_id TEXT, directory TEXT);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, data TEXT);
    CREATE INDEX by_session ON message (session_id);
    INSERT INTO credential VALUES ('hunter2');
    INSERT INTO project VALUES ('p');
    INSERT INTO session VALUES ('ses_a', 'p', '/old'), ('ses_b', 'p', '/old');
    INSERT INTO message VALUES ('1', 'ses_a', 'one'), ('2', 'ses_b', 'other'), ('3', 'ses_a', 'two');";

fn kept() -> Place {
    let place = Place::new("opencode", "ses_a", "opencode.db");
    change(&place, SCHEMA);
    place.keep();
    place
}

fn change(place: &Place, statements: &str) {
    Connection::open(&place.file).unwrap().execute_batch(statements).unwrap();
}

fn messages(database: &Path) -> String {
    let select = "SELECT coalesce(group_concat(data, ' ' ORDER BY id), '') FROM message";
    Connection::open(database).unwrap().query_row(select, [], |row| row.get(0)).unwrap()
}

#[test]
fn the_copy_has_its_own_rows_as_they_change_and_no_others() {
    let place = kept();
    change(&place, "UPDATE message SET data = 'TWO' WHERE id = '3'");
    change(&place, "INSERT INTO message VALUES ('4', 'ses_a', 'three')");
    place.keep();
    assert_eq!(messages(&place.copy()), "one TWO three");
    assert!(!String::from_utf8_lossy(&fs::read(place.copy()).unwrap()).contains("hunter2"));
}

#[test]
fn lost_rows_are_put_back_unless_the_conversation_has_gone_another_way() {
    let undone =
        "DELETE FROM message WHERE id = '3'; INSERT INTO message VALUES ('4', 'ses_a', 'new')";
    for (loss, expected) in [
        ("", "one other two"),
        ("DELETE FROM message WHERE id = '3'", "one other two"),
        ("DELETE FROM message WHERE session_id = 'ses_a'; DELETE FROM session", "one other two"),
        (undone, "one other new"),
    ] {
        let place = kept();
        change(&place, loss);
        place.put_back();
        assert_eq!(messages(&place.file), expected, "{loss}");
    }
}

#[test]
fn a_database_that_is_empty_or_gone_is_made_again() {
    for is_gone in [false, true] {
        let place = kept();
        if is_gone { fs::remove_file(&place.file) } else { fs::write(&place.file, "") }.unwrap();
        place.keep();
        assert!(place.put_back());
        assert_eq!(messages(&place.file), "one two");
    }
}

#[test]
fn a_database_of_another_channel_or_of_the_users_choice_is_kept_and_put_back() {
    for (name, chosen) in [("opencode-dev.db", ""), ("my/chats", "my/chats")] {
        let mut place = Place::new("opencode", "ses_a", &format!("opencode/{name}"));
        let data = place.source.home.display().to_string();
        let variables = [("XDG_DATA_HOME".into(), data), ("OPENCODE_DB".into(), chosen.into())];
        place.source.home = place.source.adapter.home(&variables.into()).unwrap();
        change(&place, SCHEMA);
        place.keep();
        change(&place, "DELETE FROM message WHERE session_id = 'ses_a'; DELETE FROM session");
        assert!(place.put_back(), "{name}");
        assert_eq!(messages(&place.file), "one other two", "{name}");
    }
}

#[test]
fn the_copy_follows_a_new_schema() {
    let place = kept();
    change(
        &place,
        "ALTER TABLE message ADD cost; INSERT INTO message VALUES ('4', 'ses_a', 'three', 1)",
    );
    place.keep();
    assert_eq!(messages(&place.copy()), "one two three");
}

#[test]
fn a_turn_costs_little_more_in_a_long_conversation() {
    let [short, long] = [500, 50_000].map(|rows| {
        let place = kept();
        let fill = format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
             INSERT INTO message SELECT printf('m%08d', i), 'ses_a', printf('%200d', i) FROM n"
        );
        change(&place, &fill);
        place.keep();
        change(&place, "INSERT INTO message VALUES ('z', 'ses_a', 'last')");
        let traffic = traffic_of(|| place.keep());
        assert!(messages(&place.copy()).ends_with(" last"));
        traffic
    });
    assert!(long < 2 * short, "{short} bytes for a short one, and {long} for a long one");
}

#[test]
fn a_key_that_another_conversation_has_taken_is_not_taken_back() {
    let place = kept();
    change(&place, "DELETE FROM session; DELETE FROM message");
    change(&place, "INSERT INTO message VALUES ('1', 'ses_c', 'theirs')");
    assert!(place.copies().put_back(&place.source).is_err());
    assert_eq!(messages(&place.file), "theirs");
}
