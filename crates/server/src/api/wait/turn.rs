//! `pane.wait_turn`.

use std::time::Duration;

use rekindle_model::text::one_line;
use rekindle_model::{Outcome, Pane, PaneId};
use rekindle_protocol::methods::{
    ChatState, Message, MessageKind, ReadChat, Role, TurnEnd, TurnOutcome, WaitTurn,
};
use tokio::time::{Instant, timeout_at};

use crate::api::{Answer, chat, within};
use crate::server::Shared;

/// An agent may write its transcript a moment after it reports the turn's end.
const SAVING: Duration = Duration::from_secs(3);

pub(in crate::api) async fn turn(server: Shared, params: WaitTurn) -> Answer<TurnEnd> {
    let id = server.find(&params.pane)?;
    let ended = server.until(id, |pane| end_of(pane, params.turn));
    let mut end = within(params.timeout_ms, "the turn to end", ended).await?;
    if params.answer && end.outcome == TurnOutcome::Done {
        let saved = saved_answer(&server, id, params.turn, end.message.as_deref()).await;
        end.answer = saved.or(end.message.clone());
    }
    Ok(end)
}

fn end_of(pane: &Pane, turn: u64) -> Option<TurnEnd> {
    if pane.is_saving(turn) {
        return None;
    }
    let ended = pane.status.ended.iter().rfind(|it| it.turn >= turn);
    let is_latest = pane.status.turns <= turn;
    let (outcome, message) = match (ended, pane.status.decisions().first()) {
        (Some(it), _) if it.turn > turn => {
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
    Some(TurnEnd { outcome, message, answer: None })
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
        let request = ReadChat { pane: pane.to_string(), changed_since, ..ReadChat::default() };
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
