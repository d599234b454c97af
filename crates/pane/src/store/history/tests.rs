use proptest::prelude::*;
use rekindle_terminal::Scrollback;

use super::*;

const GAP: u64 = u64::MAX;

fn write(history: &mut History, numbers: Range<u64>) {
    for number in numbers {
        let mut line = Line::default();
        line.push(Span {
            text: &format!("{number:80}"),
            shape: Shape::Narrow,
            style: Style::default(),
            link: None,
        });
        history.push(&line);
    }
    _ = history.save(&Snapshot::default());
}

fn stored(files: &Scrolled, wanted: Range<u64>) -> Vec<u64> {
    files.lines(wanted).iter().map(|line| line.text().trim().parse().unwrap_or(GAP)).collect()
}

#[test]
fn keeps_at_least_the_limit_and_not_much_more() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().into());
    write(&mut History::open(files.clone(), 10_000), 0..50_000);
    assert_eq!(stored(&files, 40_000..u64::MAX), Vec::from_iter(40_000..50_000));
    assert!(stored(&files, 0..u64::MAX).len() < 17_000);
}

#[test]
fn a_torn_block_costs_its_own_lines_and_writing_goes_on() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().into());
    let mut history = History::open(files.clone(), 1000);
    write(&mut history, 0..10);
    write(&mut history, 10..20);
    let bytes = fs::read(files.segment(0)).unwrap();
    fs::write(files.segment(0), &bytes[..bytes.len() - 1]).unwrap();

    write(&mut History::open(files.clone(), 1000), 100..102);
    assert_eq!(stored(&files, 8..u64::MAX), [8, 9, 100, 101]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    /// Each run of a keeper writes some lines, and a power cut may then take any of its last file.
    #[test]
    fn a_line_is_under_its_own_number_or_gone_and_the_newest_are_kept(
        limit in 1..3000_u64,
        runs in prop::collection::vec((1..2000_u64, any::<Option<prop::sample::Index>>()), 1..6),
    ) {
        let directory = tempfile::tempdir().unwrap();
        let files = Scrolled::new(directory.path().into());
        for (count, cut) in runs {
            let mut history = History::open(files.clone(), limit);
            let (start, end) = (history.end(), history.end() + count);
            write(&mut history, start..end);
            let newest = start.max(end.saturating_sub(limit))..end;
            prop_assert_eq!(stored(&files, newest.clone()), Vec::from_iter(newest));
            if let Some(cut) = cut {
                let last = files.segment(files.starts().pop().unwrap());
                let bytes = fs::read(&last).unwrap();
                fs::write(last, &bytes[..cut.index(bytes.len())]).unwrap();
            }
            prop_assert_eq!(stored(&files, 0..u64::MAX), Vec::from_iter(files.starts()[0]..files.end()));
        }
    }
}

#[test]
fn clearing_spares_what_earlier_programs_wrote() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().into());
    let mut history = History::open(files.clone(), 1000);
    history.protect_before(3);
    write(&mut history, 0..10);
    history.clear();
    write(&mut history, 20..21);
    assert_eq!(stored(&files, 0..u64::MAX), [0, 1, 2, 20]);
}

#[test]
fn any_one_bad_byte_costs_at_most_its_block_and_the_gap_is_marked() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().into());
    let (mut history, mut ends) = (History::open(files.clone(), 1000), vec![0]);
    for first in [0, 3, 6] {
        write(&mut history, first..first + 3);
        ends.push(fs::read(files.segment(0)).unwrap().len());
    }
    let whole = fs::read(files.segment(0)).unwrap();
    for (block, at) in
        (0..3).flat_map(|block| (ends[block]..ends[block + 1]).map(move |at| (block, at)))
    {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x53;
        fs::write(files.segment(0), bytes).unwrap();
        let mut expected = Vec::from_iter(0..9);
        // The version, the line count and the length can be worked out again.
        if at - ends[block] >= 9 {
            expected.splice(3 * block..3 * block + 3, [GAP]);
        }
        assert_eq!((stored(&files, 0..u64::MAX), files.end()), (expected, 9), "byte {at}");
    }
}

#[test]
fn a_disk_that_takes_nothing_for_a_moment_costs_no_line() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().join("history"));
    let mut history = History::open(files.clone(), 100_000);
    write(&mut history, 0..5000);
    fs::create_dir(files.directory()).unwrap();
    write(&mut history, 5000..5001);
    assert_eq!(stored(&files, 0..u64::MAX), Vec::from_iter(0..5001));
}

#[test]
fn lines_that_the_last_screen_came_after_are_marked_as_lost() {
    let directory = tempfile::tempdir().unwrap();
    let files = Scrolled::new(directory.path().into());
    write(&mut History::open(files.clone(), 1000), 0..2);
    files.save_snapshot(&Snapshot { scrollback_end: 7, ..Snapshot::default() }).unwrap();
    write(&mut History::open(files.clone(), 1000), 7..8);
    assert_eq!(stored(&files, 0..u64::MAX), [0, 1, GAP, 7]);
}
