//! The commands. Each is a struct of arguments with a `run`.

pub(crate) mod agents;
pub(crate) mod answer;
pub(crate) mod attach;
pub(crate) mod chat;
pub(crate) mod conversations;
pub(crate) mod doctor;
pub(crate) mod events;
pub(crate) mod explain;
pub(crate) mod fork;
pub(crate) mod inbox;
mod input;
pub(crate) mod new;
pub(crate) mod panes;
pub(crate) mod prompt;
pub(crate) mod resume;
pub(crate) mod schema;
pub(crate) mod server;
pub(crate) mod task;
pub(crate) mod terminal;
mod timeout;
pub(crate) mod wait;
pub(crate) mod web;

use std::process::ExitCode;

pub(crate) type Done = Result<ExitCode, rekindle_protocol::Error>;

pub(crate) const SUCCESS: Done = Ok(ExitCode::SUCCESS);
