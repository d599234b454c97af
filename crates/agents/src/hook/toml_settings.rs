//! Our hooks in a TOML settings file that the user's own hooks share.
//!
//! The manifest's `hooks.file` has one list of tables, `hooks`, and each table is an `event` with
//! its `command`. The user's comments, order and line endings stay as they are.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

use super::{BadSettings, HookSetup, InstalledFile};
use crate::Adapter;

const LIST: &str = "hooks";
const BOM: &str = "\u{feff}";

pub(crate) fn files(adapter: &Adapter) -> Vec<InstalledFile> {
    let file = |path| InstalledFile { path, add, remove };
    Vec::from_iter(adapter.hooks(|it| it.file.clone()).map(file))
}

fn add(
    text: Option<&str>,
    adapter: &Adapter,
    setup: &HookSetup<'_>,
) -> Result<String, BadSettings> {
    let text = text.unwrap_or_default();
    let mut settings: DocumentMut = text.parse()?;
    drop_ours(&mut settings, adapter);
    let entry = |event: &str| {
        let command = setup.command(adapter, event);
        Table::from_iter([("event", value(event)), ("command", value(command))])
    };
    let entries = adapter.settings_events().map(entry);
    match settings.entry(LIST).or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(list) => list.extend(entries),
        Item::Value(Value::Array(list)) => {
            entries.for_each(|entry| list.push(entry.into_inline_table()))
        }
        _ => return Err(BadSettings::Field { field: LIST.to_owned(), expected: "a list" }),
    }
    Ok(written_like(text, &settings))
}

fn remove(text: &str, adapter: &Adapter) -> Result<Option<String>, BadSettings> {
    let mut settings: DocumentMut = text.parse()?;
    let had_ours = drop_ours(&mut settings, adapter);
    Ok(Some(if had_ours { written_like(text, &settings) } else { text.to_owned() }))
}

/// Returns whether there were any.
fn drop_ours(settings: &mut DocumentMut, adapter: &Adapter) -> bool {
    let mut found = false;
    let mut stays = |entry: &dyn TableLike| {
        let field = |name| entry.get(name).and_then(Item::as_str).unwrap_or_default();
        let is_ours = adapter.is_own_hook(field("command"), field("event"));
        found |= is_ours;
        !is_ours
    };
    match settings.get_mut(LIST) {
        Some(Item::ArrayOfTables(list)) => list.retain(|entry| stays(entry)),
        Some(Item::Value(Value::Array(list))) => {
            list.retain(|entry| entry.as_inline_table().is_none_or(|entry| stays(entry)))
        }
        _ => {}
    }
    found
}

/// The parser forgets a byte order mark and carriage returns.
fn written_like(original: &str, settings: &DocumentMut) -> String {
    let mark = if original.starts_with(BOM) { BOM } else { "" };
    let text = format!("{mark}{settings}");
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::Catalog;

    fn added(text: &str) -> Result<String, BadSettings> {
        let setup = HookSetup {
            program: Path::new("/s/bin/rekindle"),
            directory: Path::new(""),
            exists: |_| false,
        };
        add(Some(text), &Catalog::default().of_binary("kimi").unwrap(), &setup)
    }

    #[test]
    fn what_was_added_once_or_twice_is_taken_out_exactly() {
        let adapter = Catalog::default().of_binary("kimi").unwrap();
        let own = "# Mine\n[[hooks]]\nevent = 'Stop' # why\ncommand = 'say done'\n\n[a]\nb = 1\n";
        let windows = format!("{BOM}{}", own.replace('\n', "\r\n"));
        for text in ["", "a = 1\n# The end\n", "hooks = []\n", own, &windows] {
            let with_ours = added(text).unwrap();
            assert!(with_ours.contains("/s/bin/rekindle hook kimi Stop"), "{with_ours}");
            assert_eq!(added(&with_ours).unwrap(), with_ours);
            assert_eq!(remove(&with_ours, &adapter).unwrap().unwrap(), text);
        }
    }

    #[test]
    fn a_file_that_is_not_understood_is_refused() {
        assert!(added("hooks = 1").is_err() && added("[").is_err());
    }
}
