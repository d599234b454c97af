//! The server: folds journals into state, answers clients, and brings panes back.
//!
//! It may be killed at any moment. All that it knows is in the database or still in a journal.

mod api;
mod archiving;
mod background;
mod cleaning;
mod command;
mod db;
mod deletion;
mod delivery;
mod effects;
mod fold;
mod hosts;
mod link;
mod manifests;
mod reactions;
mod recovery;
mod server;
mod startup;
mod state;
mod supervise;
mod visitor;
mod watch;

pub use api::schema;
pub use hosts::{Remote, TOO_OLD, relay};
pub use startup::run;
pub use supervise::{after_login, environment_report, login_environment};
