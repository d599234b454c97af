//! What a dialect works with when it gives an agent our hooks.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Adapter;
use crate::adapter::expand;
use crate::environment::Environment;
use crate::escaped::{from_os, to_path};
use crate::grammar::{Invocation, Part};

/// Our hook files are in a directory of this name, which tells them from the user's.
pub(crate) const HOOK_FILES: &str = "rekindle-hooks";

pub(crate) fn is_hook_file(path: &str) -> bool {
    path.split('/').any(|part| part == HOOK_FILES)
}

/// How an agent comes to call our hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// They are added to each launch.
    PerLaunch,
    /// `agents install` puts them in its settings.
    Installed,
    /// The user has it call `rekindle hook`.
    Manual,
}

/// Where an agent's hooks should report.
pub struct HookSetup<'a> {
    /// The `rekindle` executable.
    pub program: &'a Path,
    /// A directory for hook files.
    pub directory: &'a Path,
    /// Whether there is such a file, which one of ours might hide.
    pub exists: fn(&Path) -> bool,
}

impl HookSetup<'_> {
    /// The shell command that reports `event`.
    pub(crate) fn command(&self, agent: &Adapter, event: &str) -> String {
        // Only a NUL byte cannot be quoted, and no path holds one.
        shlex::try_join([&from_os(self.program), "hook", &agent.id, event]).unwrap_or_default()
    }
}

impl Adapter {
    /// A plugin's code has `"{agent}"` where it needs the name that its hooks report under.
    pub(crate) fn with_own_name(&self, code: &str) -> String {
        code.replace(r#""{agent}""#, &Value::from(&*self.id).to_string())
    }

    /// A TypeScript plugin as one file, with `hook.ts` in place of the line that imports it.
    pub(crate) fn whole_plugin(&self, code: &str) -> String {
        let helper = include_str!("../../builtin/hook.ts").replace("\nexport ", "\n");
        let code = self.with_own_name(code);
        let is_import = |line: &str| line.ends_with(r#" from "../hook.ts";"#);
        code.lines().flat_map(|line| [if is_import(line) { &helper } else { line }, "\n"]).collect()
    }

    /// Whether a shell command is one that [`HookSetup::command`] made, for any state directory.
    pub(crate) fn is_own_hook(&self, command: &str, event: &str) -> bool {
        matches!(&shlex::split(command).unwrap_or_default()[..], [program, rest @ ..]
            if program.ends_with("/bin/rekindle") && rest == ["hook", &self.id, event])
    }
}

/// A launch with hooks injected.
#[derive(Debug, Default)]
pub struct Arming {
    pub argv: Vec<String>,
    pub variables: Environment,
    /// Paths under [`HookSetup::directory`], and what they must hold.
    pub files: Vec<(String, String)>,
}

/// A launch that is to be given hooks.
pub(crate) struct Unarmed<'a> {
    pub(crate) adapter: &'a Adapter,
    pub(crate) argv: &'a [String],
    pub(crate) invocation: Invocation<'a>,
    pub(crate) environment: &'a Environment,
    pub(crate) setup: &'a HookSetup<'a>,
}

impl Unarmed<'_> {
    /// The full path of the directory that holds this agent's hook files.
    pub(crate) fn directory(&self) -> String {
        format!("{}/{}/{HOOK_FILES}", from_os(self.setup.directory), self.adapter.id)
    }

    /// An entry of [`Arming::files`], for a file in that directory.
    pub(crate) fn file(&self, name: &str, text: impl ToString) -> (String, String) {
        (format!("{}/{HOOK_FILES}/{name}", self.adapter.id), text.to_string())
    }

    /// The files of a TypeScript plugin, laid out as in `builtin`.
    pub(crate) fn plugin(&self, name: &str, code: &str) -> Vec<(String, String)> {
        let code = self.adapter.with_own_name(code);
        vec![self.file("hook.ts", include_str!("../../builtin/hook.ts")), self.file(name, code)]
    }

    /// Our hooks as many agents list them: for each event, one group with one command.
    pub(crate) fn hook_groups(&self) -> Map<String, Value> {
        let group = |event: &str| {
            let command = self.setup.command(self.adapter, event);
            (event.to_owned(), json!([{ "hooks": [{ "type": "command", "command": command }] }]))
        };
        self.adapter.events().into_iter().map(group).collect()
    }

    /// Whether the user has left this variable for us to set.
    pub(crate) fn is_free(&self, variable: &str) -> bool {
        self.environment.get(variable).is_none_or(|it| it.is_empty() || is_hook_file(it))
    }

    /// The command line with the manifest's `hooks.flag` set to `value`, in place of an earlier one
    /// of ours.
    pub(crate) fn with_flag(&self, value: String) -> Option<Vec<String>> {
        let injected = vec![self.adapter.hooks(|it| it.flag.clone())?, value];
        Some(self.invocation.with_injected(injected, |item| item.part == Part::Injected))
    }
}

/// From what a file holds, if it exists, to what it must hold.
type Add = fn(Option<&str>, &Adapter, &HookSetup<'_>) -> Result<String, BadSettings>;

/// A file under an agent's home that `agents install` writes or edits.
pub struct InstalledFile {
    pub path: String,
    pub add: Add,
    /// What is left without the agent's entries, unless the whole file is ours.
    pub remove: fn(&str, &Adapter) -> Result<Option<String>, BadSettings>,
}

impl InstalledFile {
    pub(crate) fn wholly_ours(path: String, add: Add) -> Self {
        Self { path, add, remove: |_, _| Ok(None) }
    }

    /// Its path is under the agent's `home`, unless it starts with `~`.
    pub fn place(&self, home: &Path, environment: &Environment) -> PathBuf {
        home.join(to_path(expand(&self.path, environment).unwrap_or(self.path.clone())))
    }

    pub fn is_in(&self, text: &str, agent: &Adapter) -> bool {
        (self.remove)(text, agent).is_ok_and(|rest| rest.as_deref() != Some(text))
    }
}

/// Why an agent's settings file cannot be edited.
#[derive(Debug, thiserror::Error)]
pub enum BadSettings {
    #[error("it is not a JSON object: {0}")]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error("it is not a JSON object")]
    NoObject,
    #[error("it is not TOML: {0}")]
    Toml(#[from] toml_edit::TomlError),
    #[error("it is not YAML: {0}")]
    Yaml(#[from] yaml_edit::YamlError),
    #[error("its {field:?} is not {expected}")]
    Field { field: String, expected: &'static str },
}
