//! Which variables reach a pane, which are remembered, and how they come back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Adapter, Catalog, native, secret};

pub type Environment = BTreeMap<String, String>;

/// Where programs, homes and the network are found, for any agent.
const COMMON: &str = "
    PATH HOME XDG_CONFIG_HOME HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy
    https_proxy all_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR";

/// Shells and package runners set these anew for each command.
const VOLATILE: &str = "_ COLOR INIT_CWD NODE OLDPWD PWD SHLVL npm_*";

/// These describe the caller's terminal, which is not the pane's.
const OUTER_TERMINAL: &str = "
    ALACRITTY_* COLUMNS GHOSTTY_* ITERM_* KITTY_* KONSOLE_* LC_TERMINAL* LINES STY TERMCAP
    TERM_PROGRAM* TERM_SESSION_ID TMUX TMUX_PANE VTE_VERSION WEZTERM_* WT_SESSION ZELLIJ*
    REKINDLE_PANE* REKINDLE_TICKET";

/// Each directory of shims has this name, which tells it from the user's on `PATH`.
pub const SHIMS: &str = "rekindle-shims";

fn is_listed<'a>(name: &str, patterns: impl IntoIterator<Item = &'a str>) -> bool {
    patterns.into_iter().any(|pattern| {
        pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
    })
}

/// Removes what must not reach a new pane. A marker makes an agent take itself for a nested one.
pub fn scrub(environment: &mut Environment, agents: &Catalog) {
    let agents = agents.all();
    let markers = || agents.iter().flat_map(|agent| agent.merged(|it| &it.environment.markers));
    environment.retain(|name, value| {
        let unwanted = OUTER_TERMINAL.split_whitespace().chain(markers().map(String::as_str));
        !is_listed(name, unwanted) && !native::is_hook_file(value)
    });
    environment.entry("PATH".to_owned()).and_modify(|path| *path = without_shims(path));
}

pub fn without_shims(path: &str) -> String {
    path.split(':').filter(|it| crate::base_name(it) != SHIMS).collect::<Vec<_>>().join(":")
}

/// Whether a restore takes this variable from the launch, set or unset.
pub fn is_remembered(name: &str, agent: Option<&Adapter>) -> bool {
    let own = agent.into_iter().flat_map(|agent| agent.merged(|it| &it.environment.keep));
    is_listed(name, COMMON.split_whitespace().chain(own.map(String::as_str)))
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
        agent: Option<&Adapter>,
        credentials: &[String],
    ) -> Self {
        let mut remembered = Self::default();
        for (name, value) in environment {
            if credentials.contains(name) || is_remembered(name, agent) {
                remembered.keep(name, value, credentials.contains(name));
            }
        }
        remembered
    }

    /// Adds the variables that the user set for this launch alone.
    pub fn keep_inline(&mut self, names: &[String], environment: &Environment) {
        let volatile = || [VOLATILE, OUTER_TERMINAL].into_iter().flat_map(str::split_whitespace);
        for (name, value) in environment.iter().filter(|(name, _)| names.contains(name)) {
            let is_kept = self.variables.contains_key(name) || self.secrets.contains(name);
            if !is_kept && !is_listed(name, volatile()) && !native::is_hook_file(value) {
                self.keep(name, value, false);
            }
        }
    }

    fn keep(&mut self, name: &str, value: &str, is_credential: bool) {
        if !value.is_empty() && (is_credential || secret::is_secret_variable(name, value)) {
            self.secrets.insert(name.to_owned());
        } else {
            self.variables.insert(name.to_owned(), value.to_owned());
        }
    }

    /// The login shell's environment, with the launch's choices over it and secrets from `caller`.
    pub fn restore(
        &self,
        agent: Option<&Adapter>,
        login: &Environment,
        caller: &Environment,
    ) -> Environment {
        let mut environment = login.clone();
        environment.retain(|name, _| self.secrets.contains(name) || !is_remembered(name, agent));
        environment.extend(self.variables.clone());
        environment.extend(self.offered(caller));
        environment
    }

    /// The launch's credentials, as far as `caller` has them.
    pub fn offered(&self, caller: &Environment) -> Environment {
        let offered =
            caller.iter().filter(|&(name, value)| self.secrets.contains(name) && !value.is_empty());
        offered.map(|(name, value)| (name.clone(), value.clone())).collect()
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
