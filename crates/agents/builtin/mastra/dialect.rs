//! Mastra Code takes hooks from one file, which the user's own hooks share.

use crate::hook::{Delivery, Dialect, settings};

pub(super) const DIALECT: Dialect = Dialect {
    delivery: Delivery::Installed(settings::files),
    plan_file: |payload| payload["tool_input"]["path"].as_str().map(Into::into),
    ..Dialect::PLAIN
};
