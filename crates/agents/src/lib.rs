//! What Rekindle knows about each agent: its flags, hooks, variables and files. No I/O.

mod adapter;
mod claude;
mod codex;
pub mod composer;
pub mod environment;
mod grammar;
mod hook;
pub mod resume;
pub mod screen;
pub mod secret;

pub use adapter::{Adapter, Arming, HookSetup, Kind, Presence, QuitSign};
pub use grammar::Invocation;
pub use hook::{HookPayload, Meaning, Start};

/// The part of a path after its last slash.
pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}
