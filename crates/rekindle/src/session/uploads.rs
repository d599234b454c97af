//! Sends the files that go with a prompt to the machine of its pane.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use rekindle_protocol::methods::{
    LARGEST_ATTACHMENT, UPLOAD_PART, Upload, check_attachment_count, check_attachment_size,
};
use rekindle_protocol::{Code, Error};

use super::Session;
use super::turns::new_key;

/// The files that go with a prompt, each with its content.
#[derive(Clone)]
pub(crate) struct Files(Arc<[(PathBuf, Vec<u8>)]>);

impl Files {
    /// All are read first, so that none is sent if one cannot be.
    pub(crate) fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        check_attachment_count(paths.len())?;
        let files = paths.iter().map(|path| Ok((path.clone(), read(path)?)));
        files.collect::<Result<_, _>>().map(Self)
    }
}

impl Session {
    /// Returns their ids.
    pub(crate) fn upload(&self, pane: &str, files: &Files) -> Result<Vec<String>, Error> {
        files.0.iter().map(|(path, bytes)| self.upload_one(pane, path, bytes)).collect()
    }

    fn upload_one(&self, pane: &str, path: &Path, bytes: &[u8]) -> Result<String, Error> {
        let (id, size, mut offset) = (new_key(), bytes.len() as u64, 0);
        loop {
            let rest = &bytes[offset as usize..];
            let part = || Upload {
                pane: pane.to_owned(),
                id: id.clone(),
                name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                size,
                offset,
                data: BASE64.encode(&rest[..rest.len().min(UPLOAD_PART)]),
            };
            offset = self.ask(part)?.received;
            if offset >= size {
                return Ok(id);
            }
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|it| it.take(LARGEST_ATTACHMENT + 1).read_to_end(&mut bytes));
    let size = read.map_err(|cause| {
        let message = format!("cannot attach {}: {cause}", path.display());
        Error::new(Code::Usage, message, "name a file that you can read; nothing was sent")
    })?;
    check_attachment_size(&path.to_string_lossy(), size as u64)?;
    Ok(bytes)
}
