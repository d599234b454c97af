//! What Rekindle knows about each agent: its flags, hooks, variables and files. No I/O.
//!
//! An agent is a stack of manifests, the user's over the built-in one. The [`Catalog`] finds the
//! stack, and an [`Adapter`] reads through it. All that is known of a built-in agent is in its
//! folder under `builtin`, and no code outside those folders names one.

mod adapter;
mod brief;
mod capability;
mod catalog;
mod choices;
pub mod composer;
pub mod environment;
pub mod escaped;
mod grammar;
mod hook;
mod json;
mod kind;
mod manifest;
mod profile;
mod registry;
pub mod request;
pub mod resume;
pub mod screen;
pub mod secret;
pub mod setback;
mod state;
pub mod wrapper;

pub use adapter::Adapter;
pub use brief::{Brief, Unfit};
pub use capability::{CAPABILITIES, Capabilities, Capability, Results, Support};
pub use catalog::{Catalog, Source};
pub use choices::Choices;
pub use grammar::Invocation;
pub use hook::{Arming, BadSettings, Cue, HookPayload, HookSetup, InstalledFile, Meaning, Route};
pub use json::parse_object;
pub use kind::Kind;
pub use manifest::{Database, DirectoryNote, FieldTest, Presence, Schedule, Store, Table};
pub use profile::{Profile, QuitSign, Template};
pub use request::Choice;
pub use state::{Attention, Lifecycle};

/// The part of a path after its last slash.
pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}
