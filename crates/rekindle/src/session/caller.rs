//! Who runs this command, also where an agent has changed the variables that would say so.

use std::env::var_os;
use std::sync::OnceLock;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_pane::STATE_VARIABLE;
use rekindle_pane::caller::{self, Role};
use rekindle_protocol::{Error, HOME_VARIABLE, PANE_VARIABLE, Paths};

static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();

/// Before anything else here is asked.
pub(crate) fn take_for_mcp_server() {
    ENVIRONMENT.get_or_init(|| caller::environment(Role::McpServer));
}

pub(super) fn environment() -> &'static Environment {
    ENVIRONMENT.get_or_init(|| caller::environment(Role::Command(&rekindle_server::after_login)))
}

/// Those of the caller's instance. Its processes are looked at only where the variables leave doubt.
pub(crate) fn paths() -> Result<Paths, Error> {
    let is_certain = |paths: &Paths| match var_os(STATE_VARIABLE) {
        Some(of_pane) => of_pane == paths.state,
        None => var_os(HOME_VARIABLE).is_some(),
    };
    let named = Paths::from_env().ok().filter(is_certain);
    named.map_or_else(|| Paths::from_variables(|name| environment().path(name).map(Into::into)), Ok)
}

/// The caller's pane, if that is one of this instance's.
pub(super) fn pane(paths: &Paths) -> Option<String> {
    let variable = |name| var_os(name).or_else(|| environment().path(name).map(Into::into));
    let is_ours = variable(STATE_VARIABLE).is_none_or(|state| state == paths.state);
    variable(PANE_VARIABLE)?.into_string().ok().filter(|_| is_ours)
}
