//! Copilot takes hooks from a plugin directory.

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    Some(Arming {
        argv: launch.with_flag(launch.directory())?,
        files: vec![
            launch.file(".claude-plugin/plugin.json", json!({ "name": HOOK_FILES })),
            launch.file("hooks/hooks.json", json!({ "hooks": launch.hook_groups() })),
        ],
        ..Arming::default()
    })
}
