//! Makes messages of the pieces that all the formats have, each within its limit.

use rekindle_model::text::error_message;
use rekindle_protocol::methods::{Message, MessageKind, Role, Tokens, Tool};
use serde_json::Value;

use crate::format::one_or_more;

pub(crate) const LONGEST_TEXT: usize = 128 << 10;

/// `None` if there is no text.
pub(crate) fn said(id: &str, role: Role, kind: MessageKind, text: &str) -> Option<Message> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    Some(Message { role, kind, text: clipped(text, LONGEST_TEXT), ..notice(id, "") })
}

pub fn user(id: &str, text: &str) -> Option<Message> {
    said(id, Role::User, MessageKind::Text, text)
}

pub(crate) fn answer(id: &str, text: &str) -> Option<Message> {
    said(id, Role::Assistant, MessageKind::Text, text)
}

pub(crate) fn reasoning(id: &str, text: &str) -> Option<Message> {
    said(id, Role::Assistant, MessageKind::Reasoning, text)
}

pub(crate) fn error(id: &str, text: &str) -> Option<Message> {
    said(id, Role::System, MessageKind::Error, &plain(&error_message(text)))
}

pub(crate) fn compaction(id: &str) -> Message {
    Message { kind: MessageKind::Compaction, ..notice(id, "The conversation was compacted.") }
}

pub(crate) fn interruption(id: &str) -> Message {
    Message { kind: MessageKind::Interruption, ..notice(id, "The turn was interrupted.") }
}

pub(crate) fn notice(id: &str, text: &str) -> Message {
    let (id, text) = (id.to_owned(), text.to_owned());
    Message {
        id,
        role: Role::System,
        kind: MessageKind::Text,
        text,
        time: None,
        tool: None,
        tokens: None,
    }
}

/// A program's output without its escape sequences. One that is left open costs only its own line.
pub(crate) fn plain(output: &str) -> String {
    let lines = output.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    Vec::from_iter(lines).join("\n")
}

/// A string, or the text of a list of blocks. An image is only mentioned.
pub(crate) fn text_of(content: &Value) -> String {
    let part = |block: &Value| match block["type"].as_str() {
        Some("image" | "local_image" | "input_image") => Some("[image]".to_owned()),
        _ => block["text"].as_str().or(block.as_str()).map(str::to_owned),
    };
    let blocks = one_or_more(content);
    blocks.iter().filter_map(part).collect::<Vec<_>>().join("\n")
}

/// `None` where the model was never reached.
pub(crate) fn tokens(uncached: &[&Value], cached: &Value, output: &Value) -> Option<Tokens> {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let input = uncached.iter().fold(count(cached), |sum, it| sum.saturating_add(count(it)));
    Some(Tokens { input, cached: count(cached), output: count(output) })
        .filter(|it| *it != Tokens::default())
}

/// Like [`tokens`], for an agent whose count of input includes what was cached.
pub(crate) fn tokens_in_all(input: &Value, cached: &Value, output: &Value) -> Option<Tokens> {
    let cached = cached.as_u64().unwrap_or(0);
    tokens(&[input], &Value::Null, output).map(|it| Tokens { cached, ..it })
}

/// What is between `<tag>` and `</tag>`.
pub(crate) fn within<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}"))?.1.split_once('>')?;
    Some(rest.rsplit_once(&format!("</{tag}")).map_or(rest, |(inner, _)| inner))
}

pub(crate) fn weight(message: &Message) -> usize {
    let of_tool = |tool: &Tool| {
        tool.input.len()
            + tool.command.as_ref().map_or(0, String::len)
            + tool.output.as_ref().map_or(0, String::len)
            + tool.edits.iter().map(|it| it.diff.len()).sum::<usize>()
    };
    message.text.len() + message.tool.as_ref().map_or(0, of_tool)
}

/// Its start and its end, which is where a command says how it went.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{}\n… {} bytes are left out …\n{}", &text[..head], tail - head, &text[tail..])
}
