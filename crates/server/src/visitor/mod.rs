//! What belongs to the person who is here now, and not to the login that started a pane.

mod ssh;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rekindle_agents::environment::Environment;

use self::ssh::SshLink;

/// Any of the first three shows that there is a desktop.
const DESKTOP: [&str; 4] =
    ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"];

pub(crate) struct Visitor {
    pub(crate) ssh: SshLink,
    desktop: Mutex<Environment>,
}

impl Visitor {
    pub(crate) fn new(state: &Path) -> Self {
        Self { ssh: SshLink(state.join("ssh-agent")), desktop: Mutex::default() }
    }

    /// For the environment of a client that attaches, or starts a pane.
    pub(crate) fn arrived(&self, environment: &Environment) {
        self.ssh.point_at(environment);
        if DESKTOP[..3].iter().any(|&name| environment.get(name).is_some_and(|it| !it.is_empty())) {
            let mut desktop = environment.clone();
            desktop.retain(|name, _| DESKTOP.contains(&name.as_str()));
            *self.desktop.lock().unwrap_or_else(PoisonError::into_inner) = desktop;
        }
    }

    /// The variables that lead to their desktop.
    pub(crate) fn desktop(&self) -> Environment {
        self.desktop.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
