//! The three things that can be waited for.

mod output;
mod state;
mod turn;

pub(crate) use self::output::output;
pub(crate) use self::state::until;
pub(crate) use self::turn::turn;
