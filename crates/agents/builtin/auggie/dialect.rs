//! Auggie takes hooks from the plugins of a marketplace, which may be a local directory.

use serde_json::{Map, json};

use crate::hook::{Arming, Delivery, Dialect, HOOK_FILES, Unarmed};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let hook = |event: &str| {
        let command = launch.setup.command(launch.adapter, event);
        (event.to_owned(), json!([{ "hooks": [{ "type": "command", "command": command }] }]))
    };
    let hooks: Map<_, _> = launch.adapter.events().into_iter().map(hook).collect();
    let plugins = json!([{ "name": HOOK_FILES, "source": "./plugin" }]);
    Some(Arming {
        argv: launch.with_flag(launch.directory())?,
        files: vec![
            launch.file(
                ".augment-plugin/marketplace.json",
                json!({ "name": HOOK_FILES, "plugins": plugins }),
            ),
            launch.file("plugin/.augment-plugin/plugin.json", json!({ "name": HOOK_FILES })),
            launch.file("plugin/hooks/hooks.json", json!({ "hooks": hooks })),
        ],
        ..Arming::default()
    })
}
