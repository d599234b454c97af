//! The server: folds journals into state, answers clients, and brings panes back.
//!
//! It may be killed at any moment. All that it knows is in the database or still in a journal.

// Each module imports only those in its own group and above it, and `server`, which holds what
// they share. `tests/imports.rs` reads the groups from here.

mod background;
mod by_name;
mod command;
mod db;
mod last_client;
mod link;
mod login;
mod manifests;
mod program;
mod watch;

mod store;

mod attachments;
mod chat;
mod checkout;
mod deletion;
mod journals;
mod placing;
mod recovery;

mod panes;

mod hosts;

mod conversations;
mod delivery;
mod doctor;
mod projects;
mod reactions;
mod tasks;
mod waits;

mod review;

mod api;
mod follow;

mod server;
mod startup;

pub use api::schema;
pub use hosts::{Remote, TOO_OLD, relay};
pub use login::{after_login, environment_report, login_environment};
pub use startup::run;

type Answer<T> = Result<T, rekindle_protocol::Error>;
