//! OpenCode has no hooks, so a plugin of ours calls them.

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, Unarmed};

const PLUGIN: &str = "opencode/plugin.ts";

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

/// The first of the manifest's variables names a config file, and the second a directory that holds
/// one. A variable that the user has set is left to them.
fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let directory = launch.directory();
    let names = launch.adapter.hooks(|it| it.variables.as_ref())?;
    let values = [format!("{directory}/tui.json"), directory.clone()];
    let (name, value) = names.iter().zip(values).find(|(name, _)| launch.is_free(name))?;
    let mut files = launch.plugin(PLUGIN, include_str!("plugin.ts"));
    files.push(launch.file("tui.json", json!({ "plugin": [format!("{directory}/{PLUGIN}")] })));
    Some(Arming { argv: launch.argv.to_vec(), variables: [(name.clone(), value)].into(), files })
}
