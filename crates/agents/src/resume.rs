//! The commands that bring an agent back: into its conversation, or fresh.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::brief::in_new_conversation;
use crate::grammar::{Invocation, Item, Part, Role, Takes};
use crate::{Adapter, base_name, secret};

/// Step one: `resume` with the executable of `original`, if that is the same program.
///
/// A relative path is never kept, because the directory that it was relative to cannot be trusted.
pub fn keep_executable(original: &[String], resume: &[String]) -> Vec<String> {
    let mut command = resume.to_vec();
    if let (Some(original), Some(program)) = (original.first(), command.first_mut())
        && original.starts_with('/')
        && !program.is_empty()
        && base_name(original) == program
    {
        program.clone_from(original);
    }
    command
}

/// A command, with an account of how it differs from the launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub argv: Vec<String>,
    pub left_out: Vec<(Vec<String>, Reason)>,
    /// If there are any, the command must not run unasked.
    pub doubts: Vec<Doubt>,
    /// Variables that would undo what was chosen inside the agent.
    pub unset: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Prompt,
    Selector,
    Secret,
    Injected,
    Overridden,
    Repeated,
    NewDirectory,
    Opening,
    ChosenInside,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prompt => "it is part of the first prompt",
            Self::Selector => "it chose the first conversation",
            Self::Secret => "it holds a secret, which is never stored",
            Self::Injected => "Rekindle adds its hooks anew",
            Self::Overridden => "a later flag overrides it",
            Self::Repeated => "the resume command has it already",
            Self::NewDirectory => "it would make another worktree",
            Self::Opening => "it is only for a new conversation",
            Self::ChosenInside => "something else was chosen inside the agent",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    #[error("{word:?} may be the value of {flag} or the prompt; it will be passed again")]
    ValueOrPrompt { flag: String, word: String },
    #[error("{0} held a secret, which is never stored; it will be left out")]
    Secret(String),
    #[error("the agent ran under {0}, which may be a sandbox; it will run without")]
    Wrapper(String),
    #[error("{0} hides its flags and passed no shim; it will run without them")]
    HiddenFlags(String),
    #[error("{0} made a worktree whose place is not known; it will run outside that")]
    Worktree(String),
}

/// Both steps: `stored` with the executable and the flags of `launch`. `directory` is where the
/// conversation takes place, if the launch would not lead there.
pub fn resume(
    adapter: &Adapter,
    launch: &[String],
    stored: &[String],
    directory: Option<&str>,
) -> Command {
    let argv = keep_executable(launch, stored);
    if launch.first().is_none_or(|program| base_name(program) != adapter.binary) {
        let wrapper = launch.first().map(|program| Doubt::Wrapper(base_name(program).to_owned()));
        return Command { argv, doubts: wrapper.into_iter().collect(), ..Command::default() };
    }
    let invocation = adapter.read(launch);
    let flag = adapter.first(|it| it.arguments.worktree.as_deref());
    let worktree = flag.zip(directory);
    let given = adapter.read(stored).items;
    let is_given = |item: &Item| {
        let is_once = matches!(item.part, Part::Flag { role: Role::Setting, .. });
        given.iter().any(|it| it.words == item.words || (is_once && it.part == item.part))
    };
    let (kept, mut command) = sift(&invocation, |item| match item.role() {
        Some(Role::Prompt) => Some(Reason::Prompt),
        Some(Role::NewDirectory) => Some(Reason::NewDirectory),
        Some(Role::Opening) => Some(Reason::Opening),
        _ if is_given(item) && !item.role().is_some_and(Role::selects) => Some(Reason::Repeated),
        _ => worktree.filter(|(flag, _)| item.is_flag(flag)).map(|_| Reason::Overridden),
    });
    let must_be_led = adapter.resumes_in_directory() || flag.is_some();
    let maker = invocation.items.iter().find(|it| it.role() == Some(Role::NewDirectory));
    let lost = maker.filter(|_| must_be_led && directory.is_none());
    command.doubts.extend(lost.map(|it| Doubt::Worktree(it.words[0].clone())));
    // A secret is no prompt.
    let ends_in_secret = |item: &Item| item.words.last().is_some_and(|it| secret::is_stand_in(it));
    let unclear = kept.iter().filter(|item| item.part == Part::Unclear && !ends_in_secret(item));
    command.doubts.extend(unclear.map(|item| Doubt::ValueOrPrompt {
        flag: item.words[0].clone(),
        word: item.words[item.words.len() - 1].clone(),
    }));
    command.argv =
        argv.into_iter().chain(kept.iter().flat_map(|item| item.words.clone())).collect();
    command.argv.extend(
        worktree.into_iter().flat_map(|(flag, directory)| [flag, directory].map(str::to_owned)),
    );
    command
}

