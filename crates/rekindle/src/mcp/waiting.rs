//! The tools for prompts that wait, and the files that a prompt may have.

use std::path::{Path, PathBuf};

use rekindle_protocol::methods::{QueuePrompt, UnqueuePrompt};
use rekindle_protocol::{Code, Error};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::agents::{addressee, require_plain};
use super::{Leave, Outcome, Tools, require_leave};
use crate::commands::place::directory;
use crate::session::Session;
use crate::session::turns::new_key;
use crate::session::uploads::Files;

/// The sender of an agent's prompts. Their keys start with it too, so that it takes back no user's.
const SENDER: &str = "mcp";

#[derive(Deserialize, JsonSchema)]
pub(super) struct Content {
    text: String,
    /// The paths of up to 10 images or files to send with it, of 20 MiB each, under your working directory.
    #[serde(default)]
    attach: Vec<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
struct Queue {
    /// Its id or name.
    pane: String,
    #[serde(flatten)]
    content: Content,
}

#[derive(Deserialize, JsonSchema)]
struct TakeBack {
    /// Its id or name.
    pane: String,
    /// As `queue_prompt` gave it.
    key: String,
}

#[tool_router(router = waiting_tools, vis = "pub(super)")]
impl Tools {
    /// Leave a prompt for an agent, and return its key at once. The agent gets it after its present
    /// turn or, if it was quit, once the user resumes it.
    #[tool]
    async fn queue_prompt(
        &self,
        Parameters(Queue { pane, content }): Parameters<Queue>,
    ) -> Outcome {
        self.run(move |session| {
            let (pane, key) = (addressee(session, &pane)?, format!("{SENDER}-{}", new_key()));
            let (text, attachments) = content.upload(session, &pane)?;
            let sender = Some(SENDER.to_owned());
            let params = QueuePrompt { pane, text, attachments, key, sender, replace: false };
            session.ask(|| params.clone()).map(|_| json!({ "key": params.key }))
        })
        .await
    }

    /// Take back a prompt that `queue_prompt` left, and return its text. It fails if that is too late.
    #[tool]
    async fn take_back(&self, Parameters(TakeBack { pane, key }): Parameters<TakeBack>) -> Outcome {
        self.run(move |session| {
            if !key.starts_with(SENDER) {
                let hint = "give a key that `queue_prompt` has returned";
                return Err(Error::new(
                    Code::Forbidden,
                    "an agent may not take back the user's prompts",
                    hint,
                ));
            }
            session.ask(|| UnqueuePrompt { pane: pane.clone(), key: key.clone() })
        })
        .await
    }
}

impl Content {
    /// Returns its text and the ids of its files. An agent must ask before it reads outside its
    /// directory, and could otherwise have another agent read there for it.
    pub(super) fn upload(
        self,
        session: &Session,
        pane: &str,
    ) -> Result<(String, Vec<String>), Error> {
        require_plain(session, &self.text)?;
        let real = |path: &Path| path.canonicalize().ok();
        for path in self.attach.iter().filter_map(|it| real(it)) {
            if !real(&directory(Path::new("."))?).is_some_and(|own| path.starts_with(own)) {
                require_leave(
                    session,
                    Leave::Commands,
                    "attach a file from outside its directory",
                )?;
            }
        }
        Ok((self.text, session.upload(pane, &Files::read(&self.attach)?)?))
    }
}
