//! The MCP server: a client like the command line, with less power.
//!
//! An agent must not get past a permission request through it. So it can press no key, prompt no
//! shell, and give no flags, unless the config lets it.

mod agents;
mod past;
mod tasks;
mod waiting;

use rekindle_config::Config;
use rekindle_protocol::{Code, Error, Remedy};
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::model::{ContentBlock, Implementation, IntoContents, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool_handler};
use serde::Serialize;

use crate::session::Session;

const INSTRUCTIONS: &str = "Rekindle runs coding agents side by side, each in a pane. Start one, or a \
    task for work on a branch of its own; prompt it; wait; and read its chat. When one is blocked, \
    the user has been told, and will answer.";

const USER_ANSWERS: &str = "the user has been told, and will answer; wait for that";

/// A tool's reply, as JSON.
type Outcome = Result<String, Failure>;

struct Failure(Error);

struct Tools {
    session: Session,
    router: ToolRouter<Self>,
}

pub(crate) fn serve(session: Session) -> Result<(), Error> {
    let mut router =
        Tools::agent_tools() + Tools::waiting_tools() + Tools::task_tools() + Tools::past_tools();
    if require_leave(&session, Leave::Answers, "").is_err() {
        router.remove_route("answer");
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::failed("serve MCP", cause))?;
    let served = runtime.block_on(async {
        let no_client =
            |cause| Error::new(Code::Usage, cause, "add this command to an agent as an MCP server");
        let service =
            Tools { session, router }.serve(rmcp::transport::stdio()).await.map_err(no_client)?;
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
        done.await.map_err(|cause| Error::failed("run the tool", cause)).flatten().map_err(Failure)
    }
}

impl IntoContents for Failure {
    fn into_contents(self) -> Vec<ContentBlock> {
        let hint = match self.0.code {
            Code::Blocked => USER_ANSWERS.to_owned(),
            _ => self.0.hint_with(as_tool),
        };
        serde_json::json!({ "error": self.0.with_hint(hint) }).to_string().into_contents()
    }
}

/// Words a remedy as one of the tools, or else as a command.
fn as_tool(remedy: &Remedy) -> String {
    let tool = match remedy {
        Remedy::Answer { .. } => return USER_ANSWERS.to_owned(),
        Remedy::Continue { pane } => {
            return format!("tell {pane} to go on, with the `prompt` tool");
        }
        Remedy::Replace { .. } => {
            return "its user is writing there; ask them to send or erase that".to_owned();
        }
        Remedy::SkipSetup => return format!("`no_setup: true` {}", remedy.effect()),
        Remedy::Look { .. } => "read_screen",
        Remedy::Wait { .. } => "wait",
        Remedy::Close { .. } => "close_agent",
        Remedy::ListPanes => "list_panes",
        Remedy::Resume { .. }
        | Remedy::ResumeWithout { .. }
        | Remedy::StartFresh { .. }
        | Remedy::Rerun { .. }
        | Remedy::Relocate { .. }
        | Remedy::Attach { .. }
        | Remedy::InstallHooks { .. }
        | Remedy::Command { .. } => return remedy.as_command(None),
    };
    format!("the `{tool}` tool {}", remedy.effect())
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
