//! Which of a launch's variables are stored, and how they come back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Environment, OUTER_TERMINAL, is_listed, without_shims};
use crate::{Adapter, hook, secret};

/// Where programs, homes and the network are found, for any agent.
const COMMON: &str = "
    PATH HOME XDG_CONFIG_HOME HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy
    https_proxy all_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR";

/// What activating a virtualenv, conda or a version manager sets, beside `PATH`.
const TOOLCHAINS: &str = "
    _CE_CONDA _CE_M _CONDA_* ASDF_* BUNDLE_GEMFILE CONDA_* FNM_* GEM_HOME GEM_PATH GOENV_* GOROOT
    JAVA_HOME MAMBA_* MY_RUBY_HOME NODENV_* NVM_* PIPENV_ACTIVE PIXI_* POETRY_ACTIVE PYENV_*
    PYTHONHOME RBENV_* RUBY_ROOT RUBY_VERSION RUSTUP_TOOLCHAIN SDKMAN_* UV_PROJECT_ENVIRONMENT
    VIRTUAL_ENV VIRTUAL_ENV_PROMPT VOLTA_HOME";
/// These name an activated directory. Its packages set further variables, to paths inside it.
const ACTIVATED: [&str; 2] = ["CONDA_PREFIX", "VIRTUAL_ENV"];

/// These belong to one login, desktop, editor or prompt, so nobody misses them after a reboot.
const OF_A_SESSION: &str = "
    _* ATUIN_* BASH_FUNC_* CHROME_DESKTOP COLORFGBG COLORTERM DBUS_* DESKTOP_* DIRENV_* DISPLAY GDK_*
    GDM* GIO_* GIT_ASKPASS GJS_* GNOME_* GPG_* GTK* HYPRLAND_* I3SOCK INVOCATION_ID JOURNAL_STREAM
    KDE_* LANG LANGUAGE LC_* LOGNAME LS_COLORS MAIL MANAGERPID MEMORY_PRESSURE_* MOTD_SHOWN
    NOTIFY_SOCKET ORIGINAL_XDG_* P9K_* PAM_* PROMPT_COMMAND PS1 QT_* REKINDLE_* SESSION_MANAGER SHELL
    SSH_* STARSHIP_* SUDO_* SWAYSOCK SYSTEMD_EXEC_PID TERM TERMINFO USER USERNAME VSCODE_*
    WAYLAND_DISPLAY WINDOWID WINDOWPATH WSL* XAUTHORITY XCURSOR_* XDG_* XMODIFIERS";

/// Shells and package runners set these anew for each command.
const VOLATILE: &str = "_ COLOR INIT_CWD NODE OLDPWD PWD SHLVL npm_*";

/// Whether it says where programs and homes are, or is on the agent's own short list.
fn is_basic(name: &str, agent: Option<&Adapter>) -> bool {
    let own = agent.into_iter().flat_map(|agent| agent.merged(|it| &it.environment.keep));
    is_listed(name, COMMON.split_whitespace().chain(own.map(String::as_str)))
}

fn is_of_a_provider(name: &str, agent: Option<&Adapter>) -> bool {
    let own = agent.into_iter().flat_map(|agent| agent.merged(|it| &it.environment.providers));
    let lender = agent.and_then(|agent| agent.first(|it| it.environment.providers_of.as_deref()));
    let lent = lender.and_then(crate::registry::manifest).map(|it| &it.environment.providers);
    is_listed(name, own.chain(lent.into_iter().flatten()).map(String::as_str))
}

/// A toolchain's secret, such as a channel's token, chooses no agent's account.
fn is_of_a_toolchain(name: &str, value: &str) -> bool {
    is_listed(name, TOOLCHAINS.split_whitespace()) && !secret::is_secret_variable(name, value)
}

fn is_in_activated_directory(name: &str, value: &str, environment: &Environment) -> bool {
    let mut roots =
        ACTIVATED.iter().filter_map(|it| environment.get(*it)).filter(|it| it.len() > 1);
    roots.any(|root| value.contains(&format!("{root}/")))
        && !secret::is_secret_variable(name, value)
        && !is_passing(name, value)
}

fn is_passing(name: &str, value: &str) -> bool {
    is_listed(name, [VOLATILE, OUTER_TERMINAL].into_iter().flat_map(str::split_whitespace))
        || hook::is_hook_file(value)
}

/// The part of a launch's environment that is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remembered {
    /// Only [`Self::keep`] adds to these.
    variables: Environment,
    /// The names of the credentials that were set.
    pub secrets: BTreeSet<String>,
    /// The names of the other variables, whose values could be secrets. `None` for a launch by the
    /// first release, of which it is not known what else was set.
    #[serde(default)]
    pub others: Option<BTreeSet<String>>,
    /// Those of the others for which the shell's value is known to be the wrong one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    overridden: BTreeSet<String>,
    /// The directory whose environment direnv had loaded.
    #[serde(default)]
    pub direnv: Option<String>,
}

