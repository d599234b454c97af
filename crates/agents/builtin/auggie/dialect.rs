//! Auggie takes hooks from the plugins of a marketplace, which may be a local directory.

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let plugins = json!([{ "name": HOOK_FILES, "source": "./plugin" }]);
    Some(Arming {
        argv: launch.with_flag(launch.directory())?,
        files: vec![
            launch.file(
                ".augment-plugin/marketplace.json",
                json!({ "name": HOOK_FILES, "plugins": plugins }),
            ),
            launch.file("plugin/.augment-plugin/plugin.json", json!({ "name": HOOK_FILES })),
            launch.file("plugin/hooks/hooks.json", json!({ "hooks": launch.hook_groups() })),
        ],
        ..Arming::default()
    })
}
