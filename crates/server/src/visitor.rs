//! What belongs to the person who is here now, and not to the login that started a pane: their ssh
//! agent and their desktop.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rekindle_agents::environment::Environment;
use rekindle_model::text::{from_os, to_path};
use rekindle_protocol::socket::LONGEST_ADDRESS;

const SSH_AGENT: &str = "SSH_AUTH_SOCK";
const DESKTOP: [&str; 4] =
    ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"];

pub(crate) struct Visitor {
    /// Panes reach the ssh agent through this link.
    ssh_link: PathBuf,
    desktop: Mutex<Environment>,
}

impl Visitor {
    pub(crate) fn new(state: &Path) -> Self {
        Self { ssh_link: state.join("ssh-agent"), desktop: Mutex::default() }
    }

    /// For the environment of a client that attaches, or starts a pane.
    pub(crate) fn arrived(&self, environment: &Environment) {
        self.point_at(environment);
        if DESKTOP[..3].iter().any(|&name| environment.contains_key(name)) {
            let variables = environment.iter().filter(|(name, _)| DESKTOP.contains(&name.as_str()));
            *self.desktop.lock().unwrap_or_else(PoisonError::into_inner) =
                variables.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
    }

    pub(crate) fn desktop(&self) -> Environment {
        self.desktop.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A user who has never had an ssh agent gets no variable, so their own files may start one.
    pub(crate) fn lead_to_ssh_agent(&self, pane: &mut Environment) {
        if !self.ssh_link.exists() {
            self.point_at(pane);
        }
        if self.ssh_link.is_symlink() && self.ssh_link.as_os_str().len() <= LONGEST_ADDRESS {
            pane.insert(SSH_AGENT.to_owned(), from_os(&self.ssh_link));
        }
    }

    fn point_at(&self, environment: &Environment) {
        let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        let is_new = |path: &PathBuf| path.canonicalize().ok() != self.ssh_link.canonicalize().ok();
        let socket = environment.get(SSH_AGENT).map(to_path).filter(|it| it.is_absolute());
        if let Some(socket) = socket.filter(is_socket).filter(is_new) {
            let draft = self.ssh_link.with_extension("draft");
            _ = fs::remove_file(&draft);
            _ = std::os::unix::fs::symlink(socket, &draft)
                .and_then(|()| fs::rename(draft, &self.ssh_link));
        }
    }
}
