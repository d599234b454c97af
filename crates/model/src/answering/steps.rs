//! How an answer is given in a dialog, and which decision that dialog is for.

use rekindle_agents::Choice;
use rekindle_agents::request::{Answer, Question, QuestionAnswer, Step};
use rekindle_agents::screen::Dialog;

use super::Offer;
use crate::Decision;
use crate::text::printable;

/// Each step, with the question that must be on the screen for it, if there are several.
pub fn steps<'a>(offer: &'a Offer, answer: &Answer) -> Vec<(Option<&'a str>, Step)> {
    let steps = match answer {
        Answer::Always(cover) => vec![Step::Always(cover.clone())],
        Answer::Deny { reason: Some(reason) } if offer.means.reason => typing(reason),
        Answer::Allow | Answer::Deny { .. } => vec![Step::Choose(answer.choice())],
        Answer::Questions(answers) => {
            let questions = offer.questions();
            let each = |(question, answer): (&'a Question, _)| {
                let about = (questions.len() > 1).then_some(question.question.as_str());
                answering(question, answer).into_iter().map(move |step| (about, step))
            };
            return questions.iter().zip(answers).flat_map(each).collect();
        }
    };
    steps.into_iter().map(|step| (None, step)).collect()
}

fn answering(question: &Question, answer: &QuestionAnswer) -> Vec<Step> {
    if question.takes_several {
        // Every box is looked at, since someone may have ticked one in the terminal.
        let mark = |label: &String| Step::Mark {
            label: label.clone(),
            is_ticked: answer.options.contains(label),
        };
        return question.options.iter().map(|it| mark(&it.label)).chain([Step::Marked]).collect();
    }
    let picked = answer.options.iter().map(|label| Step::Choose(Choice::Option(label.clone())));
    picked.chain(answer.text.iter().flat_map(|text| typing(text))).collect()
}

/// A dialog's field has one line, and would take a newline for the end of the answer.
fn typing(text: &str) -> Vec<Step> {
    vec![Step::Text(printable(text)), Step::Typed]
}

/// The decision that a dialog can only be for. Agents queue dialogs in an order of their own, so one
/// that may be another's is not touched.
pub fn shown_in<'a>(dialog: &Dialog<'_>, open: &'a [Decision]) -> Option<&'a Decision> {
    let is_quoted = |it: &Decision| it.subject().is_some_and(|subject| dialog.quotes(subject));
    let mut fitting = Vec::from_iter(open.iter().filter(|it| {
        let must_be_quoted =
            dialog.shows_command() && it.command.is_some() && it.subject().is_some();
        dialog.is_permission() == it.is_permission && (!must_be_quoted || is_quoted(it))
    }));
    // A dialog may quote one request by chance, and be for another that has nothing to quote.
    if fitting.len() > 1 && fitting.iter().all(|it| it.subject().is_some()) {
        fitting.retain(|it| is_quoted(it));
    }
    fitting.pop().filter(|_| fitting.is_empty())
}
