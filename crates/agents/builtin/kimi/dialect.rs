//! Kimi Code takes hooks only from its settings file, which the user's own hooks share.

use crate::hook::{Arming, Delivery, Dialect, Unarmed, toml_settings};

const REPORTS: &str = "PI_PROGRAM_STATUS";

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(toml_settings::files),
    beside_installed: without_reports,
    ..Dialect::PLAIN
};

/// Its status reports come before its hooks, and have the conversation's title where the answer
/// should be. With them, every notification would say the same.
fn without_reports(launch: &Unarmed<'_>) -> Option<Arming> {
    (!launch.environment.contains_key(REPORTS)).then(|| Arming {
        argv: launch.argv.to_vec(),
        variables: [(REPORTS.to_owned(), "0".to_owned())].into(),
        ..Arming::default()
    })
}
