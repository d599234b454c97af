//! Keeps background work out of the way.

/// A thread with this niceness still gets a tenth of a busy processor, so whoever waits for its work
/// is not starved by a build.
const NICENESS: i32 = 10;

/// Has the calling thread give way to others, for the processor and for the disk.
pub fn lower_thread_priority() {
    // This fails only if the thread's priority is lower already.
    _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), NICENESS);
}
