//! Tells an agent's own files that a conversation's directory has moved.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rekindle_agents::DirectoryNote;
use rekindle_os::file::{Durability, replace_as_only_writer};
use serde_json::Value;

use crate::{Source, database, disk};

impl Source {
    /// The conversation must not be running. It changes nothing the second time.
    pub fn relocate(&self, directory: &str) -> io::Result<()> {
        match (self.adapter.directory_note(), &self.store, self.database()) {
            (Some(DirectoryNote::Header(field)), Some(file), _) => {
                set_header(file, field, directory)
            }
            (Some(DirectoryNote::Project(marker)), Some(file), _) => {
                move_to_project(file, marker, directory, &self.id)
            }
            (Some(DirectoryNote::Statement(statement)), _, Some((file, _))) => {
                database::execute(&file, statement, [&self.id, directory])
            }
            _ => Ok(()),
        }
    }
}

fn set_header(file: &Path, field: &str, directory: &str) -> io::Result<()> {
    let (mut rest, mut line) = (BufReader::new(File::open(file)?), String::new());
    rest.read_line(&mut line)?;
    let mut header: serde_json::Map<String, Value> = serde_json::from_str(&line)?;
    if header.insert(field.to_owned(), directory.into()) == Some(directory.into()) {
        return Ok(());
    }
    // Nothing sweeps the agent's directory, so the next try must clear what a crash leaves there.
    replace_as_only_writer(file, Durability::Synced, |temporary| {
        let mut new = File::options().write(true).create_new(true).mode(0o600).open(temporary)?;
        writeln!(new, "{}", Value::from(header))?;
        io::copy(&mut rest, &mut new).map(drop)
    })
}

/// `marker` is a file in each project's directory, which holds the path that the project is for.
fn move_to_project(file: &Path, marker: &str, directory: &str, id: &str) -> io::Result<()> {
    let Some(old) = file.ancestors().find(|it| it.join(marker).is_file()) else { return Ok(()) };
    let is_wanted = |project: &PathBuf| {
        fs::read_to_string(project.join(marker)).is_ok_and(|path| path.trim() == directory)
    };
    let known = disk::entries(disk::parent(old))?.into_iter().find(is_wanted);
    let new = known.unwrap_or_else(|| free_name(disk::parent(old), id));
    let target = new.join(file.strip_prefix(old).map_err(io::Error::other)?);
    if target.exists() {
        return Ok(());
    }
    disk::make_directory(disk::parent(&target))?;
    disk::write(&new.join(marker), directory.as_bytes())?;
    fs::rename(file, &target)?;
    disk::sync(disk::parent(&target))
}

fn free_name(directory: &Path, id: &str) -> PathBuf {
    let mut names = (1..).map(|number| directory.join(format!("{id}-{number}")));
    names.find(|name| !name.exists()).unwrap_or_default()
}
