//! `recordings/screens` has an agent's output, as `COLSxROWS-NAME.raw` or `.raw.zst`. The outcome
//! is each change in what it reports, in what the screen rules see and in its setbacks, and the text
//! that it leaves.

use std::io::{Read, Seek};
use std::path::Path;

use jiff::Zoned;
use rekindle_agents::Adapter;
use rekindle_agents::screen::Sighting;
use rekindle_agents::setback::Setback;
use rekindle_model::text::word;
use rekindle_terminal::{AGENT_ENDED, Event, Line, Size, State, Terminal};

/// A synchronised update ends with this.
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
/// When and where the limits were recorded.
const NOW: &str = "2027-01-02T21:40:00+05:30[+05:30]";

#[test]
fn each_screen_is_read_the_same_however_its_output_is_cut() {
    crate::play_each("screens", play);
}

fn play(agent: &Adapter, file: &Path) -> String {
    let (mut recording, mut output) = (rekindle_chat::open(file).unwrap(), Vec::new());
    recording.rewind().and_then(|()| recording.read_to_end(&mut output)).unwrap();
    let (name, size) = (file.display(), crate::size_of(file));

    let (states, lines) = watch(agent, size, &output, 4096);
    assert!(
        watch(agent, size, &output, 1) == (states.clone(), lines.clone()),
        "{name} byte by byte"
    );
    let text = Vec::from_iter(lines.iter().map(|line| line.text().trim_end())).join("\n");
    format!("# States\n{}\n\n# Text\n{}\n", states.join("\n"), text.trim_end())
}

/// Feeds `output` in pieces of at most `step` bytes, and looks at the screen after each frame.
fn watch(agent: &Adapter, size: Size, output: &[u8], step: usize) -> (Vec<String>, Vec<Line>) {
    let mut terminal = Terminal::new(size, Vec::new());
    let (mut states, mut seen, mut start) = (Vec::new(), Sighting::default(), 0);
    let (now, mut retried) = (NOW.parse::<Zoned>().unwrap(), None);
    let line = |kind: &str, Setback { words, until }| {
        format!(
            "{kind}{}: {words}",
            until.map(|it| format!(" until {}", it.words)).unwrap_or_default()
        )
    };
    for end in (1..=output.len())
        .filter(|&end| output[..end].ends_with(END_OF_FRAME) || end == output.len())
    {
        for piece in output[start..end].chunks(step) {
            terminal.feed(piece);
            for event in terminal.take_events() {
                let Event::Status(report) = event else { continue };
                states.push(format!("report: {}", word(report.state)));
                let reason = report.message.filter(|_| report.state == State::Error);
                let limit = reason.and_then(|it| agent.limit_in(&it, &now));
                states.extend(limit.map(|it| line("limit", it)));
            }
        }
        let screen = terminal.screen();
        let sighting = agent.sight(&screen, &screen.lines);
        if sighting != seen {
            states.push(format!("screen: {}", serde_json::to_string(&sighting).unwrap()));
        }
        let retry =
            agent.retry_on_screen(&screen.lines, || now.clone()).map(|it| line("retry", it));
        states.extend(retry.clone().filter(|_| retry != retried));
        (seen, retried, start) = (sighting, retry, end);
    }
    terminal.feed(AGENT_ENDED.as_bytes());
    let snapshot = terminal.snapshot();
    let shown = snapshot.lines_after(snapshot.scrollback_end);
    (states, terminal.scrollback().iter().chain(shown).cloned().collect())
}
