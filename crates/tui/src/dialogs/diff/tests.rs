use rekindle_protocol::methods::{Comment, DiffLine, FileChange, PaneDiff, Review};

use super::commands::Command;
use super::reader::{Purpose, Reader, Typing};
use super::sheet::{GUTTER, Page, Row};
use crate::dialogs::Field;

fn diff(files: &[(&str, &str)]) -> PaneDiff {
    let file = |&(path, hunks): &(&str, &str)| {
        let file = FileChange::new(path, hunks);
        FileChange {
            lines: DiffLine::numbered(file.lines.clone()),
            digest: Some(path.into()),
            ..file
        }
    };
    PaneDiff { files: files.iter().map(file).collect(), ..PaneDiff::default() }
}

fn reader(files: &[(&str, &str)]) -> Reader {
    let mut reader = Reader::new(diff(files));
    reader.fit(Page { width: GUTTER + 20, height: 4, lists_files: false });
    reader
}

fn text(reader: &Reader, row: usize) -> String {
    match &reader.rows[row] {
        Row::Heading(file) => format!("[{}]", reader.diff.files[*file].path),
        Row::Code { file, line, part } => {
            reader.diff.files[*file].lines[*line].code()[part.clone()].into()
        }
        Row::Comment { text, .. } => format!("> {text}"),
        _ => String::new(),
    }
}

fn texts(reader: &Reader) -> Vec<String> {
    (0..reader.rows.len()).map(|row| text(reader, row)).filter(|it| !it.starts_with('@')).collect()
}

#[test]
fn a_long_line_goes_on_in_the_next_row() {
    let reader = reader(&[("a", "@@ -0,0 +1 @@\n+\t漢字漢字漢字漢字漢字")]);
    assert_eq!(texts(&reader), ["[a]", "\t漢字漢字漢字漢字", "漢字"]);
}

#[test]
fn the_cursor_stays_on_its_line_when_changes_come() {
    let mut reader = reader(&[("b", "@@ -0,0 +1,2 @@\n+one\n+two")]);
    reader.go_to(3);
    reader.show(diff(&[("a", "@@ -0,0 +1 @@\n+two"), ("b", "@@ -0,0 +1,3 @@\n+new\n+one\n+two")]));
    assert_eq!(
        (text(&reader, reader.cursor), reader.line_number(), reader.cursor - reader.top),
        ("two".into(), 3, 3)
    );
    reader.show(diff(&[]));
    assert_eq!((reader.cursor, reader.top, Command::Comment.label(&reader)), (0, 0, None));
}

#[test]
fn no_comment_is_out_of_sight_when_its_line_or_its_file_is() {
    let mut reader = reader(&[("a", "@@ -1 +1 @@\n-one\n+two")]);
    reader.go_to(2);
    reader.selected_from = Some(3);
    let both = Comment { text: "both".into(), ..reader.draft("1".into()).unwrap() };
    let elsewhere = Comment { path: "z".into(), text: "gone".into(), ..Comment::default() };
    let review = Review { comments: vec![both, elsewhere], read: Vec::new(), version: 1 };
    reader.show_review(review.clone());
    assert_eq!(texts(&reader), ["> z: gone", "", "[a]", "one", "two", "> a:1: both"]);
    reader.show_review(Review { read: vec!["a".into()], version: 2, ..review });
    assert_eq!(texts(&reader), ["> z: gone", "", "[a]", "> a:1: both"]);
}

#[test]
fn a_search_takes_its_text_as_typed_and_goes_round() {
    let mut reader = reader(&[("a", "@@ -0,0 +1,3 @@\n+F(x\n+fx\n+f(y")]);
    reader.go_to(3);
    reader.typing = Some(Typing { field: Field::new("f("), purpose: Purpose::Search(3) });
    reader.search_as_typed();
    assert_eq!(text(&reader, reader.cursor), "f(y");
    assert!(reader.step_match(true));
    assert_eq!(text(&reader, reader.cursor), "F(x");
}

#[test]
fn the_editor_gets_the_nearest_line_that_the_file_still_has() {
    let mut reader = reader(&[("a", "@@ -7,2 +9 @@\n kept\n-gone\n@@ -50 +51 @@\n far")]);
    reader.go_to(3);
    assert_eq!(reader.line_number(), 9);
}
