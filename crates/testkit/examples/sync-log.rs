//! Preloaded into Rekindle, it keeps what each file held when it was synced. See `Disk`.
#![allow(clippy::unwrap_used)]

use std::ffi::c_int;
use std::path::Path;

#[unsafe(no_mangle)]
extern "C" fn fsync(fd: c_int) -> c_int {
    let (log, file) = (std::env::var_os("SYNC_LOG").unwrap(), format!("/proc/self/fd/{fd}"));
    rekindle_testkit::Disk::note_sync(Path::new(&log), Path::new(&file));
    0
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(fd: c_int) -> c_int {
    fsync(fd)
}
