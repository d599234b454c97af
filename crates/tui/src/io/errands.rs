//! Carries out the errands, each on a thread of its own.

use super::status_command;
use crate::app::{App, Errand};

/// Tells the app of an errand's outcome, back on the loop's thread.
pub(super) type Report = Box<dyn FnOnce(&mut App) + Send>;

pub(super) fn run(errand: Errand) -> Report {
    match errand {
        Errand::RunStatusCommand(argv, cwd) => {
            let outcome = status_command::run(&argv, &cwd);
            Box::new(|app| app.status_command_ended(outcome))
        }
    }
}
