//! The service that starts this instance's server at boot.

use std::fs;
use std::path::{Path, PathBuf};

use rekindle_os::service::{Definition, Service, UnusablePath};
use rekindle_protocol::{AGENTS_VARIABLE, Code, Error, HOME_VARIABLE, Paths, config_home};
use serde::{Deserialize, Serialize};

/// These variables say where an instance's files are, so its service needs them too.
const PATH_VARIABLES: [&str; 4] =
    [HOME_VARIABLE, AGENTS_VARIABLE, "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

/// The state directory has a record of it while it is installed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unit {
    #[serde(flatten)]
    pub(crate) service: Service,
    program: PathBuf,
}

impl Unit {
    pub(crate) fn install(paths: &Paths, program: PathBuf) -> Result<Self, Error> {
        let config = config_home(|name| std::env::var_os(name))
            .ok_or_else(|| Error::new(Code::Failed, "cannot tell where units go", "set HOME"))?;
        let variables = PATH_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, std::path::absolute(std::env::var_os(name)?).ok()?)));
        let definition = Definition::new(&program, &paths.server_log(), variables)
            .map_err(|cause| Error::new(Code::Failed, cause.to_string(), UnusablePath::HINT))?;
        let unit = Self { service: Service::named(&name(paths), &config), program };
        paths.create()?;
        unit.service
            .install(&definition)
            .and_then(|()| fs::write(record(paths), serde_json::to_vec(&unit)?))
            .map_err(|cause| {
                Error::failed(format!("write {}", unit.service.file.display()), cause)
            })?;
        Ok(unit)
    }

    pub(crate) fn installed(paths: &Paths) -> Option<Self> {
        let unit: Self = serde_json::from_slice(&fs::read(record(paths)).ok()?).ok()?;
        unit.service.file.exists().then_some(unit)
    }

    pub(crate) fn runs(&self, program: &Path) -> bool {
        self.program.canonicalize().is_ok_and(|own| own == program)
    }

    pub(crate) fn remove(&self, paths: &Paths) -> Result<(), Error> {
        self.service.remove().and_then(|()| fs::remove_file(record(paths))).map_err(|cause| {
            Error::failed(format!("remove {}", self.service.file.display()), cause)
        })
    }
}

/// Each `REKINDLE_HOME` has a service of its own.
fn name(paths: &Paths) -> String {
    match paths.variable() {
        Some((_, home)) => {
            format!("rekindle-{:08x}", crc32fast::hash(home.as_os_str().as_encoded_bytes()))
        }
        None => "rekindle".to_owned(),
    }
}

fn record(paths: &Paths) -> PathBuf {
    paths.state.join("service.json")
}
