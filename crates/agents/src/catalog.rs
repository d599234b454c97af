//! Every agent that is known: the built-in ones, and those of the user's manifests.

use std::sync::{Arc, OnceLock};

use rekindle_userfile::Mistake;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::{Adapter, Kind, Profile, base_name};

/// In the order of [`Kind::BUILT_IN`].
const BUILT_IN: [&str; 6] = [
    include_str!(concat!(env!("OUT_DIR"), "/claude.json")),
    include_str!(concat!(env!("OUT_DIR"), "/codex.json")),
    include_str!(concat!(env!("OUT_DIR"), "/opencode.json")),
    include_str!(concat!(env!("OUT_DIR"), "/gemini.json")),
    include_str!(concat!(env!("OUT_DIR"), "/pi.json")),
    include_str!(concat!(env!("OUT_DIR"), "/cursor.json")),
];

/// Their programs, which can so be told from any other without parsing a manifest.
const BUILT_IN_BINARIES: [&str; 6] =
    ["claude", "codex", "opencode", "gemini", "pi", "cursor-agent"];

/// Programs that run an agent's script.
const INTERPRETERS: [&str; 10] =
    ["node", "nodejs", "bun", "deno", "python", "ruby", "perl", "sh", "bash", "dash"];

/// The text of a manifest, and its file's name without `.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// The id of the agent that it describes.
    pub fn check(&self) -> Result<String, Mistake> {
        Manifest::parse(&self.name, &self.text).map(|manifest| manifest.agent_id().to_owned())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// The user's, in the order of their names.
    manifests: Vec<Arc<Manifest>>,
}

impl Catalog {
    /// A source that is rejected is left out, and harms no other.
    pub fn new(sources: &[Source]) -> Self {
        let parsed = sources.iter().filter_map(|it| Manifest::parse(&it.name, &it.text).ok());
        let mut manifests: Vec<_> = parsed.map(Arc::new).collect();
        manifests.sort_by_cached_key(|manifest| format!("{}.toml", manifest.name));
        Self { manifests }
    }

    /// One for each built-in agent, then one for each manifest that names programs of its own.
    pub fn all(&self) -> Vec<Adapter> {
        let built_in = Kind::BUILT_IN.into_iter().zip(BUILT_IN_BINARIES);
        let own = self.manifests.iter().filter_map(|manifest| {
            let is_own = |it: &&String| built_in_kind(it) != Some(manifest.agent.kind);
            let binary = manifest.agent.binaries.iter().find(is_own)?;
            Some(self.stack(manifest.agent_id(), manifest.agent.kind, binary))
        });
        built_in.map(|(kind, binary)| self.stack(kind.name(), kind, binary)).chain(own).collect()
    }

    /// Every program that is an agent by its name alone.
    pub fn binaries(&self) -> impl Iterator<Item = &str> {
        let own = self.manifests.iter().flat_map(|it| &it.agent.binaries).map(String::as_str);
        own.chain(BUILT_IN_BINARIES)
    }

    /// The agent that a person or a hook calls `name`, as it is when run as `binary`.
    pub fn named(&self, name: &str, binary: &str) -> Option<Adapter> {
        if let Some(kind) = Kind::built_in(name) {
            return Some(self.stack(kind.name(), kind, binary));
        }
        let manifest = self.manifests.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        let by_manifest = manifest.map(|it| self.stack(it.agent_id(), it.agent.kind, binary));
        by_manifest.or_else(|| self.of_binary(name).map(|it| self.stack(&it.id, it.kind, binary)))
    }

    /// A generic agent whose manifest has gone is still an agent, of which nothing is known.
    pub fn of(&self, profile: &Profile) -> Adapter {
        self.stack(&profile.id, profile.kind, &profile.binary)
    }

    /// The agent that `program` is, by its base name.
    pub fn of_binary(&self, program: &str) -> Option<Adapter> {
        let binary = base_name(program);
        match self.manifests.iter().find(|manifest| manifest.lists(binary)) {
            Some(manifest) => Some(self.stack(manifest.agent_id(), manifest.agent.kind, binary)),
            None => built_in_kind(binary).map(|kind| self.stack(kind.name(), kind, binary)),
        }
    }

    /// Like [`Self::of_binary`], for a program that may be an alias. `target` is the file that it
    /// is a link to.
    pub fn of_file(&self, program: &str, target: &str) -> Option<Adapter> {
        self.of_binary(program).or_else(|| {
            let (linked, alias) = (self.of_binary(target)?, base_name(program));
            linked
                .aliases()
                .any(|it| it == alias)
                .then(|| self.stack(&linked.id, linked.kind, alias))
        })
    }

    /// Where an agent's own command line may start in that of a process: at the program, or at the
    /// script that an interpreter runs. Some scripts give their interpreter their own name.
    pub fn own_words(argv: &[String]) -> Vec<Vec<String>> {
        let Some((program, rest)) = argv.split_first() else { return Vec::new() };
        let name = base_name(program).trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        let script = rest.iter().position(|word| !word.starts_with('-'));
        match script.filter(|&at| !rest[..at].iter().any(|flag| flag == "-c" || flag == "-e")) {
            Some(at) if INTERPRETERS.contains(&name) => vec![argv.to_vec(), rest[at..].to_vec()],
            Some(at) if rest[at].starts_with('/') && rest[at].ends_with("/index.js") => {
                vec![[&argv[..1], &rest[at + 1..]].concat()]
            }
            _ => vec![argv.to_vec()],
        }
    }

    /// A manifest that lists the binary comes first, and the built-in one last.
    fn stack(&self, id: &str, kind: Kind, binary: &str) -> Adapter {
        let mut layers: Vec<_> =
            self.manifests.iter().filter(|manifest| manifest.agent_id() == id).cloned().collect();
        layers.sort_by_key(|manifest| !manifest.lists(binary));
        layers.extend(built_in(kind));
        Adapter { id: id.to_owned(), kind, binary: binary.to_owned(), layers }
    }
}

fn built_in_kind(binary: &str) -> Option<Kind> {
    BUILT_IN_BINARIES.iter().position(|&it| it == binary).map(|index| Kind::BUILT_IN[index])
}

/// Parsed when it is first needed: a hook needs one, and the keeper of a shell none.
fn built_in(kind: Kind) -> Option<Arc<Manifest>> {
    static PARSED: [OnceLock<Arc<Manifest>>; 6] = [const { OnceLock::new() }; 6];
    let index = Kind::BUILT_IN.iter().position(|&other| other == kind)?;
    let parse = || serde_json::from_str(BUILT_IN[index]).expect("a built-in manifest is valid");
    Some(PARSED[index].get_or_init(|| Arc::new(parse())).clone())
}
