//! One manifest, as its file has it. Whatever it leaves out is `None` or empty.

mod values;

use std::collections::BTreeMap;

use rekindle_userfile::Mistake;
use serde::Deserialize;

pub(crate) use self::values::Ids;
pub use self::values::{Database, DirectoryNote, FieldTest, Presence, Store, Table};
use self::values::{binaries, dialect, field_path, format, kind, template};
use crate::choices::Setting;
use crate::composer::Composer;
use crate::grammar::{FlagRow, Role, SubcommandRow};
use crate::hook::{HookRule, PayloadTable};
use crate::screen::Rule;
use crate::setback::SetbackTable;
use crate::{Kind, QuitSign, Template};

#[derive(Debug, Deserialize)]
pub(crate) struct Manifest {
    /// The file's name, without `.toml`. A built-in manifest has none.
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) agent: AgentTable,
    /// The checks that a built-in agent cannot pass, each with a sentence that says why.
    #[serde(default)]
    pub(crate) limits: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) session: SessionTable,
    #[serde(default)]
    pub(crate) transcript: TranscriptTable,
    #[serde(default)]
    pub(crate) hooks: HooksTable,
    #[serde(default)]
    pub(crate) payload: PayloadTable,
    #[serde(default)]
    pub(crate) lifecycle: BTreeMap<String, HookRule>,
    #[serde(default)]
    pub(crate) screen: Vec<Rule>,
    #[serde(default)]
    pub(crate) setbacks: SetbackTable,
    #[serde(default)]
    pub(crate) composer: Composer,
    #[serde(default)]
    pub(crate) choices: BTreeMap<String, Setting>,
    #[serde(default)]
    pub(crate) environment: EnvironmentTable,
    #[serde(default)]
    pub(crate) arguments: ArgumentsTable,
    #[serde(default)]
    pub(crate) flags: Vec<FlagRow>,
    #[serde(default)]
    pub(crate) subcommands: Vec<SubcommandRow>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct AgentTable {
    #[serde(deserialize_with = "kind")]
    pub(crate) kind: Kind,
    pub(crate) display_name: Option<String>,
    #[serde(default, deserialize_with = "binaries")]
    pub(crate) binaries: Vec<String>,
    /// Names too common to trust, unless the file is a link to one of the binaries.
    #[serde(default, deserialize_with = "binaries")]
    pub(crate) aliases: Vec<String>,
    /// Texts in the path or the contents of its program, if other programs have the same name.
    #[serde(default)]
    pub(crate) marks: Vec<String>,
    /// Where it keeps its state: the first of these whose leading variable is set.
    pub(crate) home: Option<Vec<String>>,
    pub(crate) quit: Option<QuitSign>,
    pub(crate) announces_itself: Option<bool>,
    /// A hook that asks can wait for the answer, while the dialog stays usable.
    pub(crate) answers_by_hook: Option<bool>,
    /// Whenever it can take a prompt, the cursor is in its input box.
    pub(crate) cursor_in_box: Option<bool>,
    /// It wraps a path or an address after punctuation, as it wraps other text after a space.
    pub(crate) wraps_at_marks: Option<bool>,
    /// What its input box may show while it is empty.
    pub(crate) placeholders: Option<Vec<String>>,
    /// It takes an Enter that comes sooner after a paste for a part of that.
    pub(crate) enter_delay_ms: Option<u16>,
    /// The keys that stop a turn.
    pub(crate) interrupt: Option<Vec<String>>,
    /// The key that takes the place of the first of those, once they have twice been in vain.
    pub(crate) interrupt_harder: Option<String>,
    /// It overwrites its command line, so only a launcher can know its flags.
    pub(crate) hides_arguments: Option<bool>,
    /// The flags with which it takes messages from elsewhere, and so never sleeps.
    pub(crate) listens_with: Option<Vec<String>>,
    /// The text that starts an error on its screen.
    pub(crate) error_mark: Option<String>,
}

/// A JSON file beside a transcript, whose field `list` has the work that is scheduled.
#[derive(Debug, Deserialize)]
pub struct Schedule {
    pub file: String,
    list: String,
}

