//! Unix sockets at paths of any length.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rekindle_os::socket::with_address;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

/// Replaces any socket at `path`. The caller holds the lock that makes that safe.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    path.parent().map_or(Ok(()), crate::make_private_dir)?;
    _ = fs::remove_file(path);
    let listener = with_address(path, |address| UnixListener::bind(address))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    with_address(path, |address| UnixStream::connect(address))
}

/// Fails rather than waits if the listener has stopped accepting. The stream is non-blocking.
pub fn connect_now(path: &Path) -> io::Result<UnixStream> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    with_address(path, |address| {
        Ok(rustix::net::connect(&socket, &SocketAddrUnix::new(address)?)?)
    })?;
    Ok(socket.into())
}

/// How long to wait between looks for a socket that is being made: two seconds in all.
pub fn retry_pauses() -> impl Iterator<Item = Duration> {
    (0..11).map(|attempt| Duration::from_millis(1 << attempt))
}
