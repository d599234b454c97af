//! Amp has no hooks, so a plugin of ours calls them. It loads plugins only from fixed places.

use serde_json::Value;

use crate::Adapter;
use crate::hook::{BadSettings, Delivery, Dialect, HOOK_FILES, HookSetup, InstalledFile};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(files), ..Dialect::PLAIN };

/// They are laid out as in `builtin`. Amp loads a directory by its `index.ts`, so that comes last.
fn files(_: &Adapter) -> Vec<InstalledFile> {
    let file = |name: &str, add| InstalledFile {
        path: format!("plugins/{HOOK_FILES}/{name}"),
        add,
        remove: |_, _| Ok(None),
    };
    vec![
        file("hook.ts", |_, _, _| Ok(include_str!("../hook.ts").to_owned())),
        file("amp/plugin.ts", plugin),
        file("index.ts", |_, _, _| Ok("export { default } from \"./amp/plugin.ts\";\n".to_owned())),
    ]
}

fn plugin(_: Option<&str>, adapter: &Adapter, _: &HookSetup<'_>) -> Result<String, BadSettings> {
    Ok(include_str!("plugin.ts").replace(r#""{agent}""#, &Value::from(&*adapter.id).to_string()))
}
