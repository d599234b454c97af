//! Carries out the errands, each on a thread of its own.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::from_os;
use rekindle_os::file::{self, Durability};
use rekindle_protocol::Paths;

use super::status_command;
use crate::app::{App, Errand, Habits};
use crate::dialogs::directories::Listing;

/// No more entries of a directory are looked at.
const MOST_ENTRIES: usize = 20_000;

/// Tells the app of an errand's outcome, back on the loop's thread.
pub(super) type Report = Box<dyn FnOnce(&mut App) + Send>;

pub(super) fn run(errand: Errand, paths: &Paths) -> Report {
    match errand {
        Errand::RunStatusCommand(argv, cwd) => {
            let outcome = status_command::run(&argv, &cwd);
            Box::new(|app| app.status_command_ended(outcome))
        }
        Errand::ListDirectories(parent) => {
            let listing = Listing { names: directories_in(&parent), parent, is_reading: false };
            Box::new(|app| (app.listing, app.is_dirty) = (listing, true))
        }
        Errand::Remember(habit) => {
            // Another client may have added to the file meanwhile.
            let mut habits = read_habits(paths);
            habits.learn(habit);
            let json = serde_json::to_vec(&habits).unwrap_or_default();
            // The agent has started all the same, and a full disk is reported by itself.
            _ = file::replace(&habits_file(paths), &json, Durability::Unsynced);
            Box::new(|_| {})
        }
    }
}

/// A file that is damaged costs only what the form would have filled in.
pub(super) fn read_habits(paths: &Paths) -> Habits {
    let json = fs::read(habits_file(paths)).unwrap_or_default();
    serde_json::from_slice(&json).unwrap_or_default()
}

fn habits_file(paths: &Paths) -> PathBuf {
    paths.state.join("habits.json")
}

fn directories_in(parent: &Path) -> Vec<String> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten().take(MOST_ENTRIES);
    entries.filter(|entry| entry.path().is_dir()).map(|entry| from_os(entry.file_name())).collect()
}
