//! Cursor CLI as its documentation describes it: no status reports, hooks from `hooks.json`, a
//! dialog that only the screen shows, and a resume that never fails.

use std::fs;
use std::path::PathBuf;

use rekindle_testkit::Invocation;
use serde_json::{Value, json};

use crate::conversation::{new_id, start_hook, values};
use crate::keyboard::{Input, Keyboard};
use crate::{draw, log};

const EVENTS: [&str; 7] = [
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "afterAgentResponse",
    "stop",
    "sessionEnd",
];

struct Cursor {
    id: String,
    home: PathBuf,
    keyboard: Keyboard,
}

pub(crate) fn converse(invocation: &Invocation) {
    let resumed = values(invocation, "--resume").next();
    let home = PathBuf::from(&invocation.env["HOME"]).join(".cursor");
    let mut cursor =
        Cursor { id: resumed.map_or_else(new_id, str::to_owned), home, keyboard: Keyboard::open() };
    if resumed.is_none() {
        cursor.hook("sessionStart", json!({}));
    }
    draw("\x1b[?2004hCursor Agent\n");
    let mut typed = String::new();
    loop {
        match cursor.keyboard.next() {
            Input::Paste(text) => {
                draw(&format!("{text}\n"));
                typed += &text;
            }
            Input::Enter if typed == "/exit" => {
                cursor.hook("sessionEnd", json!({ "reason": "user_close" }));
                return;
            }
            Input::Enter if !typed.is_empty() => {
                log(&invocation.executable, "prompts", &typed);
                cursor.take_turn(std::mem::take(&mut typed).trim_end());
            }
            _ => {}
        }
    }
}

impl Cursor {
    fn take_turn(&mut self, prompt: &str) {
        let replies = self.hook("beforeSubmitPrompt", json!({ "prompt": prompt }));
        assert!(
            replies.iter().all(|it| serde_json::from_str::<Value>(it).unwrap()["continue"] == true)
        );
        let store = self.home.join("chats/0123abcd").join(&self.id);
        fs::create_dir_all(&store).and_then(|()| fs::write(store.join("store.db"), "")).unwrap();
        let (status, answer) = match prompt {
            "@fail" => ("error", String::new()),
            "@ask" => {
                draw("$ rm x\nRun this command?\n→ Run (once) (y)\n  Skip (esc or n)\n");
                let key = self.keyboard.next();
                draw("\x1b[2J\x1b[H");
                if key == Input::Byte(b'y') {
                    ("completed", "removed".to_owned())
                } else {
                    ("aborted", String::new())
                }
            }
            _ => ("completed", format!("re: {prompt}")),
        };
        draw(&format!("{answer}\n"));
        self.hook("afterAgentResponse", json!({ "text": answer }));
        self.hook("stop", json!({ "status": status }));
    }

    /// One event that it does not know turns the whole file off.
    fn hook(&self, event: &str, mut payload: Value) -> Vec<String> {
        let file = fs::read(self.home.join("hooks.json")).unwrap_or_default();
        let file: Value = serde_json::from_slice(&file).unwrap_or_default();
        let is_valid = file["hooks"]
            .as_object()
            .is_some_and(|all| all.keys().all(|it| EVENTS.contains(&it.as_str())));
        (payload["conversation_id"], payload["cursor_version"]) =
            (json!(self.id), json!("2026.09.10"));
        let entries = file["hooks"][event].as_array().into_iter().flatten().filter(|_| is_valid);
        let run = |entry: &Value| {
            start_hook(entry["command"].as_str().unwrap(), &payload).wait_with_output().unwrap()
        };
        entries.map(|entry| String::from_utf8(run(entry).stdout).unwrap()).collect()
    }
}
