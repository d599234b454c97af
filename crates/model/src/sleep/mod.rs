//! An idle agent's sleep: its processes are ended, and resumed in their conversation when needed.
//!
//! The keeper and the launcher stay. The keeper holds the screen and what is typed, and the launcher
//! holds the environment and a shell's place in its command line. So a wake needs no server, and
//! loses none of the agent's credentials.

mod bedtime;
mod keys;
mod processes;
mod reasons;

use serde::{Deserialize, Serialize};

pub use self::bedtime::Bedtimes;
pub use self::keys::{HeldKeys, KeyStep};
pub use self::processes::{Descendant, Feed, work_among};
pub use self::reasons::{WhyAwake, is_exact};
use crate::{Lifecycle, Pane, ProcessId};

/// It lasts until the agent is launched again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sleep {
    /// How its last turn stood, which the pane goes on showing.
    pub(crate) lifecycle: Lifecycle,
    /// The launcher that is to wake it. After a reboot there is none for a moment.
    pub launcher: Option<ProcessId>,
    /// The agent's processes, until the launcher has seen them end.
    pub ending: Vec<ProcessId>,
    /// The agent is wanted again.
    pub is_woken: bool,
}

impl Pane {
    /// A pane that has lost its launcher waits for its user instead.
    pub fn is_asleep(&self) -> bool {
        self.slumber().is_some_and(|sleep| !sleep.is_woken)
    }

    pub fn is_waking(&self) -> bool {
        self.slumber().is_some_and(|sleep| sleep.is_woken)
    }

    /// The launcher that has seen the agent's processes end, and waits to start it again.
    pub fn waiting_launcher(&self) -> Option<&ProcessId> {
        self.slumber().filter(|sleep| sleep.ending.is_empty())?.launcher.as_ref()
    }

    pub(crate) fn slumber(&self) -> Option<&Sleep> {
        let has_exited = matches!(self.phase, crate::Phase::Exited(_));
        self.sleep.as_ref().filter(|_| self.current_hold().is_none() && !has_exited)
    }
}
