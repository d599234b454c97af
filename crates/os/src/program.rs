//! This process's own executable, which an upgrade may replace while it runs.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The path by which this process was started, whatever it was told to call itself.
pub fn invoked_path() -> PathBuf {
    OsStr::from_bytes(rustix::param::linux_execfn().to_bytes()).into()
}

/// Where the executable was installed. After an upgrade, the new version is there.
pub fn installed_path() -> io::Result<PathBuf> {
    Ok(without_deleted_mark(&std::env::current_exe()?).to_owned())
}

/// A path from which the running version can be read, even after an upgrade.
pub fn running_file() -> io::Result<PathBuf> {
    Ok(Some(std::env::current_exe()?).filter(|it| it.exists()).unwrap_or("/proc/self/exe".into()))
}

/// The kernel adds a mark to the name of a running executable that has been deleted.
pub(crate) fn without_deleted_mark(path: &Path) -> &Path {
    let unmarked = path.as_os_str().as_bytes().strip_suffix(b" (deleted)");
    unmarked.map_or(path, |bytes| Path::new(OsStr::from_bytes(bytes)))
}
