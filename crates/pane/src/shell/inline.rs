//! The variables that were set for one command, as in `A=1 claude`: those that the shell did not
//! have at its last prompt.

use std::collections::BTreeMap;
use std::fs;

use rekindle_agents::environment::{Environment, Inline};
use rekindle_agents::secret;
use rekindle_model::Pane;

use crate::store::{PaneDir, ensure_file};

/// Checksums stand for the values, and a secret has none.
type Sums = BTreeMap<String, Option<u32>>;

fn sums(environment: &Environment) -> Sums {
    let sum = |name, value: &String| {
        (!secret::is_secret_variable(name, value)).then(|| crc32fast::hash(value.as_bytes()))
    };
    environment.iter().map(|(name, value)| (name.clone(), sum(name, value))).collect()
}

pub(super) fn note_prompt(files: &PaneDir, environment: &Environment) {
    _ = ensure_file(&files.prompt_file(), &serde_json::json!(sums(environment)).to_string());
}

/// The variables that were set just for the agent or job that runs in `environment`.
pub(crate) fn inline_variables(
    files: &PaneDir,
    pane: &Pane,
    environment: &Environment,
) -> Vec<Inline> {
    if !pane.is_shell() {
        return pane
            .launch
            .argv
            .iter()
            .filter_map(|word| Some(word.split_once('=')?.0.to_owned()))
            .map(|name| Inline { name, overrides: false })
            .collect();
    }
    let at_prompt =
        fs::read(files.prompt_file()).ok().and_then(|it| serde_json::from_slice::<Sums>(&it).ok());
    let Some(at_prompt) = at_prompt else { return Vec::new() };
    sums(environment)
        .into_iter()
        .filter(|(name, sum)| at_prompt.get(name) != Some(sum))
        .map(|(name, _)| Inline { overrides: at_prompt.contains_key(&name), name })
        .collect()
}
