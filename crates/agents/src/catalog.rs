//! Every agent that is known: the built-in ones, and those of the user's manifests.

use std::sync::Arc;

use rekindle_userfile::Mistake;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::registry::{self, FOLDERS, Folder};
use crate::{Adapter, Kind, Profile, base_name};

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
        let built_in = self.folders().map(|it| self.stack(it.name, it.kind(), it.binaries[0]));
        let own = self.manifests.iter().filter_map(|manifest| {
            let is_own = |it: &&String| self.built_in_kind(it) != Some(manifest.agent.kind);
            Some(self.described_by(manifest, manifest.agent.binaries.iter().find(is_own)?))
        });
        built_in.chain(own).collect()
    }

    /// Every program that is an agent by its name alone.
    pub fn binaries(&self) -> impl Iterator<Item = &str> {
        let own = self.manifests.iter().flat_map(|it| &it.agent.binaries).map(String::as_str);
        own.chain(self.folders().flat_map(|it| it.binaries.iter().copied()))
    }

    /// The agent that a person or a hook calls `name`, as it is when run as `binary`.
    pub fn named(&self, name: &str, binary: &str) -> Option<Adapter> {
        if let Some(folder) = self.folders().find(|it| it.name.eq_ignore_ascii_case(name)) {
            return Some(self.stack(folder.name, folder.kind(), binary));
        }
        let manifest = self.manifests.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        let by_manifest = manifest.map(|it| self.described_by(it, binary));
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
            Some(manifest) => Some(self.described_by(manifest, binary)),
            None => self.built_in_kind(binary).map(|kind| self.stack(kind.name(), kind, binary)),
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

    /// The built-in agents, but for any whose name a generic manifest has. That manifest may be
    /// older than the release that built the agent in, and must go on working.
    fn folders(&self) -> impl Iterator<Item = &'static Folder> {
        let generic = self.manifests.iter().filter(|it| it.agent.kind == Kind::Generic);
        FOLDERS
            .iter()
            .filter(move |it| !generic.clone().any(|own| own.name.eq_ignore_ascii_case(it.name)))
    }

    fn built_in_kind(&self, binary: &str) -> Option<Kind> {
        self.folders().find(|it| it.binaries.contains(&binary)).map(Folder::kind)
    }

    fn described_by(&self, manifest: &Manifest, binary: &str) -> Adapter {
        self.stack(manifest.agent_id(), manifest.agent.kind, binary)
    }

    /// A manifest that lists the binary comes first, and the built-in one last.
    fn stack(&self, id: &str, kind: Kind, binary: &str) -> Adapter {
        let is_its_own = |it: &&Arc<Manifest>| (it.agent_id(), it.agent.kind) == (id, kind);
        let mut layers: Vec<_> = self.manifests.iter().filter(is_its_own).cloned().collect();
        layers.sort_by_key(|manifest| !manifest.lists(binary));
        layers.extend(registry::manifest(kind.name()).cloned());
        Adapter { id: id.to_owned(), kind, binary: binary.to_owned(), layers }
    }
}
