use super::{Done, SUCCESS};
use crate::session::Session;

/// Serve the Model Context Protocol on stdio, so that one agent can start and prompt others
#[derive(clap::Args)]
pub(crate) struct Mcp;

impl Mcp {
    pub(crate) fn run(self, session: &Session) -> Done {
        crate::mcp::serve(session.clone())?;
        SUCCESS
    }
}
