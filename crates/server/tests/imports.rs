//! The server's modules import each other in one direction only.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn no_module_imports_one_from_a_later_group() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let group_of =
        |module: &str| root.split("\n\n").position(|it| it.contains(&format!("mod {module};")));
    let import = Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap();
    let (mut checked, mut wrong) = (0, Vec::new());
    for file in walkdir::WalkDir::new(&source).into_iter().map(|it| it.unwrap().into_path()) {
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let (Some(own), Ok(text)) =
            (name.iter().next().and_then(|it| group_of(it.to_str()?)), fs::read_to_string(&file))
        else {
            continue;
        };
        let lists = import.captures_iter(&text).map(|it| it.get(1).unwrap().as_str());
        for module in lists.flat_map(|list| list.split(['{', '}', ',', ' ', '\n'])) {
            checked += usize::from(group_of(module).is_some());
            if module != "server" && group_of(module).is_some_and(|group| group > own) {
                wrong.push(format!("{} imports {module}", name.display()));
            }
        }
    }
    assert!(checked > 100 && wrong.is_empty(), "{checked} imports: {wrong:#?}");
}
