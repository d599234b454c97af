//! One agent, read through its manifests: what one leaves out falls through to the next.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::environment::Environment;
use crate::escaped::to_path;
use crate::grammar::{Grammar, Invocation, Item};
use crate::manifest::{Ids, Manifest};
use crate::{
    Database, DirectoryNote, FieldTest, Kind, Presence, Profile, Store, Template, base_name,
};

/// The default is a program of which nothing is known.
#[derive(Clone, Debug, Default)]
pub struct Adapter {
    /// What its hooks call it: its kind, or a generic manifest's name.
    pub id: String,
    pub kind: Kind,
    /// The base name of the program that was launched; empty if that is not known.
    pub binary: String,
    /// The first counts most.
    pub(crate) layers: Vec<Arc<Manifest>>,
}

impl Adapter {
    pub fn profile(&self) -> Profile {
        let name = self
            .own_layers()
            .find_map(|it| it.agent.display_name.as_ref().filter(|it| !it.trim().is_empty()));
        Profile {
            id: self.id.clone(),
            kind: self.kind,
            name: name.unwrap_or(&self.id).clone(),
            binary: self.binary.clone(),
            resume: self.template(|it| it.session.resume.as_ref()),
            quit_sign: self.hook_layers().find_map(|it| it.agent.quit).unwrap_or_default(),
            announces_itself: self
                .hook_layers()
                .find_map(|it| it.agent.announces_itself)
                .unwrap_or(false),
            borrows_dialect: self.kind == Kind::Generic && !self.has_scripted_hooks(),
            answers_in_transcript: self.is(|it| it.transcript.tells_answer),
            wraps_at_marks: self.is(|it| it.agent.wraps_at_marks),
            has_chat: Some(self.format().is_some())
                .filter(|&has| has == (self.kind == Kind::Generic)),
        }
    }

    /// The stock command does not do for a wrapper whose own words come before the agent's.
    pub fn fork(&self) -> Template {
        let fork = self.template(|it| it.session.fork.as_ref());
        let is_alike =
            self.program_length(&fork.0) == self.program_length(&self.profile().resume.0);
        if is_alike { fork } else { Template::default() }
    }

    /// The user's manifest that makes its binary an agent, if it is not built in.
    pub fn listed_by(&self) -> Option<&str> {
        let listing = self.layers.iter().rfind(|it| it.lists(&self.binary))?;
        Some(listing.name.as_str()).filter(|name| !name.is_empty())
    }

    /// The programs that count as this agent, under this name.
    pub fn binaries(&self) -> &[String] {
        let listing = self.layers.iter().rfind(|it| it.lists(&self.binary));
        listing.map_or(&[], |manifest| &manifest.agent.binaries)
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.merged(|it| &it.agent.aliases).map(String::as_str)
    }

    /// What tells its program from others of that name. A user's manifest that lists the name
    /// vouches for the program, unless it has marks of its own.
    pub fn marks(&self) -> &[String] {
        let listing = self.layers.iter().find(|it| it.lists(&self.binary));
        listing.map_or(&[], |manifest| &manifest.agent.marks)
    }

    /// The names of the user's manifests that it is read through.
    pub fn manifests(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().map(|it| it.name.as_str()).filter(|name| !name.is_empty())
    }

    pub fn read<'a>(&'a self, argv: &'a [String]) -> Invocation<'a> {
        // A wrapper that is given some other command takes no arguments of the agent's.
        let length = self.program_length(argv);
        Grammar::of(self).parse(argv, length.unwrap_or(argv.len()), length.is_some())
    }

    /// Flags that stand in no command line yet.
    pub(crate) fn read_flags(&self, words: &[String]) -> Vec<Item> {
        Grammar::of(self).parse(words, 0, true).items
    }

    pub fn resumes_in_directory(&self) -> bool {
        self.is(|it| it.arguments.resume_in_directory)
    }

    pub fn is_conversation_id(&self, id: &str) -> bool {
        self.first(|it| it.session.ids.as_ref()).unwrap_or(&Ids::Word).accepts(id)
    }

    /// The conversation that `argv` resumes, if it gives its id or the path of its transcript.
    pub fn resumed_by(&self, argv: &[String]) -> Option<String> {
        self.id_in(self.read(argv).resumes()?)
    }

    /// Like [`Self::resumed_by`], for the conversation that it makes a copy of.
    pub fn forked_by(&self, argv: &[String]) -> Option<String> {
        self.id_in(self.read(argv).forks()?)
    }

    pub fn has_home(&self) -> bool {
        self.first(|it| it.agent.home.as_ref()).is_some()
    }

    /// Where it keeps its state: a directory, or the database that a variable has chosen in place
    /// of the usual one. It may be relative.
    pub fn home(&self, environment: &Environment) -> Option<PathBuf> {
        let homes = self.first(|it| it.agent.home.as_ref())?;
        let mut home = to_path(homes.iter().find_map(|path| expand(path, environment))?);
        let chosen = self.database().and_then(|it| environment.get(it.variable.as_ref()?));
        home.extend(chosen.filter(|it| !it.is_empty()).map(to_path));
        Some(home)
    }

    /// Where the files are that a resume needs.
    pub fn store(&self) -> Option<&Store> {
        self.first(|it| it.session.store.as_ref())
    }

