//! What agents send to their hooks, and what it means.

mod meaning;
mod payload;

pub(crate) use meaning::HookRule;
pub use meaning::{Cue, Meaning};
pub use payload::{HookPayload, parse_payload};
use serde_json::Value;

/// The field at a path such as `details.type`. A name that holds a dot is tried first.
pub(crate) fn field<'a>(payload: &'a Value, path: &str) -> Option<&'a Value> {
    payload.get(path).or_else(|| payload.pointer(&format!("/{}", path.replace('.', "/"))))
}
