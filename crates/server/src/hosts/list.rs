//! The list of hosts. It is a file, so that `--host` needs no server on this machine.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use rekindle_model::Host;
use rekindle_os::file::{Durability, replace};
use rekindle_protocol::{Error, Paths};
use serde::{Deserialize, Serialize};

use super::Remote;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct List(pub(crate) BTreeMap<Host, Remote>);

impl List {
    pub(crate) fn read(paths: &Paths) -> Result<Self, Error> {
        let read = match fs::read(file(paths)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        read.map_err(|cause| Error::failed(format!("read {}", file(paths).display()), cause))
    }

    pub(crate) fn edit(
        paths: &Paths,
        change: impl FnOnce(&mut BTreeMap<Host, Remote>),
    ) -> Result<(), Error> {
        let mut list = Self::read(paths)?;
        change(&mut list.0);
        replace(&file(paths), serde_json::json!(list).to_string().as_bytes(), Durability::Synced)
            .map_err(|cause| Error::failed("save the list of hosts", cause))
    }
}

fn file(paths: &Paths) -> PathBuf {
    paths.state.join("hosts.json")
}
