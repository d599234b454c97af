//! Qwen Code takes hooks from a file of system defaults, and runs them beside the user's own.

use std::path::Path;

use serde_json::json;

use crate::hook::{Arming, Delivery, Dialect, Unarmed};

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
    Some(Arming {
        argv: launch.argv.to_vec(),
        variables: [(DEFAULTS.to_owned(), format!("{}/{FILE}", launch.directory()))].into(),
        files: vec![
            launch.file(FILE, json!({ "$version": FORMAT_VERSION, "hooks": launch.hook_groups() })),
        ],
    })
}

/// Qwen Code reads only one such file, so ours would hide an administrator's.
fn has_own_defaults(launch: &Unarmed<'_>) -> bool {
    let given = launch.environment.get(SETTINGS).filter(|it| !it.is_empty());
    let settings = Path::new(given.map_or(USUAL_SETTINGS, String::as_str));
    !launch.is_free(DEFAULTS) || (launch.setup.exists)(&settings.with_file_name(FILE))
}
