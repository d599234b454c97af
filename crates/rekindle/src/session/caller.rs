//! Who runs this command, also where an agent has withheld the variables that would say so.

use std::ffi::OsString;
use std::sync::LazyLock;

use rekindle_agents::environment::Environment;
use rekindle_model::text::to_os;
use rekindle_protocol::{Error, HOME_VARIABLE, PANE_VARIABLE, Paths};

pub(super) static ENVIRONMENT: LazyLock<Environment> =
    LazyLock::new(rekindle_pane::caller::environment);

/// Those of the caller's instance.
pub(crate) fn paths() -> Result<Paths, Error> {
    let names_it =
        [HOME_VARIABLE, PANE_VARIABLE].iter().any(|name| std::env::var_os(name).is_some());
    if names_it { Paths::from_env() } else { Paths::from_variables(variable) }
}

pub(super) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).or_else(|| ENVIRONMENT.get(name).map(to_os))
}
