//! What each built-in agent was seen to do, by the checks that were run on its real program.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The checks' outcomes on one release, as an agent's `results.toml` has them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub version: String,
    pub passed: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub failed: BTreeSet<String>,
}
