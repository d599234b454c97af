//! Droid takes hooks from a settings file for one process, and runs them beside the user's.

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, Unarmed};

const SETTINGS: &str = "settings.json";

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

/// The manifest's variable names the file. If the user has set it, it is left to them.
fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let variable =
        launch.adapter.hooks(|it| it.variables.as_ref())?.iter().find(|it| launch.is_free(it))?;
    Some(Arming {
        argv: launch.argv.to_vec(),
        variables: [(variable.clone(), format!("{}/{SETTINGS}", launch.directory()))].into(),
        files: vec![launch.file(SETTINGS, json!({ "hooks": launch.hook_groups() }))],
    })
}
