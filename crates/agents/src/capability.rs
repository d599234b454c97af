//! What each built-in agent was seen to do, by the checks that were run on its real program.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::registry::Folder;
use crate::{Adapter, Kind, Route};

/// The key in `[limits]` of an agent whose real program cannot be run at all.
const NEVER_RUN: &str = "run";

/// Whether an agent's manifest provides for a capability at all.
type IsOffered = fn(&Adapter) -> bool;

/// Each capability, with the checks that show it.
pub const CAPABILITIES: [(&str, &[&str], IsOffered); 7] = [
    ("start", &["prompt", "shell", "task", "quit"], |_| true),
    ("status", &["error", "interrupt", "request"], has_status),
    ("answer", &["answer", "question", "whole", "denial", "answers"], |it| {
        it.answers_by_hook(false) || it.has_answer_keys()
    }),
    ("chat", &["chat"], |it| it.format().is_some()),
    ("restore", &["crash", "reboot"], can_resume),
    ("switch", &["switch"], can_resume),
    ("fork", &["fork"], |it| !it.fork().is_empty()),
];

/// These checks go further than another, and are not run for an agent that has that one as a limit.
const FURTHER: [(&str, &str); 3] =
    [("whole", "answer"), ("denial", "answer"), ("answers", "question")];

fn has_status(agent: &Adapter) -> bool {
    agent.route() != Route::Manual || agent.has_screen_rules()
}

fn can_resume(agent: &Adapter) -> bool {
    agent.route() != Route::Manual && !agent.profile().resume.is_empty()
}

/// The checks' outcomes on one release. An agent's `results.toml` has these under `pinned`,
/// `newest` and `older`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub version: String,
    pub passed: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub failed: BTreeSet<String>,
}

/// What a built-in agent can do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// The release that `can` is about. There is none if the agent was never run.
    pub version: Option<String>,
    /// The other releases that were run.
    pub other_versions: Vec<String>,
    pub can: Vec<Capability>,
    /// Why it cannot do the rest, and what failed on any release.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capability {
    pub name: String,
    pub support: Support,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Support {
    Yes,
    Partly,
    No,
    /// Its manifest provides for it, but the real program was not seen to do it.
    Untested,
}

impl Adapter {
    pub fn capabilities(&self) -> Option<Capabilities> {
        let Kind::BuiltIn(name) = self.kind else { return None };
        let releases = serde_json::from_str(Folder::named(name)?.results).ok()?;
        Some(self.judge(&releases, &self.built_in()?.limits))
    }

    fn judge(
        &self,
        releases: &BTreeMap<String, Results>,
        limits: &BTreeMap<String, String>,
    ) -> Capabilities {
        let pinned = releases.get("pinned").filter(|_| !limits.contains_key(NEVER_RUN));
        let can = CAPABILITIES.map(|(name, checks, is_offered)| {
            let support = match pinned {
                Some(results) => results.support(checks, limits),
                None if is_offered(self) => Support::Untested,
                None => Support::No,
            };
            Capability { name: name.to_owned(), support }
        });
        let version = pinned.map(|it| it.version.clone());
        let others = releases.values().map(|it| it.version.clone());
        let others = others.filter(|it| version.as_ref().is_some_and(|pinned| pinned != it));
        let failures = releases.values().filter(|it| !it.failed.is_empty()).map(|it| {
            let checks = Vec::from_iter(it.failed.iter().cloned()).join(", ");
            format!("These checks fail on {}: {checks}.", it.version)
        });
        let mut notes = Vec::new();
        for note in limits.values().cloned().chain(failures) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        Capabilities { other_versions: others.collect(), version, can: can.into(), notes }
    }
}

impl Results {
    fn support(&self, checks: &[&str], limits: &BTreeMap<String, String>) -> Support {
        let passed = checks.iter().filter(|&&it| self.passed.contains(it)).count();
        let lacks = |check: &&str| {
            let basis = FURTHER.iter().find(|it| it.0 == *check).map(|it| it.1);
            basis.iter().chain([check]).any(|it| limits.contains_key(*it))
                || self.failed.contains(*check)
        };
        match (passed, checks.iter().filter(|it| lacks(it)).count()) {
            (passed, lacking) if passed + lacking < checks.len() => Support::Untested,
            (_, 0) => Support::Yes,
            (0, _) => Support::No,
            _ => Support::Partly,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Support::*;
    use super::*;
    use crate::Catalog;

    fn judged(results: &str, limits: &str) -> (Vec<Support>, Capabilities) {
        let agent = Catalog::default().of_binary("cursor-agent").unwrap();
        let all = agent.judge(&toml::from_str(results).unwrap(), &toml::from_str(limits).unwrap());
        (all.can.iter().map(|it| it.support).collect(), all)
    }

    #[test]
    fn only_what_passed_on_the_pinned_release_is_a_yes() {
        let results = r#"
            pinned = { version = "2", passed = ["prompt", "shell", "task", "answer", "whole", "denial", "quit"], failed = ["chat"] }
            newest = { version = "2", passed = ["chat"] }
            older = { version = "1", passed = ["switch"], failed = ["task"] }"#;
        let (can, all) = judged(results, "question = 'It lacks that.'\nfork = 'It lacks that.'");
        assert_eq!(can, [Yes, Untested, Partly, No, Untested, Untested, No]);
        assert_eq!((all.version.unwrap(), all.other_versions), ("2".into(), vec!["1".into()]));
        let notes =
            ["It lacks that.", "These checks fail on 1: task.", "These checks fail on 2: chat."];
        assert_eq!(all.notes, notes);
    }

    #[test]
    fn an_agent_that_was_never_run_has_no_version_and_no_yes() {
        let (can, all) =
            judged("pinned = { version = '2', passed = ['flags'] }", "run = 'No account.'");
        assert_eq!(can, [Untested, Untested, Untested, Untested, Untested, Untested, No]);
        assert_eq!((all.version, all.notes), (None, vec!["No account.".into()]));
    }
}
