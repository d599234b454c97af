//! Grok takes hooks from each file in a directory, so ours have a file to themselves.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Adapter;
use crate::hook::{Delivery, Dialect, InstalledFile, settings};

pub(super) const DIALECT: Dialect =
    Dialect { delivery: Delivery::Installed(files), plan_file, ..Dialect::PLAIN };

fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    let wholly_ours = |file: InstalledFile| InstalledFile::wholly_ours(file.path, file.add);
    settings::files(adapter).into_iter().map(wholly_ours).collect()
}

fn plan_file(payload: &Value) -> Option<PathBuf> {
    Some(Path::new(payload["transcript_path"].as_str()?).with_file_name("plan.md"))
}
