//! Amp has no hooks, so a plugin of ours calls them. It loads plugins only from fixed places.

use crate::Adapter;
use crate::hook::{Delivery, Dialect, HOOK_FILES, InstalledFile};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(files), ..Dialect::PLAIN };

/// They are laid out as in `builtin`. Amp loads a directory by its `index.ts`, so that comes last.
fn files(_: &Adapter) -> Vec<InstalledFile> {
    let file =
        |name: &str, add| InstalledFile::wholly_ours(format!("plugins/{HOOK_FILES}/{name}"), add);
    vec![
        file("hook.ts", |_, _, _| Ok(include_str!("../hook.ts").to_owned())),
        file("amp/plugin.ts", |_, agent, _| Ok(agent.with_own_name(include_str!("plugin.ts")))),
        file("index.ts", |_, _, _| Ok("export { default } from \"./amp/plugin.ts\";\n".to_owned())),
    ]
}
