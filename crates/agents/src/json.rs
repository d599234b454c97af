//! Reads the JSON that agents write, in hooks and in transcripts.

use serde::Deserialize;
use serde_json::Value;
use serde_json_lenient::Deserializer;

/// `None` unless `json` is an object.
pub fn parse_object(json: &[u8]) -> Option<Value> {
    // JavaScript writes half of a surrogate pair where it has cut a string, which serde_json refuses.
    let text = String::from_utf8_lossy(json);
    let replaces_surrogates = true;
    let mut parser = Deserializer::from_slice_with_options(
        text.as_bytes(),
        replaces_surrogates,
        false,
        false,
        false,
        false,
    );
    Value::deserialize(&mut parser).ok().filter(|it| it.is_object() && parser.end().is_ok())
}
