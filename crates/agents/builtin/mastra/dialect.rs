//! Mastra Code takes hooks from one file, which the user's own hooks share.

use crate::hook::{Delivery, Dialect, settings};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(settings::files), ..Dialect::PLAIN };
