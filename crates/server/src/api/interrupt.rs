//! `pane.interrupt`.

use std::time::Duration;

use rekindle_model::Lifecycle;
use rekindle_protocol::methods::Interrupt;
use rekindle_protocol::stream::Typing;
use rekindle_protocol::{Code, Error};

use super::Answer;
use crate::link::Link;
use crate::server::Shared;

/// Or two of Esc would be read as one key.
const BETWEEN_KEYS: Duration = Duration::from_millis(150);
const HOOK_COMES: Duration = Duration::from_secs(2);

pub(super) async fn interrupt(server: Shared, params: Interrupt) -> Answer<()> {
    let id = server.find(&params.pane)?;
    // Codex reports a turn a moment before it can stop one.
    let is_under_way = server.until(id, |pane| (!pane.status.awaits_hook()).then_some(()));
    _ = tokio::time::timeout(HOOK_COMES, is_under_way).await;
    let pane = server.pane(id)?;
    // Outside a turn the same keys may rewind the conversation, or quit.
    let agent = pane.shown_agent().filter(|_| pane.lifecycle() == Lifecycle::Working);
    let agent = agent.ok_or_else(|| {
        let message = format!("{} is not working on a turn; no key was pressed", pane.label());
        Error::new(Code::NotRunning, message, "`rekindle answer` denies a request")
    })?;
    let mut link = Link::require(&server, pane.id).await?;
    for (index, key) in server.agents().of(&agent.profile).interrupt_keys().into_iter().enumerate()
    {
        if index > 0 {
            tokio::time::sleep(BETWEEN_KEYS).await;
        }
        link.type_in(Typing::Keys(vec![key]), false).await?;
    }
    Ok(())
}
