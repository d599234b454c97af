//! The processes of a pane (keeper, launcher and hook), and the files that they share.
//!
//! None of them needs the server.

pub mod caller;
mod discover;
pub mod evidence;
pub mod hook;
mod identify;
pub mod install;
pub mod keeper;
pub mod launcher;
pub mod shell;
pub mod store;
mod whereabouts;

/// Leads hooks and the launcher to the state directory, whatever a login shell does to XDG's.
pub const STATE_VARIABLE: &str = "REKINDLE_PANE_STATE";
