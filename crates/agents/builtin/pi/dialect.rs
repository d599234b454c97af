//! Pi has no hooks, so an extension of ours calls them.

use crate::hook::{Arming, Delivery, Dialect, Unarmed};

const EXTENSION: &str = "pi/plugin.ts";

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::PerLaunch(arm), ..Dialect::PLAIN };

fn arm(launch: &Unarmed<'_>) -> Option<Arming> {
    Some(Arming {
        argv: launch.with_flag(format!("{}/{EXTENSION}", launch.directory()))?,
        files: launch.plugin(EXTENSION, include_str!("plugin.ts")),
        ..Arming::default()
    })
}
