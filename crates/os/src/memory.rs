//! The machine's memory, and keeping a long-lived process small.

pub fn machine_memory() -> Option<u64> {
    bytes_in(&std::fs::read_to_string("/proc/meminfo").ok()?, "MemTotal")
}

/// The value of a line such as `MemTotal:  1024 kB`.
pub(crate) fn bytes_in(table: &str, name: &str) -> Option<u64> {
    let value = table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.strip_suffix("kB")?.trim().parse::<u64>().ok()? << 10)
}

/// Makes all threads use one heap. The allocator would otherwise give each its own.
pub fn share_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` has no preconditions, and this setting is a valid one.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Returns freed memory to the system; the allocator would keep it.
pub fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` has no preconditions, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
    release_stack();
}

/// Returns the pages of the main thread's stack that only earlier, deeper calls have used.
#[inline(never)]
fn release_stack() {
    if rustix::thread::gettid() != rustix::process::getpid() {
        return;
    }
    // This is less than the gap that the kernel leaves below a stack, so nothing else is mapped
    // there.
    const DEPTH: usize = 128 << 10;
    let page = rustix::param::page_size();
    // A page is left for this frame and for the call.
    let end = (&raw const page).addr() / page * page - page;
    // SAFETY: no frame is that far below this one, and the pages come back zeroed when one is.
    unsafe {
        libc::madvise(std::ptr::without_provenance_mut(end - DEPTH), DEPTH, libc::MADV_DONTNEED)
    };
}
