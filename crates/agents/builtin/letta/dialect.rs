//! Letta Code loads mods only from its own directory, so `agents install` puts ours there. No mod
//! is told that a turn has failed, so one hook goes in its settings as well.

use crate::Adapter;
use crate::hook::{Delivery, Dialect, HOOK_FILES, InstalledFile, settings};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(files), ..Dialect::PLAIN };

fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    let plugin = InstalledFile::wholly_ours(format!("mods/{HOOK_FILES}.ts"), |_, adapter, _| {
        Ok(adapter.whole_plugin(include_str!("plugin.ts")))
    });
    settings::files(adapter).into_iter().chain([plugin]).collect()
}
