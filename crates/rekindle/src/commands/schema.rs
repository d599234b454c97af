use super::{Done, SUCCESS};
use crate::session::Session;

/// Print the protocol's JSON Schema
#[derive(clap::Args)]
pub(crate) struct Schema;

impl Schema {
    pub(crate) fn run(self, session: &Session) -> Done {
        session.out.print(&rekindle_server::schema(), |schema| format!("{schema:#}\n"));
        SUCCESS
    }
}
