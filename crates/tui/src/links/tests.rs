use rekindle_terminal::{Size, Terminal};

use super::*;

const USUAL: Wrapping = Wrapping { cols: 30, at_marks: false };
const URL: &str = "https://example.invalid/a/b?c=1,2&d=(3)&e=0123456789012345678901234567890";

fn lines(output: &str) -> Vec<Line> {
    lines_in(USUAL.cols, output)
}

fn lines_in(cols: usize, output: &str) -> Vec<Line> {
    let mut terminal = Terminal::new(Size { cols: cols as u16, rows: 9 }, Vec::new());
    terminal.feed(output.replace('\n', "\r\n").as_bytes());
    terminal.screen().lines
}

fn word(output: &str, point: Point) -> String {
    let passage = Passage::around(&lines(output), point.0, USUAL);
    passage.text[passage.word_at(point).unwrap_or_default()].to_owned()
}

#[test]
fn an_address_is_whole_from_any_of_its_rows_however_it_was_wrapped() {
    let by_an_agent = format!("● {}\n  {}\n  {}).", &URL[..26], &URL[26..52], &URL[52..]);
    for output in [format!("日本 (see {URL})."), format!("{:24}{URL}", ""), by_an_agent] {
        let lines = lines(&output);
        let found = WrappedAddresses::on(&lines, 0..9, USUAL);
        let mut linked = String::new();
        for (row, columns, address) in &found.parts {
            assert_eq!(address, URL);
            assert_eq!(
                Link::at(&lines, (*row, columns.start), USUAL),
                Some(Link::Address(URL.into()))
            );
            let line = found.marked(*row, &lines[*row]).unwrap();
            linked.extend(line.spans().filter(|it| it.link == Some(URL)).map(|it| it.text));
        }
        assert_eq!(linked, URL, "{output}");
    }
}

#[test]
fn a_long_hash_is_one_word_and_words_that_merely_meet_are_two() {
    let hash = "0123456789abcdef0123456789abcdef01234567";
    assert_eq!(word(&format!("commit {hash} (main)"), (1, 2)), hash);
    assert_eq!(word(&format!("  {}\n  {}", &hash[..28], &hash[28..]), (0, 5)), hash);
    assert_eq!(word("  a line that is full of words\n  and more", (0, 27)), "words");
    assert_eq!(word("a.rs:42:3: oops", (0, 0)), "a.rs:42:3");
    let listed = "crates/tui/src/links/passage.rs";
    assert_eq!(word(&format!("{}\nREADME.md", &listed[..30]), (0, 3)), listed[..30]);
    assert_eq!(word(&format!("  {0}\n  {0}", &listed[..27]), (0, 3)), listed[..27]);
}

#[test]
fn what_follows_a_whole_address_is_not_joined_to_it() {
    let address = "https://example.invalid/12";
    for next in
        ["Then run", "- next", "before it", "and a row that is still longer", "https://b.invalid"]
    {
        assert_eq!(word(&format!("  {address}\n  {:.28}", next), (0, 5)), address, "{next}");
    }
    assert_eq!(
        word(&format!("  {address}\n  ?to=http://b",), (0, 5)),
        format!("{address}?to=http://b")
    );
    let result = format!("  ⎿ \u{a0}{}\n     {}", &URL[..25], &URL[25..40]);
    assert_eq!(word(&result, (0, 9)), URL[..40]);
}

#[test]
fn a_programs_own_link_is_not_extended() {
    let own = "  \x1b]8;;https://a.invalid\x07https://example.invalid/12\x1b]8;;\x07\n  today";
    assert!(WrappedAddresses::on(&lines(own), 0..9, USUAL).parts.is_empty());
}

/// As OpenCode 1.19.5 drew them.
#[test]
fn what_an_agent_has_cut_after_punctuation_is_whole() {
    let reply = "     ZZ I changed the code in packages/storefront/src/components/checkout/
     PaymentMethodSelector.tsx:42 as described at https://github.invalid/
     example-org/storefront/blob/0123456789abcdef0123456789abcdef01234567/
     packages/storefront/README.md and also more at src/
     short/
     list/";
    let prompt = "  ┃  and also some more words to go at https://docs.example.invalid/guides/
  ┃  getting-started/installing-on-linux/step?with=a&query=string#and-a-
  ┃  fragment before merging.";
    let word = |output, at_marks, point: Point| {
        let passage =
            Passage::around(&lines_in(78, output), point.0, Wrapping { cols: 78, at_marks });
        passage.text[passage.word_at(point).unwrap()].to_owned()
    };
    let folder = "packages/storefront/src/components/checkout/";
    assert_eq!(word(reply, false, (1, 60)), "https://github.invalid/");
    assert_eq!(word(reply, true, (0, 40)), format!("{folder}PaymentMethodSelector.tsx:42"));
    assert_eq!(
        word(reply, true, (2, 9)),
        "https://github.invalid/example-org/storefront/blob/\
         0123456789abcdef0123456789abcdef01234567/packages/storefront/README.md"
    );
    assert_eq!(word(reply, true, (4, 6)), "short/");
    let rows_begin_alike =
        "     ZZ I changed it as described at https://github.invalid/example-org/
     storefront/blob/0123456789abcdef0123456789abcdef01234567/packages/
     storefront/README.md and more.";
    assert!(word(rows_begin_alike, true, (0, 50)).ends_with("/packages/storefront/README.md"));
    assert_eq!(
        word(prompt, true, (2, 6)),
        "https://docs.example.invalid/guides/\
         getting-started/installing-on-linux/step?with=a&query=string#and-a-fragment"
    );
}

#[test]
fn a_path_has_the_line_that_is_printed_after_it() {
    for (output, path, line) in [
        ("at src/a.rs:12:3: oops", "src/a.rs", 12),
        ("Edit(src/a.rs)", "src/a.rs", 1),
        ("  ⎿ \u{a0}src/a.rs", "src/a.rs", 1),
        ("Edit(app/(auth)/[id]/a.tsx)", "app/(auth)/[id]/a.tsx", 1),
        ("error:src/a.rs:4", "src/a.rs", 4),
        ("   Makefile:12", "Makefile", 12),
        ("--in=src/a.rs", "src/a.rs", 1),
        ("in **src/a.rs**", "src/a.rs", 1),
        ("in ‘src/a.rs’", "src/a.rs", 1),
        ("in @src/a.rs.", "src/a.rs", 1),
        ("in src/a.ts(7,2)", "src/a.ts", 7),
        ("in `~/a.md#L40`", "~/a.md", 40),
        ("File \"/a/b.py\", line 9", "/a/b.py", 9),
        ("\x1b]8;;file://box/a%20b.rs#3\x07the file\x1b]8;;\x07", "/a b.rs", 3),
    ] {
        let expected = Link::File { path: path.into(), line };
        assert_eq!(Link::at(&lines(output), (0, 7), USUAL), Some(expected), "{output}");
    }
    assert_eq!(Link::at(&lines("a b"), (0, 1), USUAL), None);
}
