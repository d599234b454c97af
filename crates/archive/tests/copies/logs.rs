use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use rekindle_archive::Source;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::{ID, Place, traffic_of};

const KEPT: &str = "{\"n\":1}\n{\"n\":2}\n";

fn kept(agent: &str, name: &str, text: &str) -> Place {
    let place = Place::new(agent, ID, name);
    fs::write(&place.file, text).unwrap();
    place.keep();
    place
}

fn claude(text: &str) -> Place {
    kept("claude", &format!("projects/p/{ID}.jsonl"), text)
}

#[test]
fn only_a_file_that_is_missing_empty_or_cut_short_is_put_back() {
    let (longer, zeroed) =
        (format!("{KEPT}{{}}\n"), format!("{}{}", &KEPT[..5], "\0".repeat(4000)));
    for (left, is_mended) in [
        (None, true),
        (Some(""), true),
        (Some(&KEPT[..11]), true),
        (Some(&zeroed), true),
        (Some(KEPT), false),
        (Some(&longer), false),
        (Some("{\"n\":9}\n"), false),
        (Some("{\"n\":9}\n{\"n\":9}\n{\"n\":9}\n"), false),
    ] {
        let place = claude(KEPT);
        match left {
            Some(text) => fs::write(&place.file, text).unwrap(),
            None => fs::remove_dir_all(&place.source.home).unwrap(),
        }
        assert_eq!(place.put_back(), is_mended, "{left:?}");
        let expected = left.filter(|_| !is_mended).unwrap_or(KEPT);
        assert_eq!(fs::read_to_string(&place.file).unwrap(), expected, "{left:?}");
    }
}

#[test]
fn a_copy_is_not_cut_short_with_its_file_nor_lost_when_that_is_begun_again() {
    let place = claude(KEPT);
    fs::write(&place.file, &KEPT[..4]).unwrap();
    place.keep();
    assert_eq!(fs::read_to_string(place.copy()).unwrap(), KEPT);

    fs::write(&place.file, "{\"n\":3}\n").unwrap();
    place.keep();
    let copies = [place.copy(), place.copy().with_added_extension("earlier")];
    assert_eq!(copies.map(|it| fs::read_to_string(it).unwrap()), ["{\"n\":3}\n", KEPT]);
}

#[test]
fn a_turn_costs_the_same_however_long_the_transcript_is() {
    let [short, long] = [10_000, 1_000_000].map(|rows| {
        let place = claude(&KEPT.repeat(rows));
        fs::File::options().append(true).open(&place.file).unwrap().write_all(b"{}\n").unwrap();
        let traffic = traffic_of(|| place.keep());
        assert!(fs::read(place.copy()).unwrap() == fs::read(&place.file).unwrap());
        traffic
    });
    assert!(long < short + 100, "{short} bytes for a short one, and {long} for a long one");
}

#[test]
fn a_compressed_rollout_is_kept_and_counts_as_present() {
    let mut place = Place::new("codex", ID, &format!("sessions/2026/01/01/rollout-t-{ID}.jsonl"));
    let packed = place.file.with_added_extension("zst");
    fs::write(&packed, compress_to_vec(KEPT.as_bytes(), CompressionLevel::Fastest)).unwrap();
    place.source.store = Some(packed.clone());
    place.keep();
    assert!(!place.put_back() && !place.file.exists());

    fs::write(&packed, "").unwrap();
    assert!(place.put_back());
    assert_eq!(fs::read_to_string(&place.file).unwrap(), KEPT);
}

#[test]
fn a_file_that_the_agent_has_moved_is_not_put_back_twice() {
    let place = claude(KEPT);
    let moved = place.source.home.join(format!("projects/{ID}.jsonl"));
    fs::rename(&place.file, &moved).unwrap();
    assert!(
        !place.copies().put_back(&Source { store: Some(moved), ..place.source.clone() }).unwrap()
    );
    assert!(!place.file.exists());
}

#[test]
fn copies_are_private_and_go_with_their_conversation() {
    let place = claude(KEPT);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&place.copy()), mode(&place.archive().0)], [0o600, 0o700]);
    place.archive().retain(|agent, id| (agent, id) == ("claude", ID)).unwrap();
    assert!(place.copies().exist());
    place.archive().retain(|_, _| false).unwrap();
    assert!(!place.copies().exist() && place.file.exists());
}

#[test]
fn a_first_prompt_is_kept_until_the_transcript_has_one() {
    let place = claude("{\"type\":\"mode\"}\n");
    place.copies().keep_prompt("fix it").unwrap();
    place.keep();
    assert_eq!(place.copies().unsaved_prompt(&place.source).as_deref(), Some("fix it"));
    fs::write(
        &place.file,
        "{\"uuid\":\"u\",\"type\":\"user\",\"message\":{\"content\":\"fix it\"}}\n",
    )
    .unwrap();
    place.keep();
    assert_eq!(place.copies().prompt(), None);
}

#[test]
fn a_first_prompt_that_was_a_command_is_not_given_again_once_it_has_been_answered() {
    let place = claude(
        r#"{"uuid":"a","type":"assistant","message":{"content":[{"type":"text","text":"on it"}]}}
"#,
    );
    place.copies().keep_prompt("/deploy").unwrap();
    assert_eq!(place.copies().unsaved_prompt(&place.source), None);
}

#[test]
fn a_header_is_told_of_a_new_directory_and_the_rest_stays() {
    let place =
        kept("pi", &format!("sessions/p/t_{ID}.jsonl"), &format!("{{\"cwd\":\"/old\"}}\n{KEPT}"));
    place.source.relocate("/new").unwrap();
    assert_eq!(fs::read_to_string(&place.file).unwrap(), format!("{{\"cwd\":\"/new\"}}\n{KEPT}"));
}
