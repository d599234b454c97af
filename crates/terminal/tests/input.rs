//! What a terminal sends, on its way to a program.
#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use rekindle_terminal::input::{Input, Key, Reader, Reply};
use rekindle_terminal::{Modes, Rgb, Slot, Switches};

fn read(text: &str) -> Vec<Input> {
    Reader::default().feed(text.as_bytes())
}

fn names(text: &str) -> String {
    let name = |input: Input| match input {
        Input::Key(stroke) => stroke.key.map_or("-".to_owned(), |key| key.to_string()),
        other => format!("{other:?}"),
    };
    read(text).into_iter().map(name).collect::<Vec<_>>().join(" ")
}

fn relayed(text: &str, modes: Modes) -> String {
    let encode = |input: Input| match input {
        Input::Key(stroke) => stroke.encode(modes),
        Input::Mouse(mouse) => mouse.encode(modes),
        _ => Vec::new(),
    };
    String::from_utf8(read(text).into_iter().flat_map(encode).collect()).unwrap()
}

#[test]
fn a_key_has_one_name_in_every_encoding() {
    assert_eq!(
        names("\x02\x1b[98;5u\x1b[27;5;98~\x1b[98;133u\x1b[1080::98;5u"),
        ["C-b"; 5].join(" ")
    );
    assert_eq!(names("%\x1b[53:37;2u\x1b[27;2;37~D\x1b[100;2u"), "% % % D D");
    assert_eq!(names("\x1b[A\x1bOA\x1b[1;1:2A\x1b[57419u\x1b[1;3A"), "Up Up Up Up M-Up");
    assert_eq!(names("\x1bx\x1b[Z\x1b[6~\0日\x1b[97;6u"), "M-x S-Tab PageDown C-Space 日 C-S-a");
    assert_eq!(names("\x1b[98;5:3u\x1b[57441;2u"), "- -", "a release, and Shift by itself");
}

#[test]
fn a_key_is_translated_only_where_its_dialect_is_not_spoken() {
    let typed = "\x1b[13;2u\x1b[27;2;13~\x1b[13;2:3u\x1b[99;5u\n";
    let kitty = Modes { kitty_keys: 3, ..Modes::default() };
    assert_eq!(relayed(typed, kitty), "\x1b[13;2u\x1b[13;2u\x1b[13;2:3u\x1b[99;5u\n");
    let xterm = Modes { other_keys: 1, ..Modes::default() };
    assert_eq!(relayed(typed, xterm), "\x1b[27;2;13~\x1b[27;2;13~\x03\n");
    assert_eq!(relayed(typed, Modes::default()), "\r\r\x03\n");
    assert_eq!(relayed("\x1b", kitty), "\x1b[27u");
    assert_eq!(
        relayed("\x1b[1089::99;5:2u", kitty),
        "\x1b[1089;5:2u",
        "it asked for no alternates"
    );
}

#[test]
fn some_keys_need_an_extended_encoding() {
    let is_old = |name: &str| name.parse::<Key>().unwrap().has_legacy_form();
    assert!(["C-a", "M-X", "C-Up", "S-Tab", "F5", "M-Enter", "C-\\"].into_iter().all(is_old));
    assert!(!["C-S-a", "S-Enter", "C-1", "C-i", "Super-k"].into_iter().any(is_old));
}

#[test]
fn a_lone_escape_does_not_wait_but_one_that_ends_a_burst_does() {
    assert_eq!(names("\x1b"), "Esc");
    let mut reader = Reader::default();
    assert_eq!(reader.feed(b"\x1b[<35;1;1M\x1b").len(), 1);
    assert!(matches!(reader.feed(b"[<35;2;1M")[..], [Input::Mouse(_)]));
    reader.feed(b"a\x1b");
    assert!(reader.patience().is_some() && reader.flush() == read("\x1b"));
}

