//! Reads a command line the way its agent would, from a table of the agent's flags.

use std::collections::VecDeque;

use serde::Deserialize;

use crate::Adapter;

/// No agent has this flag. It holds the first prompt of an agent that takes none at launch, so that
/// every command that Rekindle stores and rebuilds has its prompt in the same place.
pub(crate) const TYPED_PROMPT: &str = "--rekindle-prompt";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Takes {
    #[default]
    Nothing,
    One,
    Optional,
    Many,
}

/// What a flag or a subcommand is for, as far as resuming goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// A setting of which the last mention counts.
    #[default]
    Setting,
    /// A setting that adds to its earlier mentions.
    Addition,
    /// A setting under which no injected hook fires.
    NoHooks,
    /// A setting whose value is never stored.
    Secret,
    /// Opens the conversation that it names.
    Resume,
    /// Opens a copy of the conversation that is named.
    Fork,
    /// Chooses a conversation in some other way.
    Selector,
    /// Belongs to the first prompt.
    Prompt,
    /// Names a file that goes with the first prompt.
    Attachment,
    /// Sets up a new conversation, which keeps what it chose. A resume would refuse it.
    Opening,
    /// Makes a new directory to work in, which a resume must not do again.
    NewDirectory,
    /// The run is not a conversation in this terminal.
    NoSession,
}

impl Role {
    pub(crate) fn selects(self) -> bool {
        matches!(self, Self::Resume | Self::Fork | Self::Selector)
    }
}

/// Flags that are read alike. The spellings of one flag are joined by `|`.
#[derive(Debug, Deserialize)]
pub(crate) struct FlagRow {
    names: Vec<String>,
    #[serde(default)]
    takes: Takes,
    #[serde(default)]
    role: Role,
    /// With one of these values, or any if `*` is among them, the flag is a plain setting.
    #[serde(default)]
    except: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct SubcommandRow {
    names: Vec<String>,
    role: Role,
}

pub(crate) struct Grammar<'a> {
    adapter: &'a Adapter,
    /// What the resume command puts before the conversation. It need be in no table.
    selector: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Flag {
        spellings: String,
        takes: Takes,
        role: Role,
    },
    /// A flag that the table lacks, with the words after it if those must be its values.
    Unknown,
    /// A flag that the table lacks, with words of which the last may be a value or the prompt.
    Unclear,
    Injected,
    Subcommand(Role),
    /// The conversation that a subcommand names.
    Target,
    Prompt,
    /// A word that stands alone, for an agent that takes no prompt that way.
    Operand(Role),
}

/// A flag with its values, or a word that stands alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub(crate) part: Part,
    pub(crate) words: Vec<String>,
}

impl Item {
    pub(crate) fn role(&self) -> Option<Role> {
        match self.part {
            Part::Flag { role: Role::Attachment, .. } => Some(Role::Prompt),
            Part::Flag { role, .. } | Part::Subcommand(role) | Part::Operand(role) => Some(role),
            Part::Target => Some(Role::Selector),
            Part::Prompt => Some(Role::Prompt),
            Part::Unknown | Part::Unclear | Part::Injected => None,
        }
    }

    /// Whether it is the text of the first prompt, and not a file that goes with it.
    pub(crate) fn is_prompt(&self) -> bool {
        matches!(self.part, Part::Prompt | Part::Flag { role: Role::Prompt, takes: Takes::One, .. })
    }

    pub(crate) fn is_flag(&self, spelling: &str) -> bool {
        let Part::Flag { spellings, .. } = &self.part else { return false };
        spellings.split('|').any(|known| known == spelling)
    }

    pub(crate) fn value(&self) -> Option<&str> {
        first_value(&self.words)
    }

    /// The same for all spellings of a flag and its value.
    pub(crate) fn meaning(&self) -> (&Part, Option<&str>) {
        (&self.part, self.value())
    }
}

/// A command line, taken apart.
pub struct Invocation<'a> {
    pub(crate) argv: &'a [String],
    /// The words before the first argument.
    pub(crate) program: &'a [String],
    pub(crate) items: Vec<Item>,
    runs_agent: bool,
    grammar: Grammar<'a>,
}

