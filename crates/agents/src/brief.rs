//! A task's role and prompt, as words of an agent's command line. Each is always one word.

use serde::{Deserialize, Serialize};

use crate::Adapter;
use crate::grammar::{Item, Part, Role, TYPED_PROMPT};

const ROLE: &str = "{role}";
/// As a string in double quotes, which is also TOML.
const QUOTED_ROLE: &str = "{role_json}";
/// Linux refuses a longer word.
const LONGEST_WORD: usize = (128 << 10) - 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brief {
    /// Standing instructions, for every turn.
    pub role: Option<String>,
    pub prompt: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("the prompt or the role is longer than 128 KiB, which no command line holds")]
    TooLong,
    #[error("the prompt or the role holds a NUL byte, so it is not text")]
    NotText,
    #[error("{0} would take the place of the task's own prompt, role or worktree")]
    Clash(String),
}

impl Brief {
    /// Whether it can be added to `argv`.
    pub fn check(&self, adapter: &Adapter, argv: &[String]) -> Result<(), Unfit> {
        let own = self.for_start(adapter, &argv[..argv.len().min(1)]);
        if own.iter().any(|word| word.len() > LONGEST_WORD) {
            return Err(Unfit::TooLong);
        }
        if self.role.iter().chain(&self.prompt).any(|text| text.contains('\0')) {
            return Err(Unfit::NotText);
        }
        let own = adapter.read(&own);
        let clashes = |item: &&Item| match item.part {
            _ if item.is_prompt() => own.has_prompt(),
            Part::Flag { role: Role::Setting, .. } => {
                own.items.iter().any(|it| it.part == item.part)
            }
            _ => item.role() == Some(Role::NewDirectory),
        };
        let invocation = adapter.read(argv);
        let clash = invocation.items.iter().find(clashes);
        clash.map_or(Ok(()), |item| Err(Unfit::Clash(format!("{:?}", item.words[0]))))
    }

    /// An agent that has no flag for a role gets it ahead of the prompt.
    pub fn for_start(&self, adapter: &Adapter, argv: &[String]) -> Vec<String> {
        let spoken_role = self.role.as_ref().filter(|_| role_template(adapter).is_empty());
        let parts: Vec<_> = spoken_role.into_iter().chain(&self.prompt).cloned().collect();
        let prompt = (!parts.is_empty()).then(|| parts.join("\n\n"));
        self.add(adapter, &in_new_conversation(adapter, argv), prompt.as_deref())
    }

    /// Never with the prompt. `message` is left out for an agent that would ignore it.
    pub fn for_resume(
        &self,
        adapter: &Adapter,
        argv: &[String],
        message: Option<&str>,
    ) -> Vec<String> {
        let is_heard = adapter.is(|it| it.arguments.prompt_on_resume);
        self.add(adapter, argv, message.filter(|_| is_heard))
    }

    fn add(&self, adapter: &Adapter, argv: &[String], prompt: Option<&str>) -> Vec<String> {
        let invocation = adapter.read(argv);
        let mut items = invocation.items.clone();
        items.extend(self.role_words(adapter).map(flag));
        let Some(prompt) = prompt else { return invocation.rebuild(&items) };
        let typed = adapter.is(|it| it.arguments.prompt_is_typed).then_some(TYPED_PROMPT);
        match typed.or(adapter.first(|it| it.arguments.prompt.as_deref())) {
            Some(name) if prompt.starts_with('-') => {
                items.push(flag(vec![format!("{name}={prompt}")]));
            }
            Some(name) => items.push(flag(vec![name.to_owned(), prompt.to_owned()])),
            // With no `--` to protect it, it goes first and must look like nothing else.
            None if adapter.first(|it| it.arguments.separator) == Some(false) => {
                let is_plain = prompt.contains(' ') && !prompt.starts_with(['-', '@']);
                items.insert(0, flag(vec![format!("{}{prompt}", if is_plain { "" } else { " " })]));
            }
            // After a space it is neither a shell command nor a subcommand, known to us or not.
            None => {
                let is_word = prompt.chars().all(|it| it.is_ascii_lowercase() || it == '-');
                let takes_word = adapter.is(|it| it.arguments.subcommand_after_separator);
                let needs_space = prompt.starts_with('!') || (is_word && takes_word);
                let words = vec![format!("{}{prompt}", if needs_space { " " } else { "" })];
                items.push(Item { part: Part::Prompt, words });
            }
        }
        invocation.rebuild(&items)
    }

    fn role_words(&self, adapter: &Adapter) -> Option<Vec<String>> {
        let (role, template) = (self.role.as_ref()?, role_template(adapter));
        // JSON leaves DEL as it is, and TOML does not allow that.
        let quoted = serde_json::json!(role).to_string().replace('\x7f', "\\u007f");
        let fill = |word: &String| match word.contains(QUOTED_ROLE) {
            true => word.replace(QUOTED_ROLE, &quoted),
            false => word.replace(ROLE, role),
        };
        (!template.is_empty()).then(|| template.iter().map(fill).collect())
    }
}

impl Adapter {
    /// The command line that is run, and the prompt that is to be typed once the agent is ready.
    pub fn take_typed_prompt(&self, argv: &[String]) -> (Vec<String>, Option<String>) {
        let invocation = self.read(argv);
        let (typed, others): (Vec<_>, Vec<_>) =
            invocation.items.iter().cloned().partition(|item| item.is_flag(TYPED_PROMPT));
        (invocation.rebuild(&others), typed.last().and_then(Item::value).map(str::to_owned))
    }
}

/// Some agents go on in their last conversation unless a flag tells them not to.
pub(crate) fn in_new_conversation(adapter: &Adapter, argv: &[String]) -> Vec<String> {
    let invocation = adapter.read(argv);
    let is_given = |name: &String| invocation.items.iter().any(|item| item.is_flag(name));
    let wanted = adapter.first(|it| it.arguments.new.as_ref());
    let missing = wanted.filter(|name| !is_given(name) && !invocation.selects_conversation());
    let added = missing.map(|name| flag(vec![name.clone()]));
    invocation.rebuild(&Vec::from_iter(invocation.items.iter().cloned().chain(added)))
}

fn role_template(adapter: &Adapter) -> &[String] {
    adapter.first(|it| it.arguments.role.as_deref()).unwrap_or_default()
}

/// Words that take no more after them.
fn flag(words: Vec<String>) -> Item {
    Item { part: Part::Injected, words }
}
