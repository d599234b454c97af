//! Cline loads plugins only from its own directories, so `agents install` puts ours there.

use crate::environment::Environment;
use crate::escaped::from_os;
use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, InstalledFile, Unarmed};

/// Isolated state would take the place of each of these, and one of them holds the account.
const PLACES: [&str; 5] = [
    "CLINE_DB_DATA_DIR",
    "CLINE_PROVIDER_SETTINGS_PATH",
    "CLINE_SANDBOX",
    "CLINE_SESSION_DATA_DIR",
    "CLINE_TEAM_DATA_DIR",
];

/// Cline gives up on a plugin that takes 4 s to import, which it does on a busy machine.
const IMPORT_TIMEOUT: (&str, &str) = ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "120000");

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(|_| vec![plugin()]),
    beside_installed: arm,
    ..Dialect::PLAIN
};

fn plugin() -> InstalledFile {
    InstalledFile::wholly_ours(format!("plugins/{HOOK_FILES}.ts"), |_, adapter, _| {
        Ok(adapter.whole_plugin(include_str!("plugin.ts")))
    })
}

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let mut variables = without_daemon(launch).unwrap_or_default();
    if !launch.environment.contains_key(IMPORT_TIMEOUT.0) {
        variables.insert(IMPORT_TIMEOUT.0.to_owned(), IMPORT_TIMEOUT.1.to_owned());
    }
    let arming = Arming { argv: launch.argv.to_vec(), variables, ..Arming::default() };
    launch.invocation.allows_hooks().then_some(arming)
}

/// Cline's shared daemon would run every pane's plugin with the first pane's environment. Its
/// terminal stays out of the daemon only with isolated state, so it is given its usual state as that.
fn without_daemon(launch: &Unarmed<'_>) -> Option<Environment> {
    let variable = |name: &str| launch.environment.get(name).filter(|it| !it.is_empty());
    if PLACES.into_iter().any(|name| variable(name).is_some()) {
        return None;
    }
    let usual = || Some(from_os(launch.adapter.home(launch.environment)?.join("data")));
    let data = variable("CLINE_DATA_DIR").cloned().or_else(usual)?;
    let variables = [("CLINE_SANDBOX", "1".to_owned()), ("CLINE_SANDBOX_DATA_DIR", data)];
    Some(variables.map(|(name, it)| (name.to_owned(), it)).into())
}