impl Invocation<'_> {
    pub fn is_session(&self) -> bool {
        self.runs_agent && !self.has(Role::NoSession)
    }

    pub fn allows_hooks(&self) -> bool {
        !self.has(Role::NoHooks) && !(self.grammar.adapter.dialect().omits_hooks)(self)
    }

    /// Whether it starts from an earlier conversation, named or not.
    pub fn selects_conversation(&self) -> bool {
        self.items.iter().filter_map(Item::role).any(Role::selects)
    }

    /// What the command line says to resume. It may be a name or a path rather than an id.
    pub fn resumes(&self) -> Option<&str> {
        self.named_by(Role::Resume).filter(|_| !self.has(Role::Fork))
    }

    pub(crate) fn forks(&self) -> Option<&str> {
        self.named_by(Role::Fork).or(self.named_by(Role::Resume)).filter(|_| self.has(Role::Fork))
    }

    pub fn has_prompt(&self) -> bool {
        self.items.iter().any(Item::is_prompt)
    }

    pub fn makes_worktree(&self) -> bool {
        self.has(Role::NewDirectory)
    }

    /// Whether a flag says where the agent is to work.
    pub fn names_directory(&self) -> bool {
        let flag = self.grammar.adapter.first(|it| it.arguments.worktree.as_deref());
        flag.is_some_and(|flag| self.items.iter().any(|item| item.is_flag(flag)))
    }

    /// The text of its first prompt.
    pub fn prompt(&self) -> Option<&str> {
        let item = self.items.iter().find(|item| item.is_prompt())?;
        if item.part == Part::Prompt {
            item.words.first().map(String::as_str)
        } else {
            item.value()
        }
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[String] {
        &self.argv[self.program.len()..]
    }

    fn named_by(&self, role: Role) -> Option<&str> {
        let selector = self.items.iter().rfind(|item| item.role() == Some(role))?;
        if !matches!(selector.part, Part::Subcommand(_)) {
            return selector.value();
        }
        self.items.iter().find(|item| item.part == Part::Target)?.words.first().map(String::as_str)
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.items.iter().any(|item| item.role() == Some(role))
    }

    /// The command with `injected` first, where subcommands accept it, instead of `replaced` items.
    pub(crate) fn with_injected(
        &self,
        injected: Vec<String>,
        replaced: impl Fn(&Item) -> bool,
    ) -> Vec<String> {
        let mut argv = self.rebuild(
            &self.items.iter().filter(|item| !replaced(item)).cloned().collect::<Vec<_>>(),
        );
        let after_program = self.program.len();
        argv.splice(after_program..after_program, injected);
        argv
    }

    /// The program and `items`, in a form that reads back the same.
    pub(crate) fn rebuild(&self, items: &[Item]) -> Vec<String> {
        if items == self.items {
            return self.argv.to_vec();
        }
        let (prompts, others): (Vec<_>, Vec<_>) =
            items.iter().partition(|item| item.part == Part::Prompt);
        let open_ended = others.last().is_some_and(|item| match item.part {
            Part::Flag { takes, .. } => matches!(takes, Takes::Optional | Takes::Many),
            _ => item.part == Part::Unknown,
        });
        let prompts: Vec<_> = prompts.iter().flat_map(|item| &item.words).collect();
        let misread = |word: &&String| {
            open_ended || word.starts_with('-') || self.grammar.subcommand(word).is_some()
        };
        let separator = prompts.iter().any(misread).then(|| "--".to_owned());
        let program = self.program.iter().cloned();
        let others = others.iter().flat_map(|item| item.words.clone());
        program.chain(others).chain(separator).chain(prompts.into_iter().cloned()).collect()
    }
}

impl<'a> Grammar<'a> {
    pub(crate) fn of(adapter: &'a Adapter) -> Self {
        Self { adapter, selector: adapter.profile().resume.selector().map(str::to_owned) }
    }

