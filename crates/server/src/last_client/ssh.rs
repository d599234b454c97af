//! Panes reach the ssh agent through a link, because each login has a socket of its own.

use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::PathBuf;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_os::file::{self, Durability};
use rekindle_os::socket::LONGEST_ADDRESS;

const SSH_AGENT: &str = "SSH_AUTH_SOCK";

pub(crate) struct SshLink(pub(super) PathBuf);

impl SshLink {
    /// A user who has never had an ssh agent gets no variable, so their own files may start one.
    pub(crate) fn give_to(&self, pane: &mut Environment) {
        if !self.0.exists() {
            self.point_at(pane);
        }
        if self.0.is_symlink() && self.0.as_os_str().len() <= LONGEST_ADDRESS {
            pane.set(SSH_AGENT, &self.0);
        }
    }

    pub(super) fn point_at(&self, environment: &Environment) {
        let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        let is_new = |path: &PathBuf| path.canonicalize().ok() != self.0.canonicalize().ok();
        let socket = environment.path(SSH_AGENT).filter(|it| it.is_absolute());
        if let Some(socket) = socket.filter(is_socket).filter(is_new) {
            _ = file::replace_as_only_writer(&self.0, Durability::Unsynced, |it| {
                symlink(socket, it)
            });
        }
    }
}