#[test]
fn the_mouse_reaches_a_program_in_the_form_and_the_detail_that_it_chose() {
    let moves = "\x1b[<0;3;4M\x1b[<32;4;4M\x1b[<0;4;4m\x1b[<35;5;4M";
    let with = |switches| relayed(moves, Modes { switches, ..Modes::default() });
    assert_eq!(with(Switches::MOUSE_MOTION | Switches::MOUSE_SGR), moves);
    assert_eq!(with(Switches::MOUSE_CLICK), "\x1b[M #$\x1b[M#$$");
    assert_eq!(with(Switches::MOUSE_SGR), "");
}

#[test]
fn replies_are_never_keys() {
    let replies = "\x1b]11;rgb:ffff/8080/00\x07\x1b]4;1;rgb:f/0/0\x1b\\\x1bP0$r\x1b\\\x1b[?62c";
    let expected = [
        Reply::Color(Slot::Background, Rgb(255, 128, 0)),
        Reply::Color(Slot::Indexed(1), Rgb(255, 0, 0)),
        Reply::Attributes,
    ];
    assert_eq!(read(replies), expected.map(Input::Reply));
}

const PIECES: &[&str] =
    &["a", "é", "\x02", "\x1b[13;2u", "\x1b[200~x\x02d\x1b[\r\x1b[201~", "\x1b[<0;1;2M", "\x1bOP"];

proptest! {
    #[test]
    fn where_a_read_ends_makes_no_difference(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 1..12),
        size in 2..9usize,
    ) {
        let (text, mut reader) = (pieces.concat(), Reader::default());
        let inputs: Vec<_> = text.as_bytes().chunks(size).flat_map(|it| reader.feed(it)).collect();
        prop_assert_eq!(inputs.len(), pieces.len());
        prop_assert_eq!(inputs, read(&text));
    }

    #[test]
    fn any_bytes_are_read_to_their_end(
        bytes in prop::collection::vec(
            prop_oneof![any::<u8>(), prop::sample::select(&b"\x1b\x1b[[<M;:19~u]P$"[..])],
            0..64,
        ),
    ) {
        let mut reader = Reader::default();
        for input in reader.feed(&bytes).into_iter().chain(reader.flush()) {
            if let Input::Key(stroke) = input {
                stroke.encode(Modes { other_keys: 1, ..Modes::default() });
            }
        }
        prop_assert_eq!(reader.patience(), None);
    }
}

fn commands(text: &str) -> String {
    let name = |input: Input| match input {
        Input::Key(stroke) => stroke.command().unwrap().to_string(),
        other => panic!("{other:?}"),
    };
    read(text).into_iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_command_goes_by_its_place_in_any_alphabet() {
    // Russian, Ukrainian, Greek, Hebrew, Arabic, Korean and Thai, from a terminal that sends only text.
    assert_eq!(commands("сВхЖіψבؤㅊแ"), "c D [ : s c c c c c");
    assert_eq!(commands("ябюφמوㅡฝ"), "z , . f n , m /");
    assert_eq!(commands("\x1b[27;5;1080~\x1bи"), "C-b M-b");
    assert_eq!(commands("ცი"), "c i", "Georgian");
    // Georgian, a Bulgarian key that Russian has elsewhere, and German, from one that tells the place.
    assert_eq!(commands("\x1b[4330::99u\x1b[1089::105u\x1b[246:214:59;2;214u"), "c i :");
    assert_eq!(commands("\x1b[59::113;;59u\x1b[47::113;;47u"), "q q", "Greek and Hebrew");
    assert_eq!(commands("\x1b[106::99;;106u"), "j", "a Latin letter is itself, as on Dvorak");
    assert_eq!(commands("\x1b[56;;91u\x1b[100;65;68u"), "[ D", "AltGr and Caps Lock count");
}

#[test]
fn a_program_gets_plain_text_for_a_key_that_was_reported_in_full() {
    let typed = "\x1b[57441;2u\x1b[1089:1057:99;2;1057u\x1b[97;;97u\x1b[13u\x1b[27u";
    let with = |kitty_keys| relayed(typed, Modes { kitty_keys, ..Modes::default() });
    assert_eq!(
        (with(0), with(1), with(29)),
        ("Сa\r\x1b".into(), "Сa\r\x1b[27u".into(), typed.into())
    );
}
