//! Hermes takes hooks from a plugin in its home, once its settings list that as enabled.

use crate::hook::{Delivery, Dialect, HOOK_FILES, InstalledFile};

#[path = "enabled.rs"]
mod enabled;

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(|_| {
        let own = |name: &str, add| {
            InstalledFile::wholly_ours(format!("plugins/{HOOK_FILES}/{name}"), add)
        };
        let settings = InstalledFile {
            path: "config.yaml".to_owned(),
            add: |text, _, _| enabled::with(text.unwrap_or_default(), HOOK_FILES),
            remove: |text, _| enabled::without(text, HOOK_FILES).map(Some),
        };
        vec![
            settings,
            own("plugin.yaml", |_, _, _| Ok(format!("name: {HOOK_FILES}\n"))),
            own("__init__.py", |_, agent, _| Ok(agent.with_own_name(include_str!("plugin.py")))),
        ]
    }),
    ..Dialect::PLAIN
};
