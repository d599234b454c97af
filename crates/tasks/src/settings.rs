//! `.rekindle.toml`. It comes with the repository, so it is not the user's own word.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rekindle_protocol::{Code, Error};
use serde::Deserialize;

use crate::Result;

pub(crate) const FILE: &str = ".rekindle.toml";
const LARGEST: u64 = 64 << 10;

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Files, directories or patterns, from the top of the repository.
    pub copy: Vec<String>,
    /// For `sh`.
    pub setup: Option<String>,
}

impl Settings {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let unusable = |cause: String| {
            let hint = r#"it may hold `copy = [".env"]` and `setup = "npm ci"`"#;
            Error::new(Code::Failed, format!("cannot use {}: {cause}", path.display()), hint)
        };
        match path.metadata() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Ok(file) if !file.is_file() || file.len() > LARGEST => {
                return Err(unusable("it is not a file of up to 64 KiB".to_owned()));
            }
            _ => {}
        }
        let text = File::open(path).and_then(|file| io::read_to_string(file.take(LARGEST)));
        Self::parse(&text.map_err(|cause| unusable(cause.to_string()))?).map_err(unusable)
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let mut settings: Self = toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            format!(
                "line {}: {}",
                before.filter(|&byte| byte == b'\n').count() + 1,
                error.message()
            )
        })?;
        let leads_out =
            |it: &&String| it.starts_with('/') || it.split('/').any(|part| part == "..");
        if let Some(path) = settings.copy.iter().find(|it| leads_out(it) || it.is_empty()) {
            return Err(format!("{path:?} is not a path inside the repository"));
        }
        // The user is shown the command before trusting it, and must see all that would run.
        let hides = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
        settings.setup = settings.setup.map(|it| it.trim().replace("\r\n", "\n"));
        if settings.setup.as_ref().is_some_and(|command| command.contains(hides)) {
            return Err("the set-up command holds a control character".to_owned());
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
        let cause = |text| Settings::parse(text).unwrap_err();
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
}
