//! OSC 7501, by which a program reports its own status.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};

const LONGEST_REPORT: usize = 4096;
const LONGEST_KEY: usize = 16;
const LONGEST_MESSAGE: usize = 2048;
const LONGEST_TITLE: usize = 192;
const LONGEST_NAME: usize = 32;
const LONGEST_ID: usize = 128;
const DEEPEST_ID: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
    Clear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    Permission,
    Question,
    Auth,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub state: State,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<BlockKind>,
    /// Names a part of the program, such as a subagent. Without it, the report is about the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Report {
    /// Whether `id` is `ancestor`, or a part of it as `a/b` is of `a`.
    pub fn is_under(id: &str, ancestor: &str) -> bool {
        id.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Parses `key=value:key=value`. A report that breaks a rule or a limit is dropped whole.
    pub fn parse(body: &str) -> Option<Self> {
        let pairs = || body.split(':').filter_map(|pair| pair.split_once('='));
        let field = |name| pairs().rfind(|&(key, _)| key == name).map(|(_, value)| value);
        let text = |name, longest| match field(name) {
            Some(value) => decode_text(value, longest).map(Some),
            None => Some(None),
        };

        let valid = body.len() <= LONGEST_REPORT
            && pairs().all(|(key, _)| key.len() <= LONGEST_KEY)
            && field("app").is_none_or(|app| app.len() <= LONGEST_NAME)
            && field("id").is_none_or(is_id);
        let state = match field("state")? {
            "idle" => State::Idle,
            "working" => State::Working,
            "blocked" => State::Blocked,
            "done" => State::Done,
            "error" => State::Error,
            "clear" => State::Clear,
            _ => return None,
        };
        let kind = match field("kind").filter(|_| state == State::Blocked) {
            Some("permission") => Some(BlockKind::Permission),
            Some("question") => Some(BlockKind::Question),
            Some("auth") => Some(BlockKind::Auth),
            _ => None,
        };
        let message = text("msg", LONGEST_MESSAGE)?.or(text("title", LONGEST_TITLE)?);
        valid.then(|| Self { state, kind, id: field("id").map(str::to_owned), message })
    }
}

fn decode_text(encoded: &str, longest: usize) -> Option<String> {
    let bytes = STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?;
    String::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= longest && !text.contains(char::is_control))
}

fn is_id(id: &str) -> bool {
    id.len() <= LONGEST_ID
        && id.bytes().all(|byte| byte.is_ascii_graphic())
        && id.split('/').count() <= DEEPEST_ID
        && id.split('/').all(|part| (1..=LONGEST_NAME).contains(&part.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_permission_request_with_or_without_padding() {
        for message in ["YXBwcm92ZQ==", "YXBwcm92ZQ"] {
            let report =
                Report::parse(&format!("state=blocked:kind=permission:msg={message}")).unwrap();
            assert_eq!(report.kind, Some(BlockKind::Permission));
            assert_eq!(report.message.as_deref(), Some("approve"));
        }
    }

    #[test]
    fn skips_malformed_pairs_and_keeps_the_last_of_a_repeated_key() {
        let report = Report::parse("state=idle:junk:new=1:kind=question:state=done").unwrap();
        assert_eq!((report.state, report.kind), (State::Done, None));
    }

    #[test]
    fn drops_a_report_that_breaks_a_rule() {
        let long_message = format!("state=idle:msg={}", STANDARD_NO_PAD.encode("a".repeat(2049)));
        let escape = format!("state=idle:msg={}", STANDARD_NO_PAD.encode("\x1b[2J"));
        for body in [
            "app=x",
            "state=asleep",
            "state=idle:id=a//b",
            "state=idle:msg=*",
            &long_message,
            &escape,
        ] {
            assert_eq!(Report::parse(body), None, "{body}");
        }
    }
}
