//! Hermes takes hooks from a plugin in its home, once its settings list that as enabled.

use serde_json::Value;

use crate::hook::{Delivery, Dialect, HOOK_FILES, InstalledFile};

#[path = "enabled.rs"]
mod enabled;

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(|_| {
        let own = |name: &str, add| InstalledFile {
            path: format!("plugins/{HOOK_FILES}/{name}"),
            add,
            remove: |_, _| Ok(None),
        };
        let settings = InstalledFile {
            path: "config.yaml".to_owned(),
            add: |text, _, _| enabled::with(text.unwrap_or_default(), HOOK_FILES),
            remove: |text, _| Ok(Some(enabled::without(text, HOOK_FILES))),
        };
        vec![
            settings,
            own("plugin.yaml", |_, _, _| Ok(format!("name: {HOOK_FILES}\n"))),
            own("__init__.py", |_, agent, _| {
                let name = Value::from(&*agent.id).to_string();
                Ok(include_str!("plugin.py").replace(r#""{agent}""#, &name))
            }),
        ]
    }),
    ..Dialect::PLAIN
};
