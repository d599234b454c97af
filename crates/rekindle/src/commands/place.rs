//! Where a new pane is to start: in which directory, and on which machine.

use std::path::{Path, PathBuf};

use rekindle_model::Host;
use rekindle_protocol::methods::{NewPane, ShowPane};
use rekindle_protocol::{Code, Error};

use super::workspace;
use crate::session::Session;

/// A request for a shell, with the caller's environment.
pub(super) fn shell_in(session: &Session, path: &Path) -> Result<NewPane, Error> {
    Ok(NewPane { cwd: directory(path)?, env: Some(session.environment()), ..NewPane::default() })
}

/// The caller's own pane, unless the new one is to be on another machine.
pub(crate) fn neighbour(session: &Session, cwd: &Path) -> Option<String> {
    session.own_pane().filter(|_| !is_abroad(cwd))
}

/// The directory of the pane or the workspace, if that is on another machine.
pub(super) fn directory_abroad(
    session: &Session,
    beside: Option<&str>,
    workspace: Option<&str>,
) -> Result<Option<PathBuf>, Error> {
    let [beside, workspace] =
        [beside, workspace].map(|name| name.filter(|it| Host::split(it).is_some()));
    let directory = match (beside, workspace) {
        (Some(pane), _) => Some(session.call(&ShowPane { pane: pane.to_owned() })?.cwd),
        (_, Some(name)) => workspace::find(session, name).ok().map(|it| it.directory),
        _ => None,
    };
    Ok(directory.filter(|it| is_abroad(it)))
}

fn is_abroad(directory: &Path) -> bool {
    Host::split(&directory.to_string_lossy()).is_some_and(|(_, own)| own.starts_with('/'))
}

/// Absolute, or as `HOST:/PATH`.
pub(crate) fn directory(path: &Path) -> Result<PathBuf, Error> {
    let abroad = Some(path.to_owned()).filter(|it| is_abroad(it));
    rekindle_os::directory::absolute(path).or_else(|cause| abroad.ok_or(cause)).map_err(|cause| {
        let message = format!("cannot use the directory {}: {cause}", path.display());
        Error::new(Code::LaunchFailed, message, "give --cwd a directory that exists")
    })
}
