//! `pane.undo`.

use rekindle_model::Pane;
use rekindle_model::checkpointing::Turns;
use rekindle_protocol::methods::{Undo, Undone};
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::{Reverted, Turn};

use super::diff::{find_turn, no_turns};
use super::{Subject, undo_note};
use crate::background::{blocking, in_background, to_the_end};
use crate::server::Shared;
use crate::{Answer, tasks};

pub(crate) async fn undo(server: Shared, params: Undo) -> Answer<Undone> {
    let Subject { owner, task, .. } = Subject::find(&server, &params.pane).await?;
    let owner = owner.ok_or_else(|| no_turns(&params.pane))?;
    to_the_end(async move {
        require_rest(&*owner.pane()?)?;
        let (_alone, checkpoints) = (owner.settle_checkpoints().await?, owner.checkpoints());
        let turns = blocking(move || checkpoints.turns()).await?;
        let (turn, is_redo) = (choose(&turns, &params)?.clone(), params.redo);
        if !is_redo && !params.force {
            require_exact_start(&turn, &params.pane)?;
        }
        let (checkout, own, number) = (turn.checkout.clone(), owner.pane()?, turn.number);
        let undone = owner.in_checkout(
            &checkout,
            std::future::pending::<()>(),
            move |checkpoints, tree, others| {
                others.iter().copied().chain([&own.pane]).try_for_each(require_rest)?;
                let workplace = if tree.holds(&own.cwd) { &own.cwd } else { tree.top() };
                match is_redo {
                    true => checkpoints.redo(tree, &turn, workplace),
                    false => checkpoints.undo(tree, &turn, workplace),
                }
            },
        );
        let Reverted { files, warnings } = undone.await?;
        let mut undone = Undone { pane: owner.id, turn: number, files, warnings };
        owner.checkpointing.changed.send_replace(());
        if !undone.files.is_empty() {
            undone.warnings.extend(undo_note::leave(&server, &owner, &undone, is_redo).await?);
        }
        if let Some(task) = task {
            in_background(async move { tasks::look_again(&server, task, false).await });
        }
        Ok(undone)
    })
    .await
}

fn require_rest(pane: &Pane) -> Answer<()> {
    if !Turns::of(pane).is_under_way() {
        return Ok(());
    }
    let message = format!("{} is in the middle of a turn; nothing was changed", pane.label());
    Err(Error::new(
        Code::InTurn,
        message,
        Remedy::Wait { pane: pane.id }.after("interrupt it, or wait"),
    ))
}

fn require_exact_start(turn: &Turn, pane: &str) -> Answer<()> {
    let Some(files) = turn.doubt() else { return Ok(()) };
    let number = turn.number;
    let message = format!(
        "turn {number} began with no checkpoint, so its undo might take back earlier edits to {files} too"
    );
    let hint = Remedy::command(format!("diff {pane} --turn {number}"), "shows what would go");
    Err(Error::new(Code::UnsavedWork, message, hint.after("`--force` goes on")))
}

/// An earlier turn is never chosen unasked, since its user may not have that one in mind.
fn choose<'a>(turns: &'a [Turn], Undo { pane, turn, redo, .. }: &Undo) -> Answer<&'a Turn> {
    let is_open_to_undo = |it: &&Turn| it.undone_ms().is_none();
    let last = match redo {
        true => turns.iter().max_by_key(|it| it.undone_ms()),
        false => turns.iter().rfind(is_open_to_undo).or(turns.last()),
    };
    let chosen = find_turn(turns, turn.or(last.map(|it| it.number)), pane)?;
    let number = chosen.number;
    let command = |options: String, effect| {
        Remedy::command(format!("undo {pane} {options}"), effect).after("")
    };
    let (message, hint) = match (redo, chosen.undone_ms()) {
        (true, Some(_)) => return Ok(chosen),
        (true, None) if turn.is_none() => {
            ("nothing has been undone".to_owned(), "undo a turn first".into())
        }
        (true, None) => (format!("turn {number} has not been undone"), "name one that has".into()),
        (false, Some(_)) => (
            format!("turn {number} has been undone already"),
            command(format!("--turn {number} --redo"), "puts it back"),
        ),
        (false, None) if chosen.files() > 0 => return Ok(chosen),
        (false, None) => {
            let earlier = turns.iter().filter(is_open_to_undo).rfind(|it| it.files() > 0);
            let hint = earlier
                .map(|it| command(format!("--turn {}", it.number), "takes back the last that did"));
            (
                format!("turn {number} changed no file"),
                hint.unwrap_or("there is nothing to undo".into()),
            )
        }
    };
    Err(Error::new(Code::UnknownTurn, message, hint))
}
