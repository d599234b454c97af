use rekindle_model::DecisionId;
use rekindle_protocol::methods;

use super::{Done, SUCCESS};
use crate::session::Session;

/// Answer a pane's permission request or question
#[derive(clap::Args)]
pub(crate) struct Answer {
    pane: String,
    /// allow, deny, or an option's label or number
    #[arg(allow_hyphen_values = true)]
    choice: String,
    /// Answer only this one, such as d3, and fail if it is over
    #[arg(long, value_name = "ID")]
    decision: Option<DecisionId>,
}

impl Answer {
    pub(crate) fn run(self, session: &Session) -> Done {
        let Self { pane, choice, decision } = self;
        let params =
            methods::Answer { pane: session.pane(&pane)?, choice, decision, ..Default::default() };
        session.out.quietly(&session.call(&params)?);
        SUCCESS
    }
}
