//! Words for what became of a prompt.

use rekindle_model::text::one_line;
use rekindle_model::typing::{Failure, Given, Prompt};
use rekindle_model::{Hint, Pane, PaneId};
use rekindle_protocol::methods::Submitted;
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::link::{blocked, not_running};
use crate::panes::continuing::nothing_to_continue;

/// `fault` is why the last action failed.
pub(super) fn word(
    pane: &Pane,
    prompt: &Prompt,
    outcome: &Result<Given, Failure>,
    fault: &mut Option<Error>,
) -> Answer<Submitted> {
    let id = pane.id;
    let failure = match outcome {
        Ok(given) => {
            return Ok(Submitted { pane: id, turn: given.turn, is_command: prompt.is_command() });
        }
        Err(failure) => failure,
    };
    let untyped = |code, why: String, hint: Hint| {
        Error::new(code, format!("nothing was typed, because {why}"), hint)
    };
    let look = |advice: &str| Remedy::Look { pane: id }.after(advice);
    let in_box = |cause: &str| {
        let hint = look("do not send it again: Enter in its terminal submits it");
        Error::new(
            Code::NotSubmitted,
            format!("the prompt is still in the input box: {cause}"),
            hint,
        )
    };
    Err(match failure {
        Failure::NotRunning if let Some(agent) = pane.quit_guest() => {
            let why =
                format!("{} was quit, and the shell of {id} would run the text", agent.profile);
            untyped(Code::NotRunning, why, Remedy::Resume { pane: id }.into())
        }
        Failure::NotRunning => not_running(pane),
        Failure::OtherConversation => untyped(
            Code::NotSubmitted,
            format!("it was meant for another conversation than the one that {id} has now"),
            "send it again if it is for this one too".into(),
        ),
        Failure::NothingToContinue => nothing_to_continue(pane),
        Failure::Blocked(question) => blocked(id, question),
        Failure::Menu(footer) => untyped(
            Code::Blocked,
            format!("a menu is open ({footer})"),
            Remedy::Attach { pane: id }.after("close it with Esc"),
        ),
        Failure::Draft(draft) => {
            let hint = Remedy::Replace { pane: id }.into();
            untyped(Code::NotSubmitted, format!("the input box holds {:?}", one_line(draft)), hint)
        }
        Failure::UnreadableDraft(draft) => {
            let hint =
                Remedy::Attach { pane: id }.after("it is too long to be kept, so send or erase it");
            untyped(Code::NotSubmitted, format!("the input box holds {:?}", one_line(draft)), hint)
        }
        Failure::Mode(name) => {
            untyped(Code::NotSubmitted, format!("the input box stays in {name}"), look(""))
        }
        // It may show a picker that no screen rule knows, where Enter would choose something.
        Failure::NoInputBox => {
            let hint =
                Remedy::command(format!("send {id} --paste TEXT"), "types without this check")
                    .after("look at its screen");
            untyped(Code::NotSubmitted, "the agent shows no input box".to_owned(), hint)
        }
        Failure::TimedOut => Error::new(
            Code::Timeout,
            "timed out waiting for the agent to be ready; nothing was typed",
            look(""),
        ),
        Failure::EarlierFailed => {
            let hint = "deal with that one, and send this one again".into();
            untyped(Code::NotSubmitted, "a prompt before it could not be given".to_owned(), hint)
        }
        Failure::Fault => fault.take().unwrap_or_else(cut_short),
        Failure::EnterFailed => in_box(&fault.take().unwrap_or_else(cut_short).message),
        Failure::BlockedAfterPaste(question) => in_box(&blocked(id, question).message),
        &Failure::NoTurn { is_in_box, is_late } => {
            let error = match is_in_box {
                true if prompt.is_command() => in_box("the agent did not take the command"),
                true => in_box("the agent began no turn"),
                false => Error::new(
                    Code::NotSubmitted,
                    "the prompt has left the input box, but the agent began no turn",
                    look(""),
                ),
            };
            if is_late { Error { code: Code::Timeout, ..error } } else { error }
        }
        Failure::CutShort => cut_short(),
    })
}

pub(super) fn cut_short() -> Error {
    let message =
        "the agent or the server ended while this prompt was typed, and it may not have arrived";
    Error::new(Code::NotSubmitted, message, "look whether it did, before you send it again")
}

/// What the sender of a prompt is told.
pub(super) fn taken_back() -> Error {
    Error::new(
        Code::UnknownPrompt,
        "the prompt was taken back; nothing was typed",
        "send it again, with a new key",
    )
}

pub(super) fn unknown_prompt(pane: PaneId) -> Error {
    let hint = Remedy::command(format!("show {pane}"), "lists those that do");
    Error::new(Code::UnknownPrompt, format!("no prompt with that key waits for {pane}"), hint)
}

pub(super) fn too_late(pane: PaneId, has_arrived: bool) -> Error {
    let why =
        if has_arrived { "the agent has it already" } else { "it has been typed for the agent" };
    let hint = Remedy::Look { pane }.after("interrupt the agent to stop its work");
    Error::new(Code::TooLate, format!("it is too late to take that prompt back: {why}"), hint)
}
