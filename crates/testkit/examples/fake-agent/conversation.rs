//! Ids, transcripts and hooks, each as the agent that is being played has them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rekindle_testkit::{Fake, Invocation, LogEntry, Run};
use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Conversation {
    pub(crate) id: String,
    is_claude: bool,
    transcripts: PathBuf,
    saves: bool,
    /// It goes by its parent's id until its first turn.
    is_unforked: bool,
    registry: Option<PathBuf>,
    hooks: BTreeMap<String, String>,
    /// Why the conversation started, until a hook has said so.
    unannounced: Option<&'static str>,
    watched: Option<Fake>,
}

impl Conversation {
    /// `None` if it is told to resume a conversation that has no transcript.
    pub(crate) fn open(invocation: &Invocation, run: &Run) -> Option<Self> {
        let is_claude =
            invocation.executable.file_name().unwrap().to_str().unwrap().starts_with("claude");
        let (variable, default, folder, selector) = if is_claude {
            ("CLAUDE_CONFIG_DIR", ".claude", "projects/project", "--resume")
        } else {
            ("CODEX_HOME", ".codex", "sessions/2026/01/01", "resume")
        };
        let home = invocation
            .env
            .get(variable)
            .map_or_else(|| PathBuf::from(&invocation.env["HOME"]).join(default), PathBuf::from);
        let named = values(invocation, selector).chain(values(invocation, "fork")).next();
        let forks = invocation.args.iter().any(|word| word == "fork" || word == "--fork-session");
        let resumed = named.filter(|_| !run.ignores_resume);
        let conversation = Self {
            is_unforked: forks,
            watched: run.is_watched.then(|| Fake { path: invocation.executable.clone() }),
            registry: run.registers.then(|| home.join("sessions")),
            id: resumed.map_or_else(new_id, str::to_owned),
            is_claude,
            transcripts: home.join(folder),
            saves: !run.saves_nothing,
            hooks: if is_claude { plugin_hooks(invocation) } else { flag_hooks(invocation) },
            unannounced: Some(if resumed.is_some() { "resume" } else { "startup" }),
        };
        if let Some(fake) = &conversation.watched {
            let lock =
                ManuallyDrop::new(fs::File::create(fake.path.with_extension("lock")).unwrap());
            fake.note(&LogEntry::Started {
                resumed: resumed.map(str::to_owned),
                prompt: invocation.prompt().map(str::to_owned),
                is_alone: lock.try_lock().is_ok(),
            });
        }
        (resumed.is_none() || conversation.transcript().exists()).then_some(conversation)
    }

    /// Codex says nothing until its next turn.
    pub(crate) fn announce_at_launch(&mut self) {
        if let Some(registry) = &self.registry {
            let stat = fs::read_to_string("/proc/self/stat").unwrap();
            let entry = json!({ "sessionId": self.id, "procStart": stat.split(' ').nth(21) });
            fs::create_dir_all(registry).unwrap();
            fs::write(registry.join(format!("{}.json", std::process::id())), entry.to_string())
                .unwrap();
        }
        if self.is_claude {
            self.announce();
        }
    }

    pub(crate) fn is_claude(&self) -> bool {
        self.is_claude
    }

    /// As `claude -p` does, with every kind of start that could be taken for the terminal's.
    pub(crate) fn run_headless(mut self) {
        for source in ["startup", "resume", "compact"] {
            self.unannounced = Some(source);
            self.announce();
        }
        self.take_whole_turn();
    }

