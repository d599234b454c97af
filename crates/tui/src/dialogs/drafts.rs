//! Replacing what is in an agent's input box, and taking back what was kept of it or a waiting prompt.

use rekindle_model::continuing::CONTINUE_AFTER_FAILURE;
use rekindle_model::{CONTINUE, PaneId};
use rekindle_protocol::methods::{Prompt, UnqueuePrompt};

use super::Menu;
use super::picker::{Item, Picker};
use crate::app::{App, callback};

/// `problem` says which draft kept the agent from being told to go on.
pub(crate) fn offer_to_replace(app: &mut App, pane: PaneId, problem: &str) {
    let replace = callback(move |app| {
        let was_cut = app.world.panes.get(&pane).is_some_and(|it| it.interrupted);
        let text = if was_cut { CONTINUE } else { CONTINUE_AFTER_FAILURE };
        let (pane, text) = (pane.to_string(), text.to_owned());
        app.ask(Prompt { pane, text, replace: true, ..Prompt::default() }, |_, _| {});
    });
    let question = Menu::question("Replace the draft?", problem);
    app.open(question.with("y", "Keep the draft, and go on", replace).with_cancel());
}

pub(crate) fn open(app: &mut App) {
    if app.focused().is_none_or(|pane| pane.drafts.is_empty() && pane.queue.is_empty()) {
        return app.say("No prompt waits here, and no draft has been kept");
    }
    app.open(Picker::new("Move a prompt or a draft to the clipboard", |app| {
        let Some(pane) = app.focused() else { return Vec::new() };
        let items = pane.drafts.iter().chain(&pane.queue).rev().map(|draft| {
            let params = UnqueuePrompt { pane: pane.id.to_string(), key: draft.key.clone() };
            let take = callback(move |app| app.ask(params.clone(), |app, it| app.copy(it.text)));
            let files =
                Vec::from_iter(draft.attachments.iter().map(|it| it.name.as_str())).join(" ");
            Item { id: draft.key.clone(), ..Item::new(&draft.text, &files, take) }
        });
        items.collect()
    }));
}
