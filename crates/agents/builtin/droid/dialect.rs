//! Droid takes hooks from a settings file for one process, and runs them beside the user's.

use serde_json::{Map, json};

use crate::hook::{Arming, Delivery, Dialect, Unarmed, is_hook_file};

const SETTINGS: &str = "settings.json";

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

/// The manifest's variable names the file. If the user has set it, it is left to them.
fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let is_free = |name: &&String| {
        launch.environment.get(*name).is_none_or(|it| it.is_empty() || is_hook_file(it))
    };
    let variable = launch.adapter.hooks(|it| it.variables.as_ref())?.iter().find(is_free)?;
    let hook = |event: &str| {
        let command = launch.setup.command(launch.adapter, event);
        (event.to_owned(), json!([{ "hooks": [{ "type": "command", "command": command }] }]))
    };
    let hooks: Map<_, _> = launch.adapter.events().into_iter().map(hook).collect();
    Some(Arming {
        argv: launch.argv.to_vec(),
        variables: [(variable.clone(), format!("{}/{SETTINGS}", launch.directory()))].into(),
        files: vec![launch.file(SETTINGS, json!({ "hooks": hooks }))],
    })
}
