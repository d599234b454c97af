//! Which variables reach a pane, which are remembered, and how they come back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Kind, secret};

pub type Environment = BTreeMap<String, String>;

/// Where programs, homes and the network are found, for any agent.
const COMMON: &str = "
    PATH HOME XDG_CONFIG_HOME HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy
    https_proxy all_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR";

/// Left for their children by agents that have no adapter.
const OTHER_MARKERS: &str = "AI_AGENT CURSOR_AGENT GEMINI_CLI OPENCODE";

/// These describe the caller's terminal, which is not the pane's.
const OUTER_TERMINAL: &str = "
    ALACRITTY_* COLUMNS GHOSTTY_* ITERM_* KITTY_* KONSOLE_* LC_TERMINAL* LINES STY TERMCAP
    TERM_PROGRAM* TERM_SESSION_ID TMUX TMUX_PANE VTE_VERSION WEZTERM_* WT_SESSION ZELLIJ*
    REKINDLE_PANE*";

fn is_listed(name: &str, patterns: &str) -> bool {
    let matches = |pattern: &str| {
        pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
    };
    patterns.split_whitespace().any(matches)
}

/// Removes what must not reach a new pane. A marker makes an agent take itself for a nested one.
pub fn scrub(environment: &mut Environment) {
    let markers = Kind::ALL.map(|kind| kind.adapter().markers);
    environment.retain(|name, _| {
        ![OTHER_MARKERS, OUTER_TERMINAL].iter().chain(&markers).any(|list| is_listed(name, list))
    });
}

/// Whether a restore takes this variable from the launch, set or unset.
pub fn is_remembered(name: &str, agent: Option<Kind>) -> bool {
    is_listed(name, COMMON) || agent.is_some_and(|kind| is_listed(name, kind.adapter().variables))
}

/// The part of a launch's environment that is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remembered {
    pub variables: Environment,
    /// The names of the credentials that were set.
    pub secrets: BTreeSet<String>,
}

impl Remembered {
    /// `credentials` names further secrets, such as the key of a custom model provider.
    pub fn from_launch(
        environment: &Environment,
        agent: Option<Kind>,
        credentials: &[String],
    ) -> Self {
        let mut remembered = Self::default();
        for (name, value) in environment {
            let named = credentials.contains(name);
            if !named && !is_remembered(name, agent) {
                continue;
            }
            if !value.is_empty() && (named || secret::is_secret_variable(name, value)) {
                remembered.secrets.insert(name.clone());
            } else {
                remembered.variables.insert(name.clone(), value.clone());
            }
        }
        remembered
    }

    /// The login shell's environment, with the launch's choices over it and secrets from `caller`.
    pub fn restore(
        &self,
        agent: Option<Kind>,
        login: &Environment,
        caller: &Environment,
    ) -> Environment {
        let mut environment = login.clone();
        environment.retain(|name, _| self.secrets.contains(name) || !is_remembered(name, agent));
        environment.extend(self.variables.clone());
        let offered =
            caller.iter().filter(|&(name, value)| self.secrets.contains(name) && !value.is_empty());
        environment.extend(offered.map(|(name, value)| (name.clone(), value.clone())));
        environment
    }

    /// The credentials that the launch had and `environment` lacks.
    pub fn missing_from(&self, environment: &Environment) -> Vec<String> {
        self.secrets
            .iter()
            .filter(|&name| environment.get(name).is_none_or(String::is_empty))
            .cloned()
            .collect()
    }
}
