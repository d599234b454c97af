//! The ssh agent and the desktop of the client that connected last. They may differ from those of
//! the login that started a pane.

mod ssh;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rekindle_agents::environment::Environment;

use self::ssh::SshLink;

pub(crate) struct LastClient {
    pub(crate) ssh: SshLink,
    desktop: Mutex<Environment>,
}

impl LastClient {
    pub(crate) fn new(state: &Path) -> Self {
        Self { ssh: SshLink(state.join("ssh-agent")), desktop: Mutex::default() }
    }

    /// Takes note of the environment of a client that attaches, or starts a pane.
    pub(crate) fn arrived(&self, environment: &Environment) {
        self.ssh.point_at(environment);
        if let Some(desktop) = rekindle_os::desktop::variables(environment) {
            *self.desktop.lock().unwrap_or_else(PoisonError::into_inner) = desktop;
        }
    }

    /// The variables that lead to that client's desktop.
    pub(crate) fn desktop(&self) -> Environment {
        self.desktop.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