    pub(crate) fn parse(
        self,
        argv: &'a [String],
        program_length: usize,
        runs_agent: bool,
    ) -> Invocation<'a> {
        let (program, arguments) = argv.split_at(program_length);
        let mut words = VecDeque::from(arguments.to_vec());
        let mut items: Vec<Item> = Vec::new();
        let mut separated = false;
        while let Some(word) = words.pop_front() {
            if !separated && word == "--" {
                separated = true;
            } else if !separated && (looks_like_flag(&word) || self.is_own_selector(&word)) {
                items.push(self.flag(word, &mut words));
            } else {
                let first = !separated
                    && !items
                        .iter()
                        .any(|item| matches!(item.part, Part::Subcommand(_) | Part::Prompt));
                items.push(if first {
                    self.subcommand_or_prompt(word, &mut words)
                } else {
                    Item { part: Part::Prompt, words: vec![word] }
                });
            }
        }
        self.settle_bare_words(&mut items);
        Invocation { argv, program, items, runs_agent, grammar: self }
    }

    /// With the flag's spellings.
    fn row(&self, name: &str) -> Option<(&str, &FlagRow)> {
        self.adapter.merged(|it| &it.flags).find_map(|row| {
            let spellings = row.names.iter().find(|flag| flag.split('|').any(|it| it == name))?;
            Some((spellings.as_str(), row))
        })
    }

    fn lookup(&self, name: &str) -> Option<(&str, Takes, Role)> {
        let listed = self.row(name).map(|(spellings, row)| (spellings, row.takes, row.role));
        let selector = self.selector.as_deref().filter(|&selector| selector == name);
        let is_typed = name == TYPED_PROMPT && self.adapter.is(|it| it.arguments.prompt_is_typed);
        listed
            .or(selector.map(|selector| (selector, Takes::Optional, Role::Resume)))
            .or(is_typed.then_some((TYPED_PROMPT, Takes::One, Role::Prompt)))
    }

    fn subcommand(&self, word: &str) -> Option<Role> {
        let mut rows = self.adapter.merged(|it| &it.subcommands);
        rows.find(|row| row.names.iter().any(|name| name == word)).map(|row| row.role)
    }

    /// A subcommand of two words comes before one that is only its first.
    fn subcommand_or_prompt(&self, word: String, rest: &mut VecDeque<String>) -> Item {
        let second = rest.pop_front_if(|next| self.subcommand(&format!("{word} {next}")).is_some());
        let words = Vec::from_iter([word].into_iter().chain(second));
        Item {
            part: self.subcommand(&words.join(" ")).map_or(Part::Prompt, Part::Subcommand),
            words,
        }
    }

    fn is_own_selector(&self, word: &str) -> bool {
        self.selector.as_deref() == Some(word) && self.subcommand(word).is_none()
    }

    fn flag(&self, word: String, rest: &mut VecDeque<String>) -> Item {
        // Some flags have one dash and several letters.
        let is_whole = self.lookup(&word).is_some();
        let (name, attached) = if is_whole { (word.as_str(), None) } else { split_flag(&word) };
        let Some((spellings, takes, role)) = self.lookup(name) else {
            let could_be_value =
                |next: &mut String| !looks_like_flag(next) && self.subcommand(next).is_none();
            let first = rest.pop_front_if(|next| attached.is_none() && could_be_value(next));
            let part = if first.is_some() { Part::Unclear } else { Part::Unknown };
            // It may take many values, but a sentence after the first is the prompt.
            let is_unclear = part == Part::Unclear;
            let is_more =
                |next: &mut String| is_unclear && could_be_value(next) && !next.contains(' ');
            let more = std::iter::from_fn(|| rest.pop_front_if(is_more));
            return Item { part, words: [word].into_iter().chain(first).chain(more).collect() };
        };
        let mut words = vec![word.clone()];
        match (takes, attached) {
            // Short switches in one word, as in `-cp`.
            (Takes::Nothing, Some(others)) if !name.starts_with("--") => {
                rest.push_front(format!("-{others}"));
                words = vec![name.to_owned()];
            }
            (Takes::Nothing, _) | (_, Some(_)) => {}
            (Takes::One, None) => words.extend(rest.pop_front()),
            (Takes::Optional, None) => {
                words.extend(rest.pop_front_if(|next| !looks_like_flag(next)))
            }
            (Takes::Many, None) => {
                words.extend(std::iter::from_fn(|| {
                    rest.pop_front_if(|next| !looks_like_flag(next))
                }));
            }
        }
        let flag = |role| Part::Flag { spellings: spellings.to_owned(), takes, role };
        let is_injected = self.adapter.dialect().is_injected;
        let part = match first_value(&words) {
            Some(value) if is_injected(self.adapter, spellings, value) => Part::Injected,
            Some(value) if self.is_exception(name, value) => flag(Role::Setting),
            _ => flag(role),
        };
        Item { part, words }
    }

    fn is_exception(&self, name: &str, value: &str) -> bool {
        self.row(name).is_some_and(|(_, row)| row.except.iter().any(|it| it == value || it == "*"))
    }

    /// Decides which bare word names a conversation, and which ones cannot be the prompt.
    fn settle_bare_words(&self, items: &mut [Item]) {
        let selecting =
            items.iter().any(|item| matches!(item.part, Part::Subcommand(role) if role.selects()));
        let latest = self.adapter.first(|it| it.arguments.latest.as_deref());
        let latest = latest.is_some_and(|latest| items.iter().any(|item| item.is_flag(latest)));
        if selecting
            && !latest
            && let Some(first) = items.iter_mut().find(|item| item.part == Part::Prompt)
        {
            first.part = Part::Target;
        }
        let bare = self.adapter.first(|it| it.arguments.bare).filter(|&role| role != Role::Prompt);
        for item in items.iter_mut().filter(|item| item.part == Part::Prompt) {
            item.part = bare.map_or(Part::Prompt, Part::Operand);
        }
        // An agent takes one prompt, so beside a certain one the unclear words are values.
        if bare.is_some() || items.iter().any(|item| item.part == Part::Prompt) {
            for item in items.iter_mut().filter(|item| item.part == Part::Unclear) {
                item.part = Part::Unknown;
            }
        }
    }
}

/// A flag's first value, however it was written.
fn first_value(words: &[String]) -> Option<&str> {
    let (flag, rest) = words.split_first()?;
    rest.first().map(String::as_str).or(split_flag(flag).1)
}

fn looks_like_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// `--name=value`, `-nvalue` and `-n=value` into name and value.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        return word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    }
    match word.split_at_checked(2) {
        Some((name, value)) if !value.is_empty() => {
            (name, Some(value.strip_prefix('=').unwrap_or(value)))
        }
        _ => (word, None),
    }
}