    /// The name of its transcripts' format, if they can be read.
    pub fn format(&self) -> Option<&'static str> {
        self.first(|it| it.transcript.format)
    }

    pub fn transcripts(&self) -> Option<&Store> {
        self.first(|it| it.transcript.store.as_ref()).or(self.store())
    }

    /// Whether the file that a resume needs is the transcript, which hooks name. Where the format
    /// is unknown, a file inside a directory of its own is taken for something else.
    pub fn resumes_from_transcript(&self) -> bool {
        let is_readable = self.format().is_some();
        self.store().is_none_or(|store| {
            self.first(|it| it.transcript.store.as_ref()).is_none()
                && (is_readable || !store.ending.contains('/'))
        })
    }

    pub fn database(&self) -> Option<&Database> {
        self.first(|it| it.session.database.as_ref())
    }

    pub fn directory_note(&self) -> Option<&DirectoryNote> {
        self.first(|it| it.session.directory_note.as_ref())
    }

    pub fn aside(&self) -> Option<&FieldTest> {
        self.first(|it| it.session.aside.as_ref())
    }

    pub fn mark_of_shown(&self, id: &str) -> Option<String> {
        Some(self.first(|it| it.session.shown.as_ref())?.replace("{session_id}", id))
    }

    /// The directory and the ending of the files that mark this conversation as in use.
    pub fn use_marks(&self, id: &str) -> Option<(String, &str)> {
        let (directory, ending) =
            self.first(|it| it.session.use_marks.as_ref())?.split_once("/*")?;
        Some((directory.replace("{session_id}", id), ending))
    }

    pub fn presence(&self) -> Option<&Presence> {
        self.first(|it| it.session.presence.as_ref())
    }

    pub fn schedule(&self) -> Option<&crate::Schedule> {
        self.first(|it| it.session.schedule.as_ref())
    }

    pub fn needs_turn_to_resume(&self) -> bool {
        self.is(|it| it.session.needs_turn)
    }

    pub fn enter_delay(&self) -> Duration {
        Duration::from_millis(self.first(|it| it.agent.enter_delay_ms).unwrap_or(0).into())
    }

    pub fn hides_arguments(&self) -> bool {
        self.is(|it| it.agent.hides_arguments)
    }

    /// The flag in `argv` with which the agent takes messages from elsewhere, if it has one.
    pub fn listening_flag(&self, argv: &[String]) -> Option<String> {
        let (flags, items) =
            (self.first(|it| it.agent.listens_with.as_ref())?, self.read(argv).items);
        flags.iter().find(|flag| items.iter().any(|item| item.is_flag(flag))).cloned()
    }

    pub(crate) fn first<'a, T>(&'a self, field: impl Fn(&'a Manifest) -> Option<T>) -> Option<T> {
        self.layers.iter().find_map(|manifest| field(manifest))
    }

    pub(crate) fn merged<'a, T: 'a>(
        &'a self,
        list: impl Fn(&'a Manifest) -> &'a Vec<T>,
    ) -> impl Iterator<Item = &'a T> {
        self.layers.iter().flat_map(move |manifest| list(manifest))
    }

    pub(crate) fn built_in(&self) -> Option<&Manifest> {
        self.layers.last().filter(|_| self.kind != Kind::Generic).map(AsRef::as_ref)
    }

    pub(crate) fn is(&self, switch: impl Fn(&Manifest) -> Option<bool>) -> bool {
        self.first(switch).unwrap_or_default()
    }

    /// A manifest that lists binaries gives its name and its commands to those alone.
    fn own_layers(&self) -> impl Iterator<Item = &Manifest> {
        self.layers.iter().map(AsRef::as_ref).filter(|it| {
            let is_for_all = it.agent.binaries.is_empty() || it.is_built_in();
            is_for_all || it.lists(&self.binary) || self.kind == Kind::Generic
        })
    }

    /// A command that names the kind's own program is for whichever program was launched, which
    /// may be the one that chooses the account.
    fn template(&self, field: impl Fn(&Manifest) -> Option<&Template>) -> Template {
        let Some((manifest, template)) = self.own_layers().find_map(|it| Some((it, field(it)?)))
        else {
            return Template::default();
        };
        let mut template = template.clone();
        let is_stock = |program: &&mut String| self.built_in().is_some_and(|it| it.lists(program));
        if !self.binary.is_empty()
            && !manifest.lists(&self.binary)
            && let Some(program) = template.0.first_mut().filter(is_stock)
        {
            program.clone_from(&self.binary);
        }
        template
    }

    /// How many words name the program. A declared wrapper may be followed by the agent proper,
    /// as in `jail run -- codex`; its resume command then has that form too.
    fn program_length(&self, argv: &[String]) -> Option<usize> {
        let proper = |argv: &[String]| {
            let stock = self.built_in()?;
            argv.iter().position(|word| stock.lists(base_name(word)))
        };
        let is_wrapped = proper(&self.profile().resume.0).is_some_and(|at| at > 0);
        if is_wrapped { proper(argv).map(|at| at + 1) } else { Some(argv.len().min(1)) }
    }

    /// A transcript's name is the id, perhaps after a time.
    fn id_in(&self, word: &str) -> Option<String> {
        let name = base_name(word).trim_end_matches(".jsonl");
        let after_time =
            name.split_once("Z_").filter(|_| word.ends_with(".jsonl")).map(|(_, id)| id);
        let last_part = name.rsplit_once('_').map(|(_, id)| id);
        let mut candidates = after_time.into_iter().chain([name]).chain(last_part);
        candidates.find(|id| self.is_conversation_id(id)).map(str::to_owned)
    }
}

/// `None` if the path starts with a variable that is not set.
pub(crate) fn expand(path: &str, environment: &Environment) -> Option<String> {
    let path = path.strip_prefix('~').map_or(path.to_owned(), |rest| format!("$HOME{rest}"));
    let Some(variable) = path.strip_prefix('$') else { return Some(path) };
    let (name, rest) = variable.split_at(variable.find('/').unwrap_or(variable.len()));
    environment.get(name).filter(|it| !it.is_empty()).map(|value| format!("{value}{rest}"))
}