impl Schedule {
    pub fn first_in(&self, contents: &serde_json::Value) -> Option<String> {
        contents[&self.list].get(0).map(crate::hook::scheduled_work)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct SessionTable {
    #[serde(deserialize_with = "field_path")]
    pub(crate) key: Option<String>,
    pub(crate) ids: Option<Ids>,
    #[serde(deserialize_with = "template")]
    pub(crate) resume: Option<Template>,
    #[serde(deserialize_with = "template")]
    pub(crate) fork: Option<Template>,
    pub(crate) store: Option<Store>,
    pub(crate) database: Option<Database>,
    pub(crate) directory_note: Option<DirectoryNote>,
    pub(crate) presence: Option<Presence>,
    pub(crate) schedule: Option<Schedule>,
    /// The file under its home that marks a conversation as a terminal's, where it holds several.
    pub(crate) shown: Option<String>,
    /// The files under its home, as `DIRECTORY/*.ENDING`, that it locks while it has a conversation.
    pub(crate) use_marks: Option<String>,
    /// Fits the first row of a transcript that is not the terminal's, such as a side chat's.
    pub(crate) aside: Option<FieldTest>,
    /// It cannot resume a conversation that has had no turn, although that has a file.
    pub(crate) needs_turn: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct TranscriptTable {
    #[serde(deserialize_with = "format")]
    pub(crate) format: Option<FolderName>,
    /// Nothing but the transcript has a turn's answer, and that may come after the turn's end.
    pub(crate) tells_answer: Option<bool>,
    /// Where the transcripts are, if they are not the files of the session's store.
    pub(crate) store: Option<Store>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct HooksTable {
    #[serde(deserialize_with = "dialect")]
    pub(crate) dialect: Option<FolderName>,
    /// The user has the agent call `rekindle hook`, whatever route the dialect has.
    pub(crate) manual: Option<bool>,
    /// The flag, the variables or the file through which the dialect adds the hooks.
    pub(crate) flag: Option<String>,
    pub(crate) variables: Option<Vec<String>>,
    pub(crate) file: Option<String>,
    /// For a JSON settings file: the form of one hook's entry, the field that holds the events (or
    /// nothing, for the top level), and what a new file starts as.
    pub(crate) entry: Option<serde_json::Value>,
    pub(crate) section: Option<String>,
    pub(crate) blank: Option<String>,
    /// The events that go in that file, if a plugin reports the others.
    pub(crate) events: Option<Vec<String>>,
    /// Whether `answers_by_hook` holds for a subagent's requests too.
    pub(crate) answers_subagents: Option<bool>,
    /// Its reviewer or another hook may settle a request after our hook has told of it.
    pub(crate) others_may_settle: Option<bool>,
    /// Some requests have no hook, so the call of a tool that starts is kept for its dialog.
    pub(crate) asks_after_tool_start: Option<bool>,
    /// The hook that asks leaves out a part of the call, so it only tells which started call is meant.
    pub(crate) requests_name_calls: Option<bool>,
    /// The first arguments of the child process that calls the hooks for it.
    pub(crate) worker: Option<Vec<String>>,
}

/// The name of the built-in agent whose folder defines a dialect or a format.
type FolderName = &'static str;

/// A last `*` in a name matches any rest.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct EnvironmentTable {
    /// Variables that choose an account, directory, model or endpoint.
    pub(crate) keep: Vec<String>,
    /// More of them, from its table of model providers. The first release did not look at these.
    pub(crate) providers: Vec<String>,
    /// The built-in agent whose providers it has too.
    pub(crate) providers_of: Option<String>,
    /// Further credentials, under the variable that makes the agent use them.
    pub(crate) credentials_if: BTreeMap<String, Vec<String>>,
    /// Variables that it sets for its children.
    pub(crate) markers: Vec<String>,
    /// What else its shell tool sets, each as `NAME=VALUE`.
    pub(crate) tool: Vec<String>,
    /// That tool runs a login shell.
    pub(crate) tool_reads_profile: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct ArgumentsTable {
    /// What a word that stands alone is for, if it is not the prompt.
    pub(crate) bare: Option<Role>,
    /// With this switch, a selecting subcommand is followed by no conversation.
    pub(crate) latest: Option<String>,
    /// The flag that a resume needs to return to a worktree, or to another directory that the
    /// conversation is in.
    pub(crate) worktree: Option<String>,
    /// It has no such flag, and must be started there.
    pub(crate) resume_in_directory: Option<bool>,
    /// The flag that takes a first prompt, if that does not stand alone.
    pub(crate) prompt: Option<String>,
    /// It takes no prompt at launch, so the first is typed once it is ready.
    pub(crate) prompt_is_typed: Option<bool>,
    /// The switch that begins a new conversation, if it would otherwise go on in its last.
    pub(crate) new: Option<String>,
    /// A resume command takes a prompt too.
    pub(crate) prompt_on_resume: Option<bool>,
    /// Whether it knows `--`.
    pub(crate) separator: Option<bool>,
    /// A single word is taken for a subcommand even after `--`.
    pub(crate) subcommand_after_separator: Option<bool>,
    /// The words that give it a role.
    pub(crate) role: Option<Vec<String>>,
}

impl Manifest {
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Mistake> {
        let mut manifest: Self = rekindle_userfile::parse(text)?;
        manifest.name = name.to_owned();
        if manifest.agent.kind != Kind::Generic {
            return Ok(manifest);
        }
        if !values::is_program_name(name) {
            let cause = format!("a generic agent cannot be called {name:?}; rename the file");
            let offset = text.to_ascii_lowercase().find("generic").unwrap_or(0);
            return Err(Mistake::at(text, offset, cause));
        }
        if manifest.agent.binaries.is_empty() {
            manifest.agent.binaries.push(name.to_owned());
        }
        Ok(manifest)
    }

    /// What hooks call its agent.
    pub(crate) fn agent_id(&self) -> &str {
        if self.agent.kind == Kind::Generic { &self.name } else { self.agent.kind.name() }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.name.is_empty()
    }

    pub(crate) fn lists(&self, binary: &str) -> bool {
        self.agent.binaries.iter().any(|listed| listed == binary)
    }
}
