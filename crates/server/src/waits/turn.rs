//! Waiting for the end of a turn.

use std::time::Duration;

use rekindle_model::text::one_line;
use rekindle_model::{Outcome, Pane, PaneId};
use rekindle_protocol::methods::{
    ChatQuery, ChatState, Message, MessageKind, ReadChat, Role, TurnEnd, TurnOutcome, WaitTurn,
};
use tokio::time::{Instant, timeout_at};

use crate::background::Deadline;
use crate::db::PastTurn;
use crate::panes::Owner;
use crate::server::Shared;
use crate::store::State;
use crate::{Answer, chat};

/// An agent may write its transcript a moment after it reports the turn's end.
const SAVING: Duration = Duration::from_secs(3);

pub(crate) async fn turn(server: Shared, params: WaitTurn) -> Answer<TurnEnd> {
    let id = server.find(&params.pane)?;
    let mut end = until_over(&server, id, params.turn, Deadline::after(params.timeout_ms)).await?;
    Owner::await_checkpoint(&server, id).await;
    if params.answer && end.outcome == TurnOutcome::Done {
        let saved = saved_answer(&server, id, params.turn, end.message.as_deref()).await;
        end.answer = saved.or(end.message.clone());
    }
    Ok(end)
}

async fn until_over(server: &Shared, id: PaneId, turn: u64, deadline: Deadline) -> Answer<TurnEnd> {
    let mut changes = server.pane(id)?.changed.subscribe();
    loop {
        let look = move |state: &mut State| {
            Ok(end_of(state.entry(id)?, turn, state.db.past_turn(id, turn)?))
        };
        if let Some(end) = server.store.run(look).await? {
            return Ok(end);
        }
        _ = deadline.limit("the turn to end", changes.changed()).await?;
    }
}

fn end_of(pane: &Pane, turn: u64, past: Option<PastTurn>) -> Option<TurnEnd> {
    if pane.is_saving(turn) {
        return None;
    }
    let (ended, is_latest) = (past.as_ref().map(|it| &it.end), pane.status.turns <= turn);
    let (outcome, message) = match (ended, pane.status.decisions().first()) {
        (None, _) if !is_latest => {
            (TurnOutcome::Interrupted, Some("how it ended is no longer known".to_owned()))
        }
        // A hook's words may come after the report that ended the turn.
        (Some(it), _) if it.outcome != Outcome::Interrupted => {
            let outcome =
                if it.outcome == Outcome::Done { TurnOutcome::Done } else { TurnOutcome::Failed };
            (outcome, it.message.clone().or(pane.status.message.clone().filter(|_| is_latest)))
        }
        (_, Some(decision)) if is_latest => (TurnOutcome::Blocked, Some(decision.prompt.clone())),
        _ if !pane.is_agent_running() => {
            (TurnOutcome::Interrupted, Some("the agent is no longer running".to_owned()))
        }
        (ended, _) => (TurnOutcome::Interrupted, ended?.message.clone()),
    };
    let (began_ms, ended_ms) = past.map(|it| (it.began_ms, it.ended_ms)).unwrap_or_default();
    Some(TurnEnd { outcome, message, answer: None, began_ms, ended_ms })
}

/// `words` are its start, if a hook has given that.
async fn saved_answer(
    server: &Shared,
    pane: PaneId,
    turn: u64,
    words: Option<&str>,
) -> Option<String> {
    let (deadline, mut changed_since, mut likely) = (Instant::now() + SAVING, None, None);
    loop {
        let query = ChatQuery { changed_since, ..ChatQuery::default() };
        let request = ReadChat { pane: pane.to_string(), query };
        let Ok(Ok(page)) = timeout_at(deadline, chat::read(server.clone(), request)).await else {
            return likely;
        };
        // Each later turn has begun with a prompt of its own.
        let later = server.pane(pane).ok()?.status.turns.saturating_sub(turn) as usize;
        let mut turns =
            page.messages.rsplit(|it| it.role == Role::User).map(final_text).take(later + 1);
        likely = turns.clone().next().flatten().filter(|_| later == 0).map(str::to_owned);
        let known =
            turns.find_map(|text| text.filter(|text| Some(one_line(text).as_str()) == words));
        match known {
            Some(text) => return Some(text.to_owned()),
            None if page.state == ChatState::Unsupported => return None,
            None => changed_since = Some(page.version),
        }
    }
}

fn final_text(turn: &[Message]) -> Option<&str> {
    turn.last()
        .filter(|it| (it.role, it.kind) == (Role::Assistant, MessageKind::Text))
        .map(|it| it.text.as_str())
}
