//! Qwen Code takes hooks from a file of system defaults, and runs them beside the user's own.

use std::path::Path;

use serde_json::{Map, json};

use crate::hook::{Arming, Delivery, Dialect, Unarmed, is_hook_file};

const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const SETTINGS: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const USUAL_SETTINGS: &str = "/etc/qwen-code/settings.json";
const FILE: &str = "system-defaults.json";
/// Qwen Code would rewrite a file that does not give this version of its format.
const FORMAT_VERSION: u32 = 4;

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    if has_own_defaults(launch) {
        return None;
    }
    let hook = |event: &str| {
        let command = launch.setup.command(launch.adapter, event);
        (event.to_owned(), json!([{ "hooks": [{ "type": "command", "command": command }] }]))
    };
    let hooks: Map<_, _> = launch.adapter.events().into_iter().map(hook).collect();
    Some(Arming {
        argv: launch.argv.to_vec(),
        variables: [(DEFAULTS.to_owned(), format!("{}/{FILE}", launch.directory()))].into(),
        files: vec![launch.file(FILE, json!({ "$version": FORMAT_VERSION, "hooks": hooks }))],
    })
}

/// Qwen Code reads only one such file, so ours would hide an administrator's.
fn has_own_defaults(launch: &Unarmed<'_>) -> bool {
    let given = |name| launch.environment.get(name).filter(|it| !it.is_empty());
    let settings = Path::new(given(SETTINGS).map_or(USUAL_SETTINGS, String::as_str));
    given(DEFAULTS).is_some_and(|it| !is_hook_file(it)) || settings.with_file_name(FILE).exists()
}
