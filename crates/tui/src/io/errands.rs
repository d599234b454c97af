//! Carries out the errands, each on a thread of its own.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::from_os;
use rekindle_config::SleepAfter;
use rekindle_os::file::{self, Durability};
use rekindle_protocol::{Error, Paths, make_private_dir};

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
        Errand::Browse(address, environment) => {
            let has_opened = rekindle_os::desktop::browse(&address, &environment);
            Box::new(move |app| app.browsed(address, has_opened))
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
        Errand::SetSleepAfter(value) => {
            let (file, outcome) =
                (paths.config_file(), set_sleep_after(&paths.config_file(), value));
            Box::new(move |app| match outcome {
                Ok(()) => app.say("Saved as sleep_after in config.toml"),
                Err(cause) => app.fail(
                    &Error::failed(format!("change {}", file.display()), cause)
                        .with_hint("set sleep_after in it yourself"),
                ),
            })
        }
    }
}

/// A config that is a link, as into a repository of dotfiles, stays one.
fn set_sleep_after(config: &Path, value: SleepAfter) -> Result<(), String> {
    let text = rekindle_userfile::read(config).map_err(|mistake| mistake.to_string())?;
    let text = value.added_to(&text.unwrap_or_default()).ok_or("it has a mistake")?;
    let real = config.canonicalize().unwrap_or(config.to_owned());
    let write = || {
        real.parent().filter(|it| !it.exists()).map_or(Ok(()), make_private_dir)?;
        let permissions = fs::metadata(&real).ok().map(|it| it.permissions());
        file::replace(&real, text.as_bytes(), Durability::Synced)?;
        permissions.map_or(Ok(()), |it| fs::set_permissions(&real, it))
    };
    write().map_err(|cause: std::io::Error| cause.to_string())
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
