//! oh-my-pi loads an extension as Pi does, but its events are others.

use crate::grammar::Invocation;
use crate::hook::{Arming, Delivery, Dialect, Unarmed};

const EXTENSION: &str = "omp/plugin.ts";

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), omits_hooks, ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    let mut files = launch.plugin(EXTENSION, include_str!("plugin.ts"));
    files.push(launch.file("omp/dialogs.ts", include_str!("dialogs.ts")));
    let argv = launch.with_flag(format!("{}/{EXTENSION}", launch.directory()))?;
    (!omits_hooks(&launch.invocation)).then_some(Arming { argv, files, ..Arming::default() })
}

/// The agent refuses to start if any other extension is named beside the trusted ones.
fn omits_hooks(invocation: &Invocation<'_>) -> bool {
    invocation.items.iter().any(|item| item.is_flag("--trusted-extension"))
}
