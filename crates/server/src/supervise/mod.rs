//! Starts keepers, adopts those of an earlier server, and brings panes back.

mod direnv;
mod keepers;
mod lifting;
mod login;
mod restore;

pub(crate) use direnv::with_direnv;
pub(crate) use keepers::{
    Start, await_answer, ended, mark_silent, replace_keeper, start_keeper, stop_keepers,
    watch_keeper,
};
pub(crate) use lifting::{find_missing, lift_when_possible};
pub(crate) use login::{LoginEnvironment, environment_at_boot};
pub use login::{after_login, environment_report, login_environment};
pub(crate) use restore::{agent_environment, bring_back, come_up, environment_for, take_over};
