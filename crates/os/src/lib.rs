//! Everything that is particular to the operating system. A port to another one replaces the
//! bodies of these functions, and changes no other crate; `tests/boundary.rs` keeps it so.
//!
//! Keepers and hooks use this crate, so it starts no async runtime and no thread.

pub mod clock;
pub mod desktop;
pub mod directory;
mod environment;
pub mod file;
mod memory;
mod poll;
mod priority;
pub mod process;
pub mod program;
mod pty;
mod relay;
pub mod service;
mod signals;
pub mod socket;
mod spawn;
mod tty;
mod watch;

pub use environment::{environment, login_shell};
pub use memory::{machine_memory, release_memory, share_heap};
pub use poll::poll;
pub use priority::lower_thread_priority;
pub use pty::Pty;
pub use relay::{Relay, end_like};
pub use signals::{LISTEN_AGAIN, LOOK_AGAIN, Signals};
pub use spawn::{
    command, command_on_path, detach, in_foreground, in_place, set_environment, tie_to_us,
};
pub use tty::{TtyModes, has_terminal, terminal_size};
pub use watch::{Change, FileWatch, Trigger, WatchId, Watcher};
