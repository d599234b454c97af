//! The endpoint's files. Each is replaced whole, and only its user can read it.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use rekindle_os::file::{self, Durability};
use rekindle_protocol::methods::WebSettings;
use rekindle_protocol::{Error, make_private_dir};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::devices::Device;
use crate::revoking::Former;

const STATE: &str = "state.json";
const FORMAT: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    format: u32,
    pub(crate) is_on: bool,
    pub(crate) settings: WebSettings,
    pub(crate) devices: Vec<Device>,
    /// Newest first.
    #[serde(default)]
    pub(crate) former: Vec<Former>,
    /// How many devices there have ever been, so that no id is used twice.
    pub(crate) paired: u32,
}

pub(crate) struct Store {
    directory: PathBuf,
    /// As it was last read or written.
    known: Mutex<Option<Stored>>,
    pub(crate) changed: watch::Sender<()>,
}

impl Store {
    pub(crate) fn new(directory: PathBuf) -> Self {
        Self { directory, known: Mutex::default(), changed: watch::Sender::default() }
    }

    pub(crate) fn read(&self) -> Result<Stored, Error> {
        self.edit(|stored| stored.clone())
    }

    fn parse(&self) -> Result<Stored, Error> {
        let unreadable = |cause: String, hint: &str| Error {
            hint: hint.to_owned(),
            ..Error::failed(format!("read {}", self.directory.join(STATE).display()), cause)
        };
        match self.load(STATE)?.map(|bytes| serde_json::from_slice::<Stored>(&bytes)) {
            None => Ok(Stored::default()),
            Some(Ok(stored)) if stored.format <= FORMAT => Ok(stored),
            Some(Ok(_)) => {
                Err(unreadable("a newer Rekindle wrote it".to_owned(), "upgrade Rekindle"))
            }
            Some(Err(cause)) => {
                Err(unreadable(cause.to_string(), "remove it, and pair your devices again"))
            }
        }
    }

    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Stored) -> T) -> Result<T, Error> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let known = match &mut *known {
            Some(known) => known,
            None => known.insert(Stored { format: FORMAT, ..self.parse()? }),
        };
        let mut stored = known.clone();
        let result = change(&mut stored);
        if stored != *known {
            self.save(STATE, serde_json::json!(stored).to_string().as_bytes())?;
            *known = stored;
            self.changed.send_replace(());
        }
        Ok(result)
    }

    /// A file that is made once, such as a key.
    pub(crate) fn keep(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let _alone = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        self.load(name)?.map_or_else(|| make().and_then(|it| self.save(name, &it).map(|()| it)), Ok)
    }

    fn load(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        match fs::read(self.directory.join(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                read.map(Some).map_err(|cause| Error::failed(format!("read web/{name}"), cause))
            }
        }
    }

    fn save(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        make_private_dir(&self.directory)
            .and_then(|()| file::replace(&self.directory.join(name), bytes, Durability::Synced))
            .map_err(|cause| Error::failed(format!("write web/{name}"), cause))
    }
}
