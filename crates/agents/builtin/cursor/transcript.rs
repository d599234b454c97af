//! Cursor: plain messages, with no ids, times or results.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::from_os;
use rekindle_protocol::methods::Message;
use serde::{Deserialize, Serialize};

use crate::format::{Format, Record, Then, list, text};
use crate::log::Log;
use crate::message::{self, text_of, within};
use crate::reader::Reader;
use crate::{Found, tool};

pub(super) const READER: &dyn Reader = &Log::<Cursor>::NEW;

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// Something has followed, so a call before it is over, though how it went is not known.
    has_gone_on: bool,
}

impl Format for Cursor {
    fn take(&mut self, Record { json: row, name }: &Record, messages: &mut Vec<Message>) -> Then {
        let content = &row["message"]["content"];
        let has_gone_on = std::mem::replace(&mut self.has_gone_on, true);
        match text(&row["role"]) {
            "user" => {
                let said = text_of(content);
                messages.extend(message::user(name, within(&said, "user_query").unwrap_or(&said)));
            }
            "assistant" => {
                for (index, block) in list(content).iter().enumerate() {
                    let id = &format!("{name}.{index}");
                    messages.extend(match text(&block["type"]) {
                        "text" => message::answer(id, text(&block["text"])),
                        "tool_use" => {
                            Some(tool::call(id, text(&block["name"]), &block["input"], None))
                        }
                        _ => None,
                    });
                }
            }
            _ if row["type"] == "turn_ended" && row["status"] == "error" => messages
                .extend(message::error(name, row["error"].as_str().unwrap_or("The turn failed."))),
            _ => {}
        }
        let tools = messages.iter_mut().filter_map(|it| it.tool.as_mut());
        tools.for_each(|tool| tool.under_way = !has_gone_on);
        Then::Next
    }

    fn complete(home: &Path, all: &mut Vec<Found>) {
        for Found { view, file } in all {
            let slug = file.strip_prefix(home).ok().and_then(|it| it.iter().nth(1)?.to_str());
            view.directory = slug.and_then(|slug| unslug(Path::new("/"), slug)).map(from_os);
        }
    }
}

/// Cursor names a project after its path, with a dash for each character but letters and digits.
fn unslug(directory: &Path, slug: &str) -> Option<PathBuf> {
    fs::read_dir(directory).ok()?.flatten().find_map(|entry| {
        let name = entry.file_name().to_str()?.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        match slug.strip_prefix(&name)? {
            "" => Some(entry.path()).filter(|it| it.is_dir()),
            rest => unslug(&entry.path(), rest.strip_prefix('-')?),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_found_though_its_name_has_dots_and_dashes() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().join("src/my.app-2");
        fs::create_dir_all(&project).unwrap();
        assert_eq!(unslug(root.path(), "src-my-app-2"), Some(project));
    }
}
