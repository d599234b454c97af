//! Only an agent's folder may name it in code.

use std::path::Path;

use rekindle_agents::Catalog;

/// The command line is not among them, since its help gives examples.
const CRATES: [&str; 12] = [
    "agents", "archive", "chat", "config", "model", "os", "pane", "protocol", "server", "tasks",
    "tui", "web",
];

/// The code has other uses for these agents' names, so they cannot be checked.
const ORDINARY_WORDS: [&str; 2] = ["amp", "cursor"];

#[test]
fn no_shared_code_names_an_agent() {
    let mut ids = Vec::from_iter(Catalog::default().all().into_iter().map(|it| it.id));
    ids.retain(|id| !ORDINARY_WORDS.contains(&id.as_str()));
    let names_one = |line: &str| {
        line.split(|it: char| !it.is_alphanumeric()).any(|word| ids.contains(&word.to_lowercase()))
    };
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let files = CRATES.iter().flat_map(|name| crate::files_below(&crates.join(name).join("src")));
    let mut found = Vec::new();
    for file in
        files.filter(|it| it.extension().is_some_and(|it| it == "rs") && !it.ends_with("tests.rs"))
    {
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|it| !it.trim_start().starts_with("//") && names_one(it));
        found.extend(lines.map(|line| format!("{}: {line}", file.display())));
    }
    assert!(found.is_empty(), "{found:#?}");
}
