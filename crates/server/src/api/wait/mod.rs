//! The three things that can be waited for.

mod output;
mod state;
mod turn;

pub(super) use self::output::output;
pub(super) use self::state::until;
pub(super) use self::turn::turn;
