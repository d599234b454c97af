//! The list `plugins.enabled` in Hermes's `config.yaml`. The user's comments and layout stay.

use yaml_edit::{Mapping, Sequence, YamlFile};

use crate::hook::BadSettings;

const SECTION: &str = "plugins";
const LIST: &str = "enabled";

pub(super) fn with(text: &str, name: &str) -> Result<String, BadSettings> {
    let file: YamlFile = text.parse()?;
    let list = make_list(&file).ok_or_else(|| BadSettings::Field {
        field: format!("{SECTION}.{LIST}"),
        expected: "a list",
    })?;
    if !list.values().any(|it| it == name) {
        list.push(name);
    }
    Ok(file.to_string())
}

pub(super) fn without(text: &str, name: &str) -> Result<String, BadSettings> {
    let file: YamlFile = text.parse()?;
    Ok(remove(&file, name).map_or(text.to_owned(), |()| file.to_string()))
}

fn make_list(file: &YamlFile) -> Option<Sequence> {
    let root = file.ensure_document().as_mapping()?;
    if lacks(&root, SECTION) {
        root.set(SECTION, Mapping::new_pending_block());
    }
    let section = root.get_mapping(SECTION)?;
    if lacks(&section, LIST) {
        section.set(LIST, Sequence::new_pending_block());
    }
    section.get_sequence(LIST)
}

/// A key with nothing after it counts as missing.
fn lacks(mapping: &Mapping, key: &str) -> bool {
    mapping.get(key).is_none_or(|value| value.as_scalar().is_some_and(|it| it.is_null()))
}

/// A block goes with its last entry, since it cannot be empty.
fn remove(file: &YamlFile, name: &str) -> Option<()> {
    let root = file.document()?.as_mapping()?;
    let section = root.get_mapping(SECTION)?;
    let list = section.get_sequence(LIST)?;
    let place = list.values().position(|it| it == name)?;
    match (list.len() > 1 || list.is_flow_style(), section.len() > 1) {
        (true, _) => list.remove(place).map(drop),
        (false, true) => section.remove(LIST).map(drop),
        (false, false) => root.remove(SECTION).map(drop),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_added_once_and_taken_out_again() {
        for (before, added) in [
            ("a: 1\r\n", "plugins:\r\n  enabled:\r\n    - x\r\n"),
            ("\u{feff}plugins:\n    b: 1\n", "    enabled:\n      - x\n"),
            ("plugins:\n enabled: # c\n   - y\n", "   - x\n"),
            ("plugins:\n b:\n  enabled: 1\n", " enabled:\n   - x\n"),
        ] {
            let after = with(before, "x").unwrap();
            assert_eq!(after, format!("{before}{added}"));
            assert_eq!(with(&after, "x").unwrap(), after);
            assert_eq!(without(&after, "x").unwrap(), before);
        }
    }

    #[test]
    fn any_form_of_list_is_added_to_and_nothing_else_is() {
        assert_eq!(with("plugins: {enabled: [y]}", "x").unwrap(), "plugins: {enabled: [y, x]}");
        for empty in ["", "plugins:\n", "plugins:\n  enabled: null\n"] {
            assert_eq!(with(empty, "x").unwrap(), "plugins:\n  enabled:\n    - x\n");
        }
        for other in ["plugins:\n  enabled: *all", "plugins: 1", "- a", "a: [1"] {
            assert!(with(other, "x").is_err(), "{other}");
        }
    }
}
