//! Reads the whole request out of a hook's payload.

use std::path::Path;

use serde_json::{Value, json};

use super::edit::Files;
use super::fields::{DIRECTORY, TAKES_SEVERAL, has_any, only_text};
use super::{Account, Disk, OnDisk, Question, QuestionOption, Request};
use crate::hook::{List, field, first_text};
use crate::{Adapter, Meaning};

impl Adapter {
    /// What a hook that asks, or that tells of a tool's start, knows. The agent is in `directory`.
    pub fn account(
        &self,
        meaning: Meaning,
        payload: &Value,
        directory: &Path,
        disk: &dyn Disk,
    ) -> Account {
        let request = match meaning {
            Meaning::AsksQuestion => self.questions_in(payload),
            _ => (self.call_in(payload, &Files { disk, directory }))
                .or_else(|| self.scripts_words_in(payload)),
        };
        let is_linked = self.hooks(|it| it.requests_name_calls) == Some(true);
        let subject = self.text_in(payload, |it| &it.text).filter(|_| is_linked).map(str::to_owned);
        // An edit that can be read from the hook is whole, and may differ from what the model gave.
        let only_names = is_linked && meaning == Meaning::AsksPermission;
        let request = request.filter(|it| !only_names || matches!(it, Request::Edit { .. }));
        let is_true = |path| field(payload, path).is_some_and(|it| it == true);
        let is_cut = self.listed(|it| &it.is_cut).any(is_true);
        let means = (self.dialect().means)(payload);
        Account { request, subject, is_cut, means, ..Account::default() }
    }

    fn questions_in(&self, payload: &Value) -> Option<Request> {
        let given = self.items_in(payload, |it| &it.questions).iter();
        let questions = given.map(question).collect::<Option<Vec<_>>>()?;
        (!questions.is_empty()).then_some(Request::Questions { questions })
    }

    /// A user's own script may name no tool. Its text is then all that it asks.
    fn scripts_words_in(&self, payload: &Value) -> Option<Request> {
        let text = self.text_in(payload, |it| &it.text).filter(|_| self.has_scripted_hooks())?;
        Some(Request::Dialog { text: text.to_owned() })
    }

    /// A tool is known by its name alone, since any tool may have fields that look like an edit's.
    fn call_in(&self, payload: &Value, files: &Files<'_>) -> Option<Request> {
        let name = self.text_in(payload, |it| &it.tool)?;
        let (input, text) = (self.input_in(payload), self.text_in(payload, |it| &it.text));
        let is = |kind: List| self.listed(kind).any(|it| it == name);
        let known = if is(|it| &it.shell_tools) {
            text.map(|command| self.command(command, input, files.directory))
        } else if is(|it| &it.edit_tools) {
            files.changes(input).map(|files| Request::Edit { files })
        } else if is(|it| &it.plan_tools) {
            // A plan that cannot be read must not pass for a whole request of another kind.
            if let Some(file) = (self.dialect().plan_file)(payload) {
                let OnDisk::Text(markdown) = files.disk.read(&files.directory.join(file)) else {
                    return None;
                };
                return Some(Request::Plan { markdown });
            }
            first_text(input, ["plan"]).or(text).map(|it| Request::Plan { markdown: it.to_owned() })
        } else {
            None
        };
        let arguments = || match input {
            Value::Null => text.map(str::to_owned),
            Value::Object(_) => Some(self.fields(input, |_, _| true).join("\n")),
            other => Some(plain(other)),
        };
        known.or_else(|| Some(Request::Tool { name: name.to_owned(), input: arguments()? }))
    }

    fn command(&self, command: &str, input: &Value, directory: &Path) -> Request {
        let directory = match only_text(input, &DIRECTORY) {
            Some(chosen) => Some(directory.join(chosen)),
            None => (!has_any(input, &DIRECTORY)).then(|| directory.to_owned()),
        };
        let is_news = |name: &str, value: &Value| {
            value != command && !(directory.is_some() && DIRECTORY.contains(&name))
        };
        Request::Command {
            command: command.to_owned(),
            notes: self.fields(input, is_news),
            directory: directory.map(|it| it.display().to_string()),
        }
    }

    /// Each field that is wanted, as `name: value`.
    fn fields(&self, input: &Value, is_wanted: impl Fn(&str, &Value) -> bool) -> Vec<String> {
        let is_shown = |name: &str| !self.listed(|it| &it.unshown).any(|it| it == name);
        let fields = input.as_object().into_iter().flatten();
        let wanted =
            fields.filter(|(name, it)| !it.is_null() && is_shown(name) && is_wanted(name, it));
        // The later lines of a value are indented, so that none can pass for another field.
        wanted.map(|(name, it)| format!("{name}: {}", plain(it)).replace('\n', "\n  ")).collect()
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

fn question(given: &Value) -> Option<Question> {
    let text = |value: &Value, name| first_text(value, [name]).map(str::to_owned);
    let option = |it: &Value| {
        let label = text(it, "label").or_else(|| it.as_str().map(str::to_owned))?;
        Some(QuestionOption { label, description: text(it, "description") })
    };
    let implied = (given["type"] == "yesno").then(|| json!(["Yes", "No"]));
    let options = implied.as_ref().unwrap_or(&given["options"]).as_array().into_iter().flatten();
    Some(Question {
        question: text(given, "question")?,
        header: text(given, "header"),
        options: options.filter_map(option).collect(),
        takes_several: TAKES_SEVERAL.iter().any(|name| given[name] == true)
            || given["selectionMode"] == "multi_select",
        takes_text: given["custom"] != false,
    })
}
