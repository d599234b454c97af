use rekindle_model::DecisionId;
use rekindle_model::answering::distribute;
use rekindle_protocol::methods::{self, ShowPane};
use rekindle_protocol::view::Request;
use rekindle_protocol::{Code, Error, Remedy};

use super::{Done, SUCCESS};
use crate::session::Session;

/// Answer a pane's permission request or question
///
/// `rekindle show PANE` prints the whole request, and what `always` would cover.
#[derive(clap::Args)]
pub(crate) struct Answer {
    pane: String,
    /// allow, always, deny, or an option's label or number
    #[arg(required_unless_present = "text", allow_hyphen_values = true)]
    choice: Option<String>,
    /// Further options, for a question that takes several or for further questions
    ///
    /// Each option goes to the earliest question that can take it. 2=Blue is for the second question.
    #[arg(value_name = "OPTION")]
    more: Vec<String>,
    /// With deny: what the model is to be told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "text")]
    reason: Option<String>,
    /// An answer in your own words; give it once for each question that has no option
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    text: Vec<String>,
    /// Answer only this one, such as d3, and fail if it is over
    #[arg(long, value_name = "ID")]
    decision: Option<DecisionId>,
    /// Fail if the request has changed since `show --json` gave this digest
    #[arg(long)]
    digest: Option<String>,
}

impl Answer {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, choice, more, reason, text, decision, digest } = self;
        let choices = Vec::from_iter(choice.into_iter().chain(more));
        let mut params = methods::Answer {
            pane: session.pane(&pane)?,
            reason,
            decision,
            digest,
            ..Default::default()
        };
        match (&choices[..], &text[..]) {
            ([choice], []) => params.choice.clone_from(choice),
            _ => share_out(session, &mut params, &choices, &text)?,
        }
        session.out.quietly(&session.call(&params)?);
        SUCCESS
    }
}

/// Gives each question its words. Where it is unclear which decision is meant, the server says why.
fn share_out(
    session: &Session,
    params: &mut methods::Answer,
    choices: &[String],
    texts: &[String],
) -> Result<(), Error> {
    let view = session.ask(|| ShowPane { pane: params.pane.clone() })?;
    let mut meant = view.decisions.iter().filter(|it| params.decision.is_none_or(|id| id == it.id));
    let (Some(decision), None) = (meant.next(), meant.next()) else { return Ok(()) };
    let answers = match decision.whole.as_ref().map(|it| &it.request) {
        Some(Request::Questions { questions }) => distribute(questions, choices, texts),
        _ => Err("it takes one word, and a denial's words go in --reason".to_owned()),
    };
    params.answers = answers.map_err(|why| {
        let hint = Remedy::command(format!("show {}", view.id), "prints what it asks");
        Error::new(Code::Usage, format!("that does not answer {}: {why}", decision.id), hint)
    })?;
    params.decision = Some(decision.id);
    Ok(())
}
