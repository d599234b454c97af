//! An agent's `results.toml`, from which the table of agents is made.

use std::collections::BTreeMap;
use std::fs::File;

use rekindle_agents::Results;
use rekindle_testkit::{RealAgent, release};

const HEADER: &str =
    "# The checks' outcomes on each release. `scripts/agents` writes this file.\n\n";

pub(crate) fn note(agent: &RealAgent, check: &str, has_passed: bool) {
    // An agent's checks run side by side.
    let folder = File::open(agent.folder()).unwrap();
    folder.lock().unwrap();
    let file = agent.folder().join("results.toml");
    let text = std::fs::read_to_string(&file).unwrap_or_default();
    let mut all: BTreeMap<String, Results> = toml::from_str(&text).unwrap();
    let (mut release, version) = (release(), agent.version().unwrap());
    if release == "newest" && all.get("pinned").is_some_and(|it| it.version == version) {
        all.remove(&std::mem::replace(&mut release, "pinned".to_owned()));
    }
    let results = all.entry(release).or_default();
    if results.version != version {
        *results = Results { version, ..Results::default() };
    }
    results.passed.retain(|it| it != check && agent.can(it));
    results.failed.retain(|it| it != check && agent.can(it));
    if has_passed { &mut results.passed } else { &mut results.failed }.insert(check.to_owned());
    std::fs::write(file, HEADER.to_owned() + &toml::to_string(&all).unwrap()).unwrap();
}
