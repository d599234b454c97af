//! The one reader of the files that users write: the config, manifests, `.rekindle.toml` and
//! `rekindle-up.toml`. A BOM, CRLF or another letter case in a fixed word changes nothing.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use serde::de::DeserializeOwned;

const LARGEST_KIB: u64 = 1024;

/// Why a file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub line: Option<usize>,
    pub cause: String,
}

impl Mistake {
    /// For what is wrong at this byte of `text`.
    pub fn at(text: impl AsRef<[u8]>, offset: usize, cause: impl ToString) -> Self {
        let before = text.as_ref().iter().take(offset).filter(|&&byte| byte == b'\n');
        Self { line: Some(before.count() + 1), cause: cause.to_string() }
    }

    /// For what is wrong with the file as a whole.
    pub fn new(cause: impl ToString) -> Self {
        Self { line: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        f.write_str(&self.cause)
    }
}

/// The file's text, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Mistake> {
    read_up_to(path, LARGEST_KIB)
}

/// As [`read`], for a file with a limit of its own.
pub fn read_up_to(path: &Path, kib: u64) -> Result<Option<String>, Mistake> {
    let unreadable = |cause| Mistake::new(format!("cannot read it: {cause}"));
    let is_null_device = || path.canonicalize().is_ok_and(|it| it == Path::new("/dev/null"));
    match path.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(unreadable(cause)),
        // A link to the null device is the usual way to turn a file off.
        Ok(file) if !file.is_file() && is_null_device() => Ok(Some(String::new())),
        // A pipe or any other device might never end.
        Ok(file) if !file.is_file() || file.len() > kib << 10 => {
            Err(Mistake::new(format!("it is not a file of at most {kib} KiB")))
        }
        Ok(_) => decode(&fs::read(path).map_err(unreadable)?).map(Some),
    }
}

/// UTF-8 as text with no BOM, whose lines end in LF.
pub fn decode(bytes: &[u8]) -> Result<String, Mistake> {
    str::from_utf8(bytes).map(plain).map_err(|cause| {
        Mistake::at(bytes, cause.valid_up_to(), "it is not UTF-8 text; save it as that")
    })
}

/// The text that [`parse`] reads, and so the one that the spans in its result refer to.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Only `T` knows which values are fixed words. So a word that it refuses is offered again in
/// lower case and without spaces around it, and the user's own names and commands stay as they are.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    let mut text = plain(text);
    loop {
        let error = match toml::from_str(&text) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let span = error.span().unwrap_or_default();
        if !tidy_word(&mut text, span.clone()) {
            return Err(Mistake::at(&text, span.start, error.message().trim()));
        }
    }
}

/// Returns whether that changed it. It keeps its length, so that later spans stay true.
fn tidy_word(text: &mut String, span: Range<usize>) -> bool {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"\"'_-.* ".contains(&byte);
    let Some(word) = text.get(span.clone()).filter(|it| it.bytes().all(is_in_word)) else {
        return false;
    };
    let mut tidy = word.to_ascii_lowercase();
    if let Some(quote) = word.chars().next().filter(|it| matches!(it, '"' | '\'')) {
        let quoted = format!("{quote}{}{quote}", tidy.trim_matches(quote).trim());
        tidy = format!("{quoted:0$}", word.len());
    }
    let is_changed = tidy != word;
    text.replace_range(span, &tidy);
    is_changed
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Mode {
        Ask,
        Auto,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    struct File {
        modes: Vec<Mode>,
        command: String,
    }

    #[test]
    fn a_bom_crlf_and_the_case_of_a_fixed_word_change_nothing() {
        let text =
            "\u{feff}modes = ['ASK', \"Auto\"]\r\ncommand = \"\"\"\r\ncd Web\r\nMake\r\n\"\"\"\r\n";
        let clean = File { modes: vec![Mode::Ask, Mode::Auto], command: "cd Web\nMake\n".into() };
        assert_eq!(parse(text), Ok(clean));
    }

    #[test]
    fn spaces_count_only_in_the_users_own_text() {
        let clean = File { modes: vec![Mode::Ask, Mode::Auto], command: " make ".into() };
        assert_eq!(parse("modes = [' ask', \"Auto \"]\ncommand = ' make '"), Ok(clean));
        assert!(parse::<File>("modes = ['a sk', ' ']\ncommand = ''").is_err());
        assert!(parse::<File>("modes = []\ncommand = \"").is_err());
    }

    #[test]
    fn a_link_to_the_null_device_is_an_empty_file_and_another_device_is_a_mistake() {
        let directory = tempfile::tempdir().unwrap();
        let link = directory.path().join("config.toml");
        std::os::unix::fs::symlink("/dev/null", &link).unwrap();
        assert_eq!(read(&link), Ok(Some(String::new())));
        assert!(read(Path::new("/dev/zero")).unwrap_err().cause.contains("not a file"));
    }

    #[test]
    fn a_mistake_has_its_line() {
        let mistake = parse::<File>("command = 'a'\r\n\r\nmodes = ['Maybe']").unwrap_err();
        assert!(mistake.to_string().starts_with("line 3: unknown variant `maybe`"), "{mistake}");
        assert_eq!(decode(b"a\nb\xff").unwrap_err().line, Some(2));
    }

    #[test]
    fn a_missing_file_is_no_mistake_but_a_directory_is() {
        let directory = tempfile::tempdir().unwrap();
        assert_eq!(read(&directory.path().join("none")), Ok(None));
        assert!(read(directory.path()).unwrap_err().cause.contains("not a file"));
    }
}
