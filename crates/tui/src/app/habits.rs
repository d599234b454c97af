//! What was last chosen for a new agent in each repository. It is kept from run to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rekindle_agents::{Catalog, secret};
use rekindle_model::Escaped;
use serde::{Deserialize, Serialize};

const MOST_REPOSITORIES: usize = 200;

/// The last used comes first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Habits(Vec<Habit>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Habit {
    /// Or the directory, outside of any.
    #[serde(with = "Escaped")]
    pub(crate) repository: PathBuf,
    pub(crate) agent: String,
    pub(crate) place: String,
    /// `None` unless it has been a task.
    pub(crate) base: Option<String>,
    /// As they were typed, for each agent.
    pub(crate) flags: BTreeMap<String, String>,
}

impl Habits {
    pub(crate) fn of(&self, repository: &Path) -> Option<&Habit> {
        self.0.iter().find(|habit| habit.repository == repository)
    }

    /// What `new` does not speak of, such as another agent's flags, stays.
    pub(crate) fn learn(&mut self, mut new: Habit) {
        for old in self.0.extract_if(.., |old| old.repository == new.repository) {
            new.flags = old.flags.into_iter().chain(new.flags).collect();
            new.base = new.base.or(old.base);
        }
        self.0.insert(0, new);
        self.0.truncate(MOST_REPOSITORIES);
    }
}

/// Whether a command line holds anything that looks like a secret, or that its agent takes for one.
pub(crate) fn has_secret(argv: &[String]) -> bool {
    let agent = argv.first().and_then(|program| Catalog::default().of_binary(program));
    [None, agent.as_ref()].into_iter().any(|agent| *secret::redact(argv, agent) != *argv)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_repository_keeps_each_agents_flags() {
        let mut habits = Habits::default();
        for (repository, agent, flags) in
            [("/a", "one", "-x"), ("/a", "two", "-y"), ("/b", "one", "-z"), ("/a", "two", "")]
        {
            let flags = [(agent.to_owned(), flags.to_owned())].into();
            habits.learn(Habit {
                repository: repository.into(),
                agent: agent.into(),
                flags,
                ..Habit::default()
            });
        }
        let habit = habits.of(Path::new("/a")).unwrap();
        assert_eq!([&habit.agent, &habit.flags["one"], &habit.flags["two"]], ["two", "-x", ""]);
    }

    #[test]
    fn a_secret_is_found_by_its_flag_or_its_look() {
        let has = |line| has_secret(&shlex::split(line).unwrap());
        assert!(has("x --api-key hunter2hunter2") && has("x sk-ant-a1B2c3D4e5F6g7H8i9J0"));
        assert!(!has("x --model opus --add-dir '../a b'"));
    }
}
