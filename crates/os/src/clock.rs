//! The time of day.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};

/// Seconds since 1970.
pub fn now() -> i64 {
    now_ms() / 1000
}

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}

/// Becomes readable at `time`, in seconds since 1970. Unlike a timer, it goes by the time of day, and
/// so counts the time for which the machine was suspended.
pub fn alarm(time: i64) -> io::Result<OwnedFd> {
    let flags = TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK;
    let alarm = timerfd_create(TimerfdClockId::Realtime, flags)?;
    // Zero would turn it off.
    let it_value = Timespec { tv_sec: time.max(1), tv_nsec: 0 };
    let once = Itimerspec { it_value, it_interval: Timespec::default() };
    timerfd_settime(&alarm, TimerfdTimerFlags::ABSTIME, &once)?;
    Ok(alarm)
}
