//! `.rekindle.toml`. It comes with the repository, so it is not trusted as the user's own files
//! are.

use std::path::Path;

use rekindle_protocol::{Code, Error};
use rekindle_userfile::Mistake;
use serde::Deserialize;

use crate::Result;

pub(crate) const FILE: &str = ".rekindle.toml";
const LARGEST_KIB: u64 = 64;

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Files, directories or patterns, from the top of the repository.
    pub copy: Vec<String>,
    /// A script that `sh` runs in a new worktree.
    pub setup: Option<String>,
}

impl Settings {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let text = rekindle_userfile::read_up_to(path, LARGEST_KIB);
        text.and_then(|text| Self::parse(&text.unwrap_or_default())).map_err(|cause| {
            let hint = r#"it may hold `copy = [".env"]` and `setup = "npm ci"`"#;
            Error::new(Code::Failed, format!("cannot use {}: {cause}", path.display()), hint)
        })
    }

    fn parse(text: &str) -> std::result::Result<Self, Mistake> {
        let mut settings: Self = rekindle_userfile::parse(text)?;
        let leads_out =
            |it: &&String| it.starts_with('/') || it.split('/').any(|part| part == "..");
        if let Some(path) = settings.copy.iter().find(|it| leads_out(it) || it.is_empty()) {
            return Err(Mistake::new(format!("{path:?} is not a path inside the repository")));
        }
        // The user is shown the command before trusting it, and must see all that would run.
        let hides = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
        settings.setup = settings.setup.map(|it| it.trim().to_owned());
        if settings.setup.as_ref().is_some_and(|command| command.contains(hides)) {
            return Err(Mistake::new("the set-up command holds a control character"));
        }
        settings.setup.take_if(|command| command.is_empty());
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named() {
        let cause = |text| Settings::parse(text).unwrap_err().to_string();
        assert!(cause("copy = []\nset_up = 'x'").starts_with("line 2: unknown field `set_up`"));
        assert!(cause("copy = ['a/../../key']").contains("not a path inside"));
        assert!(cause("copy = ['/etc/passwd']").contains("not a path inside"));
        assert!(cause(r#"setup = "a\rb""#).contains("control character"));
    }

    #[test]
    fn a_file_from_windows_reads_the_same() {
        let text = "copy = ['.env']\nsetup = \"\"\"\na\nb\n\"\"\"\n";
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Settings::parse(&windows).unwrap(), Settings::parse(text).unwrap());
    }

    #[test]
    fn a_file_of_more_than_64_kib_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "#".repeat(65_536)).unwrap();
        assert_eq!(Settings::load(file.path()).unwrap(), Settings::default());
        std::fs::write(&file, "#".repeat(65_537)).unwrap();
        assert!(Settings::load(file.path()).unwrap_err().message.contains("at most 64 KiB"));
    }
}
