//! The commands. Each is a struct of arguments with a `run`.

pub(crate) mod agents;
pub(crate) mod answer;
pub(crate) mod attach;
pub(crate) mod chat;
pub(crate) mod close;
pub(crate) mod completions;
pub(crate) mod conversations;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod events;
pub(crate) mod explain;
mod filter;
pub(crate) mod fork;
pub(crate) mod host;
pub(crate) mod inbox;
mod indexing;
mod input;
pub(crate) mod layout;
pub(crate) mod man;
pub(crate) mod mcp;
pub(crate) mod moment;
pub(crate) mod new;
pub(crate) mod panes;
mod patch;
pub(crate) mod place;
pub(crate) mod prompt;
pub(crate) mod resume;
pub(crate) mod review;
pub(crate) mod schema;
pub(crate) mod search;
pub(crate) mod server;
pub(crate) mod service;
mod several;
pub(crate) mod sleep;
pub(crate) mod tab;
pub(crate) mod task;
pub(crate) mod terminal;
pub(crate) mod timeout;
pub(crate) mod up;
pub(crate) mod usage;
pub(crate) mod wait;
pub(crate) mod web;
pub(crate) mod workspace;

use std::process::ExitCode;

pub(crate) type Done = Result<ExitCode, rekindle_protocol::Error>;

pub(crate) const SUCCESS: Done = Ok(ExitCode::SUCCESS);
