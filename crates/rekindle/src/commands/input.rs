//! Text that a command is given in a file.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rekindle_protocol::{Code, Error, LONGEST_REQUEST};

/// `-` is standard input.
pub(super) fn read(what: &str, path: &Path) -> Result<String, Error> {
    let is_stdin = path == Path::new("-");
    let unreadable = |cause: &dyn Display| {
        let place = if is_stdin { "stdin".into() } else { path.to_string_lossy() };
        let message = format!("cannot read {what} from {place}: {cause}");
        Error::new(Code::Usage, message, "give a file of UTF-8 text, or - for stdin")
    };
    let source: Box<dyn Read> = match is_stdin {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(|cause| unreadable(&cause))?),
    };
    let mut bytes = Vec::new();
    let read = source.take(LONGEST_REQUEST as u64).read_to_end(&mut bytes);
    if read.map_err(|cause| unreadable(&cause))? == LONGEST_REQUEST {
        return Err(Error::too_large());
    }
    rekindle_userfile::decode(&bytes).map_err(|mistake| unreadable(&mistake))
}
