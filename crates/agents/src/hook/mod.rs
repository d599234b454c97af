//! How agents are given our hooks, what they send to them, and what it means.

mod arming;
mod dialect;
mod meaning;
mod note;
mod payload;
mod refusal;
pub(crate) mod settings;
pub(crate) mod toml_settings;

pub use arming::{Arming, BadSettings, HookSetup, InstalledFile, Route};
pub(crate) use arming::{HOOK_FILES, Unarmed, is_hook_file};
pub(crate) use dialect::{Delivery, Dialect, ReadFile};
pub(crate) use meaning::HookRule;
pub use meaning::{Cue, Meaning};
pub use payload::HookPayload;
pub(crate) use payload::{List, PayloadTable, first_text, scheduled_work};
use serde_json::Value;

/// The field at a path such as `details.type`. A name that holds a dot is tried first.
pub(crate) fn field<'a>(payload: &'a Value, path: &str) -> Option<&'a Value> {
    payload.get(path).or_else(|| payload.pointer(&format!("/{}", path.replace('.', "/"))))
}