/// A variable that was set for one command, as in `A=1 claude`.
pub struct Inline {
    pub name: String,
    /// Whether the shell had another value for it.
    pub overrides: bool,
}

impl Remembered {
    pub fn variables(&self) -> &Environment {
        &self.variables
    }

    pub fn is_of_first_release(&self) -> bool {
        self.others.is_none()
    }

    /// For a launch by the first release, which knew fewer kinds of secret.
    pub fn redact_again(&mut self) {
        for (name, value) in std::mem::take(&mut self.variables) {
            self.keep(&name, &value, false);
        }
    }

    /// For paths that have moved.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.variables.values_mut().chain(&mut self.direnv)
    }

    /// `credentials` names further secrets, such as the key of a custom model provider.
    pub fn from_launch(
        environment: &Environment,
        agent: Option<&Adapter>,
        credentials: &[String],
    ) -> Self {
        let direnv = environment.get("DIRENV_DIR").and_then(|it| it.strip_prefix('-'));
        let mut remembered = Self {
            others: Some(BTreeSet::new()),
            direnv: direnv.map(str::to_owned),
            ..Self::default()
        };
        for (name, value) in environment {
            if credentials.contains(name)
                || remembered.decides(name, value, agent)
                || is_in_activated_directory(name, value, environment)
            {
                remembered.keep(name, value, credentials.contains(name));
            } else if !is_passing(name, value) && !is_listed(name, OF_A_SESSION.split_whitespace())
            {
                remembered.others.get_or_insert_default().insert(name.clone());
            }
        }
        remembered
    }

    /// Whether a restore takes this variable from the launch, set or unset.
    pub fn decides(&self, name: &str, value: &str, agent: Option<&Adapter>) -> bool {
        let is_further = || is_of_a_provider(name, agent) || is_of_a_toolchain(name, value);
        is_basic(name, agent) || (!self.is_of_first_release() && is_further())
    }

    /// Adds the variables that the user set for this launch alone. Of one whose value may not be
    /// stored, only the name is.
    pub fn keep_inline(
        &mut self,
        inline: Vec<Inline>,
        environment: &Environment,
        may_be_stored: impl Fn(&str, &str) -> bool,
    ) {
        for Inline { name, overrides } in inline {
            let Some(value) = environment.get(&name) else { continue };
            let is_kept = self.variables.contains_key(&name) || self.secrets.contains(&name);
            if is_kept || is_passing(&name, value) {
                continue;
            }
            if may_be_stored(&name, value) {
                self.others.iter_mut().for_each(|others| _ = others.remove(&name));
                self.keep(&name, value, false);
            } else if overrides {
                self.others.iter_mut().for_each(|others| _ = others.insert(name.clone()));
                self.overridden.insert(name);
            }
        }
    }

    fn keep(&mut self, name: &str, value: &str, is_credential: bool) {
        if !value.is_empty() && (is_credential || secret::is_secret_variable(name, value)) {
            self.secrets.insert(name.to_owned());
        } else {
            let value = if name == "PATH" { without_shims(value) } else { value.to_owned() };
            self.variables.insert(name.to_owned(), value);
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
        environment
            .retain(|name, value| self.secrets.contains(name) || !self.decides(name, value, agent));
        environment.retain(|name, _| !self.overridden.contains(name));
        let from_caller = caller.iter().filter(|(name, _)| self.overridden.contains(*name));
        environment.extend(from_caller.map(|(name, value)| (name.clone(), value.clone())));
        environment.extend(self.variables.clone());
        environment.extend(self.offered(caller));
        environment
    }

    /// Gives `login` what direnv sets now, of the variables that the launch had. Unless that had
    /// them from direnv, the login shell's values stay.
    pub fn add_from_direnv(&self, login: &mut Environment, mut exported: Environment) {
        exported.retain(|name, _| {
            let was_set =
                self.secrets.iter().chain(self.others.iter().flatten()).any(|it| it == name);
            was_set && (self.direnv.is_some() || !login.contains_key(name))
        });
        login.extend(exported);
    }

    /// The variables other than credentials that the launch had and `environment` lacks.
    pub fn others_missing_from(&self, environment: &Environment) -> Vec<String> {
        self.others
            .iter()
            .flatten()
            .filter(|&name| !environment.contains_key(name))
            .cloned()
            .collect()
    }

    pub fn is_whole_in(&self, environment: &Environment) -> bool {
        self.missing_from(environment).is_empty()
            && self.others_missing_from(environment).is_empty()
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
