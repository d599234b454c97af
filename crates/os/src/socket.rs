//! The parts of Unix sockets that differ between systems.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

/// A socket address holds 108 bytes, with its terminator.
pub const LONGEST_ADDRESS: usize = 107;

/// Calls `action` with a name for `path` that fits in a socket address.
pub fn with_address<T>(path: &Path, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(directory), Some(name)) if path.as_os_str().len() > LONGEST_ADDRESS => {
            let directory = File::open(directory)?;
            action(&Path::new("/dev/fd").join(directory.as_raw_fd().to_string()).join(name))
        }
        _ => action(path),
    }
}

/// The process at the other end.
pub fn peer_pid(stream: &UnixStream) -> Option<i32> {
    Some(rustix::net::sockopt::socket_peercred(stream).ok()?.pid.as_raw_pid())
}