    pub(crate) fn prompt(&mut self, prompt: &str) {
        if let Some(fake) = &self.watched {
            let saved = fs::read_to_string(self.transcript()).unwrap_or_default();
            fake.note(&LogEntry::Prompted {
                text: prompt.to_owned(),
                conversation: self.id.clone(),
                is_known: saved.contains(&json!(prompt).to_string()),
            });
        }
        self.announce();
        if std::mem::take(&mut self.is_unforked) {
            self.id = new_id();
        }
        self.save("user", prompt);
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }));
    }

    pub(crate) fn save(&self, role: &str, text: &str) {
        let content = json!([{ "type": "text", "text": text }]);
        let item = json!({ "type": if role == "user" { "UserMessage" } else { "AgentMessage" }, "content": content });
        let row = match self.is_claude {
            true => json!({ "uuid": new_id(), "type": role, "message": { "content": content } }),
            false => {
                json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } })
            }
        };
        if self.saves {
            fs::create_dir_all(&self.transcripts).unwrap();
            let mut file =
                fs::File::options().append(true).create(true).open(self.transcript()).unwrap();
            file.write_all(format!("{row}\n").as_bytes()).unwrap();
        }
    }

    pub(crate) fn clear(&mut self) {
        if self.is_claude {
            self.hook("SessionEnd", json!({ "reason": "clear" }));
        }
        (self.id, self.unannounced) = (new_id(), Some("clear"));
        self.announce_at_launch();
    }

    pub(crate) fn quit(&self) {
        self.hook(
            "SessionEnd",
            json!({ "reason": if self.is_claude { "prompt_input_exit" } else { "other" } }),
        );
    }

    pub(crate) fn fork_into_background(&self) {
        Self { id: new_id(), unannounced: Some("fork"), ..self.clone() }.take_whole_turn();
    }

    /// A tool runs in a session of its own, and so does the hook of the agent that it starts.
    pub(crate) fn run_nested_agent(&self) -> String {
        let nest = |(event, command): (&String, &String)| {
            (event.clone(), format!("setsid -w {command}; true"))
        };
        let hooks = self.hooks.iter().map(nest).collect();
        Self { id: new_id(), unannounced: Some("startup"), hooks, ..self.clone() }
            .take_whole_turn();
        "the nested agent has finished".to_owned()
    }

    pub(crate) fn hook(&self, event: &str, payload: Value) {
        let said = payload["last_assistant_message"]
            .as_str()
            .or(payload["reason"].as_str())
            .map(str::to_owned);
        let note = |has_returned| {
            let (event, conversation, said) = (event.to_owned(), self.id.clone(), said.clone());
            let entry = LogEntry::Hook { event, conversation, said, has_returned };
            self.watched.iter().for_each(|fake| fake.note(&entry));
        };
        note(false);
        assert!(
            self.start_hook(event, payload).is_none_or(|mut hook| hook.wait().unwrap().success())
        );
        note(true);
    }

    pub(crate) fn start_hook(&self, event: &str, mut payload: Value) -> Option<Child> {
        payload["session_id"] = json!(self.id);
        payload["transcript_path"] = json!(self.transcript());
        Some(start_hook(self.hooks.get(event)?, &payload))
    }

    fn take_whole_turn(mut self) {
        self.prompt("elsewhere");
        self.hook("Stop", json!({ "last_assistant_message": "done elsewhere" }));
    }

    fn announce(&mut self) {
        if let Some(source) = self.unannounced.take() {
            self.hook("SessionStart", json!({ "source": source }));
        }
    }

    fn transcript(&self) -> PathBuf {
        self.transcripts.join(format!("{}.jsonl", self.id))
    }
}

pub(crate) fn start_hook(command: &str, payload: &Value) -> Child {
    let mut hook = Command::new("setsid");
    hook.args(["-w", "sh", "-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut hook = hook.spawn().unwrap();
    _ = hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes());
    hook
}

pub(crate) fn new_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/uuid").unwrap().trim().to_owned()
}

pub(crate) fn values<'a>(
    invocation: &'a Invocation,
    flag: &'a str,
) -> impl Iterator<Item = &'a str> {
    invocation.args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
}

fn plugin_hooks(invocation: &Invocation) -> BTreeMap<String, String> {
    let is_on = !invocation.args.iter().any(|word| word == "--safe-mode");
    let files = values(invocation, "--plugin-dir")
        .filter(|_| is_on)
        .flat_map(|plugin| fs::read_dir(format!("{plugin}/hooks")).unwrap().flatten())
        .filter(|file| file.path().extension().is_some_and(|it| it == "json"))
        .map(|file| fs::read(file.path()).unwrap());
    files.flat_map(|file| commands(&serde_json::from_slice(&file).unwrap())).collect()
}

fn flag_hooks(invocation: &Invocation) -> BTreeMap<String, String> {
    values(invocation, "-c")
        .filter_map(|setting| toml::from_str(setting).ok())
        .flat_map(|table| commands(&table))
        .collect()
}

fn commands(settings: &Value) -> Vec<(String, String)> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    events
        .filter_map(|(event, groups)| {
            Some((event.clone(), groups[0]["hooks"][0]["command"].as_str()?.to_owned()))
        })
        .collect()
}
