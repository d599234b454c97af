//! The multiplexer. It is an ordinary client: all that it does goes through the public protocol.
//!
//! `app` holds the state and makes every decision, `view` and `dialogs` draw it, and `io` alone
//! touches the terminal, the sockets and other programs.

mod app;
mod dialogs;
mod editor;
mod geometry;
mod io;
mod links;
mod scroll;
mod view;

pub use io::{Outer, run};
use rekindle_agents::environment::Environment;
use rekindle_model::PaneId;
use rekindle_protocol::{Client, Error, Paths};

/// How to get at the server.
pub trait Dial: Send + Sync {
    /// If one is running.
    fn reach(&self) -> Option<Client>;
    /// Starts one, unless the user has stopped it.
    fn revive(&self) -> Result<Client, Error>;
    /// Starts one even then.
    fn start(&self) -> Result<Client, Error>;
    /// Returns once the user's stop has been lifted.
    fn await_start(&self);
}

pub struct Options {
    /// For the panes that it starts.
    pub environment: Environment,
    pub paths: Paths,
    /// Show this pane, full screen, and nothing else.
    pub only: Option<PaneId>,
}