/// The launch command with its prompt, and without anything that selects a conversation.
pub fn fresh(adapter: &Adapter, launch: &[String]) -> Command {
    let invocation = adapter.read(launch);
    let (kept, command) = sift(&invocation, |_| None);
    Command { argv: in_new_conversation(adapter, &invocation.rebuild(&kept)), ..command }
}

/// Like [`fresh`], but without the prompt.
pub fn blank(adapter: &Adapter, launch: &[String]) -> Command {
    let invocation = adapter.read(launch);
    let (kept, command) =
        sift(&invocation, |item| (item.role() == Some(Role::Prompt)).then_some(Reason::Prompt));
    Command { argv: in_new_conversation(adapter, &invocation.rebuild(&kept)), ..command }
}

/// Like [`fresh`], but it keeps what chose the conversation to copy.
pub fn fork_again(adapter: &Adapter, launch: &[String]) -> Command {
    let invocation = adapter.read(launch);
    let (kept, mut command) = sift(&invocation, |_| None);
    command.left_out.retain(|(_, reason)| *reason != Reason::Selector);
    let selectors = invocation.items.iter().filter(|item| item.role().is_some_and(Role::selects));
    Command { argv: invocation.rebuild(&Vec::from_iter(selectors.cloned().chain(kept))), ..command }
}

/// The items that stay, and a command that lists the others.
fn sift(
    invocation: &Invocation<'_>,
    also: impl Fn(&Item) -> Option<Reason>,
) -> (Vec<Item>, Command) {
    let (mut kept, mut command) = (Vec::new(), Command::default());
    for (index, item) in invocation.items.iter().enumerate() {
        let Some(reason) =
            also(item).or_else(|| never_replayed(item, &invocation.items[index + 1..]))
        else {
            kept.push(item.clone());
            continue;
        };
        let mut words =
            if item.is_prompt() { item.words.clone() } else { secret::redact_words(&item.words) };
        if reason == Reason::Secret {
            command.doubts.push(Doubt::Secret(words[0].split('=').take(1).collect()));
            // The rest of a list stays: it may be what the agent is forbidden to do.
            let (secrets, others) =
                words.iter().cloned().partition(|word| secret::is_redacted(word));
            let rest = Item { words: others, ..item.clone() };
            if matches!(item.part, Part::Flag { takes: Takes::Many, .. }) && rest.words.len() > 1 {
                kept.push(rest);
                words = secrets;
            }
        }
        command.left_out.push((words, reason));
    }
    (kept, command)
}

fn never_replayed(item: &Item, later: &[Item]) -> Option<Reason> {
    let once = matches!(item.part, Part::Flag { role: Role::Setting | Role::NoHooks, .. });
    match item.part {
        _ if item.is_prompt() => None,
        Part::Injected => Some(Reason::Injected),
        _ if item.role().is_some_and(Role::selects) => Some(Reason::Selector),
        _ if once && later.iter().any(|other| other.part == item.part) => Some(Reason::Overridden),
        _ if secret::was_redacted(&item.words) => Some(Reason::Secret),
        _ => None,
    }
}
