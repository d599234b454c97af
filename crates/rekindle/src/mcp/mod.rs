//! The MCP server: a client like the command line, with less power.
//!
//! An agent must not get past a permission request through it. So it can press no key, prompt no
//! shell, and give no flags, unless the config lets it.

mod agents;
mod tasks;

use rekindle_config::Config;
use rekindle_protocol::{Code, Error};
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool_handler};
use serde::Serialize;

use crate::session::Session;

const INSTRUCTIONS: &str = "Rekindle runs coding agents side by side, each in a pane. Start one, or a \
    task for work on a branch of its own; prompt it; wait; and read its chat. When one is blocked, \
    the user has been told, and will answer.";

/// JSON, or else an error with its next step.
type Outcome = Result<String, String>;

struct Tools {
    session: Session,
    router: ToolRouter<Self>,
}

pub(crate) fn serve(session: Session) -> Result<(), Error> {
    let mut router = Tools::agent_tools() + Tools::task_tools();
    if require_leave(&session, Leave::Answers, "").is_err() {
        router.remove_route("answer");
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::failed("serve MCP", cause))?;
    let served = runtime.block_on(async {
        let unspoken = |cause| {
            Error::new(Code::Usage, cause, "add `rekindle mcp` to an agent as an MCP server")
        };
        let service =
            Tools { session, router }.serve(rmcp::transport::stdio()).await.map_err(unspoken)?;
        service.waiting().await.map(drop).map_err(|cause| Error::failed("serve MCP", cause))
    });
    // A wait that is under way has nobody to tell.
    runtime.shutdown_background();
    served
}

#[tool_handler(router = self.router)]
impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rekindle", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}

impl Tools {
    async fn run<T: Serialize>(
        &self,
        work: impl FnOnce(&Session) -> Result<T, Error> + Send + 'static,
    ) -> Outcome {
        let session = self.session.clone();
        let done = tokio::task::spawn_blocking(move || {
            work(&session).map(|it| serde_json::json!(it).to_string())
        });
        done.await.map_err(|cause| cause.to_string())?.map_err(|mut error| {
            if error.code == Code::Blocked {
                "the user has been told, and will answer; wait for that"
                    .clone_into(&mut error.hint);
            }
            serde_json::json!({ "error": error }).to_string()
        })
    }
}

enum Leave {
    Answers,
    Commands,
}

/// The config is read each time, so that leave can be taken back.
fn require_leave(session: &Session, leave: Leave, what: &str) -> Result<(), Error> {
    let config = Config::load(&session.paths.config_file()).mcp;
    let (is_allowed, key) = match leave {
        Leave::Answers => (config.allow_answers, "allow_answers"),
        Leave::Commands => (config.allow_commands, "allow_commands"),
    };
    let hint =
        format!("ask the user, who can do it, or set `{key} = true` under `[mcp]` in config.toml");
    is_allowed
        .then_some(())
        .ok_or_else(|| Error::new(Code::Forbidden, format!("an agent may not {what}"), hint))
}
