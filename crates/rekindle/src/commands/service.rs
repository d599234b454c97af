use rekindle_agents::escaped::from_os;
use rekindle_os::program::invoked_path;
use rekindle_os::service;
use rekindle_protocol::Error;
use serde_json::json;

use super::{Done, SUCCESS, server};
use crate::output::harmless;
use crate::session::{Occasion, Session};
use crate::unit::Unit;

/// Have systemd start the server at boot, so that agents return before you do
#[derive(clap::Subcommand)]
pub(crate) enum Service {
    /// Set up a user unit, and hand the server over to it; every pane keeps running
    Install,
    /// Remove the unit; every pane keeps running
    Uninstall,
}

impl Service {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self {
            Self::Install => install(session),
            Self::Uninstall => uninstall(session),
        }
    }
}

fn install(session: &Session) -> Done {
    // Links are not followed, so that the unit starts whatever an upgrade puts there.
    let program = std::path::absolute(invoked_path());
    let program = program.map_err(|cause| Error::failed("find this program", cause))?;
    let unit = Unit::install(&session.paths, program)?;
    let mut warnings = Vec::new();
    match service::reload() {
        Ok(()) => server::restart(session)?,
        Err(warning) => warnings.push(warning.to_string()),
    }
    warnings.extend(service::run_without_login().err().map(|it| it.to_string()));
    let file = from_os(&unit.service.file);
    let outcome = json!({ "unit": file, "warnings": warnings });
    session.out.print(&outcome, |_| format!("Installed {}\n", harmless(&file)));
    session.out.warn_people(&warnings);
    SUCCESS
}

fn uninstall(session: &Session) -> Done {
    let Some(unit) = Unit::installed(&session.paths) else {
        session.out.print(&json!({ "unit": null }), |_| "No unit is installed.\n".to_owned());
        return SUCCESS;
    };
    let was_running = session.reach().is_some();
    let starting_lock = session.lock_starting()?;
    // The unit is stopped first. Once its file has gone, stopping it would end the panes too.
    if let Err(cause) = unit.service.stop()
        && unit.service.require_running().is_ok()
    {
        return Err(Error::failed("stop the unit", cause));
    }
    unit.remove(&session.paths)?;
    _ = service::reload();
    drop(starting_lock);
    if was_running {
        session.start(Occasion::Asked)?;
    }
    let file = from_os(&unit.service.file);
    let words = format!("Removed {}; lingering is as it was.\n", harmless(&file));
    session.out.print(&json!({ "unit": file }), |_| words);
    SUCCESS
}
