//! An agent may refuse what we add to its launch, because of its age or a company's policy. It is
//! then started again by its dialect's next way, and in the end with no additions at all.
//!
//! Nothing is asked of the agent beforehand, which would slow every start. A refusal is remembered,
//! so that only one start pays for it.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle_agents::{Arming, secret};
use rekindle_model::text::one_line;
use rekindle_model::{Exit, Pane};
use rekindle_protocol::stream::{Control, Decoder, Packet};
use rekindle_protocol::{Paths, socket};
use rekindle_terminal::{Line, Screen};
use serde::{Deserialize, Serialize};

use crate::keeper::own_lines;
use crate::store::{StateDir, ensure_file};

/// A policy may be lifted with no change to any file of the agent's.
const REMEMBERED_FOR: Duration = Duration::from_secs(24 * 3600);
const KEEPER_TIMEOUT: Duration = Duration::from_secs(5);

/// Starts the line that tells the user of the next try.
pub(crate) const NOTE: &str = "── starting it another way";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Refused {
    /// How many of the dialect's ways have been refused.
    pub(super) ways: usize,
    /// What the agent said to the first of them.
    pub(super) words: String,
}

/// What one executable has refused, with one account.
pub(super) struct Refusals {
    file: PathBuf,
    pub(super) so_far: Refused,
}

impl Refusals {
    pub(super) fn of(state: &StateDir, executable: &Path, home: &Path) -> Self {
        let release = fs::metadata(executable).map(|it| (it.ino(), it.ctime())).ok();
        let key = crc32fast::hash(format!("{:?}", (executable, release, home)).as_bytes());
        let file = state.hook_files().join(format!("refused/{key:08x}.json"));
        let age = fs::metadata(&file).and_then(|it| it.modified()).map(|it| it.elapsed());
        let is_recent = matches!(age, Ok(Ok(age)) if age < REMEMBERED_FOR);
        let stored = is_recent.then(|| serde_json::from_slice(&fs::read(&file).ok()?).ok());
        Self { so_far: stored.flatten().unwrap_or_default(), file }
    }
}

/// One start, and what was added to it.
pub(super) struct Trial {
    pub(super) refusals: Refusals,
    pub(super) own_argv: Vec<String>,
    /// With its place among the dialect's ways.
    pub(super) arming: Option<(usize, Arming)>,
}

impl Trial {
    /// Whether the agent should be started again at once. `pane` is as the agent left it.
    pub(super) fn was_refused(self, pane: Option<&Pane>, exit: Exit) -> bool {
        let Some(pane) = pane.filter(|it| it.failed_at_once(exit)) else { return false };
        let Refusals { file, so_far } = self.refusals;
        let refusal = self.arming.and_then(|(way, arming)| {
            let output = output_on(&screen_of(pane).ok()?, &self.own_argv);
            let words = one_line(&secret::redact_text(arming.refusal_in(&self.own_argv, &output)?));
            Some(Refused { ways: way + 1, words: if way == 0 { words } else { so_far.words } })
        });
        // If it fails without our additions too, they were not the cause.
        _ = fs::remove_file(&file);
        let is_kept = |it: Refused| ensure_file(&file, &serde_json::json!(it).to_string()).is_ok();
        let tries_again = refusal.is_some_and(is_kept);
        if tries_again {
            _ = writeln!(
                io::stdout(),
                "\x1b[2m{NOTE}, since it refused Rekindle's additions\x1b[m"
            );
        }
        tries_again
    }
}

/// In a shell, the agent's output begins below the command that was typed.
fn output_on(screen: &Screen, argv: &[String]) -> String {
    let lines = rekindle_terminal::rewrap(own_lines(screen).iter().cloned(), usize::MAX);
    let last_word = argv.last().map_or("", String::as_str);
    let output = lines.rsplit(|line| line.text().trim_end().ends_with(last_word)).next();
    Vec::from_iter(output.unwrap_or_default().iter().map(Line::text)).join("\n")
}

fn screen_of(pane: &Pane) -> io::Result<Screen> {
    let socket = Paths::from_env().map_err(io::Error::other)?.keeper_socket(pane.id);
    let mut keeper = socket::connect(&socket)?;
    keeper.set_read_timeout(Some(KEEPER_TIMEOUT))?;
    keeper.write_all(&Packet::from(Control::Capture).encode())?;
    let (mut decoder, mut buffer) = (Decoder::default(), [0; 4096]);
    loop {
        match decoder.next_packet()? {
            Some(Packet::Snapshot(snapshot)) => return Ok(snapshot.screen),
            Some(_) => {}
            None => match keeper.read(&mut buffer)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => decoder.push(&buffer[..read]),
            },
        }
    }
}
