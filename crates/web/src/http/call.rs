//! The methods that a device may call.

use axum::extract::Path;
use rekindle_protocol::methods::*;
use rekindle_protocol::{Code, Error, Method};
use serde_json::{Map, Value};

use super::{Body, Reply, Visitor, reply};

const LOOKING: &[&str] = &[
    DiffTask::NAME,
    GetLayout::NAME,
    Inbox::NAME,
    ListAgents::NAME,
    ListConversations::NAME,
    ListPanes::NAME,
    ListTasks::NAME,
    ReadChat::NAME,
    ReadPane::NAME,
    ShowPane::NAME,
];

const ACTING: &[&str] = &[
    Answer::NAME,
    ClosePane::NAME,
    Continue::NAME,
    Interrupt::NAME,
    NewPane::NAME,
    NewTask::NAME,
    Prompt::NAME,
    QueuePrompt::NAME,
    Resume::NAME,
    Seen::NAME,
    SendKeys::NAME,
    SendText::NAME,
    TrustSetup::NAME,
    UnqueuePrompt::NAME,
];

/// With `env`, a mere list could name any directory to read or any `git` to run.
const LOCAL_PARAMETERS: [&str; 3] = ["env", "here", "reload"];

pub(super) async fn call(
    visitor: Visitor,
    Path(method): Path<String>,
    params: Body<Map<String, Value>>,
) -> Reply<Value> {
    if ACTING.contains(&method.as_str()) {
        visitor.require_control()?;
    } else if !LOOKING.contains(&method.as_str()) {
        let hint = "use the command line on the machine itself";
        return Err(Error::new(Code::Forbidden, "no device may call that method", hint).into());
    }
    let mut params = params?.0;
    params.retain(|name, _| !LOCAL_PARAMETERS.contains(&name.as_str()));
    params.insert("sender".to_owned(), crate::sender(&visitor.device.id).into());
    reply(visitor.while_welcome(visitor.upstream()?.call_by_name(&method, params)).await?)
}
