use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Names one process for good: a pid alone is reused, after a reboot and before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub boot: String,
    pub pid: i32,
    /// In clock ticks since the boot.
    pub started: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);

    /// As `$?` has it.
    pub fn shell_status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }

    pub fn from_shell_status(status: i32) -> Self {
        if (129..=192).contains(&status) { Self::Signal(status - 128) } else { Self::Code(status) }
    }

    /// By `SIGHUP`, `SIGINT`, `SIGKILL` or `SIGTERM`, which no fault of its own raises.
    pub(crate) fn is_from_outside(self) -> bool {
        matches!(Self::from_shell_status(self.shell_status()), Self::Signal(1 | 2 | 9 | 15))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
        }
    }
}
