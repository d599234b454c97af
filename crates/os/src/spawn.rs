//! The ways in which we start a process.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::escaped::to_os;
use rustix::process::{
    Signal, getpid, ioctl_tiocsctty, set_parent_process_death_signal, setpgid, setsid,
};
use rustix::stdio::stdin;

/// Runs `executable`, which sees `argv` as its command line.
pub fn command(executable: &Path, argv: &[String]) -> Command {
    let mut command = Command::new(executable);
    if let Some((name, arguments)) = argv.split_first() {
        command.arg0(to_os(name)).args(arguments.iter().map(to_os));
    }
    command
}

/// Runs the program that `argv` starts with, which may be a name on `PATH`.
pub fn command_on_path(argv: &[&str]) -> io::Result<Command> {
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(to_os(program));
    command.args(arguments.iter().map(to_os));
    Ok(command)
}

/// Gives the command exactly these variables.
pub fn set_environment(command: &mut Command, environment: &Environment) {
    command.env_clear().envs(environment.to_os());
}

/// Runs the command in a session of its own, with no descriptor of ours but those it is given.
pub fn detach(command: &mut Command) -> &mut Command {
    before_exec(command, || {
        setsid()?;
        // SAFETY: the call only sets flags on descriptors. Where it is missing, they are inherited.
        unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        Ok(())
    })
}

/// Has the command sent `SIGTERM` when the thread that starts it ends.
pub fn tie_to_us(command: &mut Command) -> &mut Command {
    before_exec(command, || Ok(set_parent_process_death_signal(Some(Signal::TERM))?))
}

/// Runs the command in a session of its own, with its standard input as the controlling terminal.
pub(super) fn on_own_terminal(command: &mut Command) -> &mut Command {
    before_exec(command, || {
        setsid()?;
        Ok(ioctl_tiocsctty(stdin())?)
    })
}

/// Runs the command as the terminal's foreground job. The caller must ignore `SIGTTOU`.
pub fn in_foreground(command: &mut Command) -> &mut Command {
    before_exec(command, || {
        setpgid(None, None)?;
        Ok(rustix::termios::tcsetpgrp(stdin(), getpid())?)
    })
}

/// Runs the command in place of this process. Returns only if that fails.
pub fn in_place(command: &mut Command) -> io::Error {
    before_exec(command, || Ok(())).exec()
}

/// `setup` must make only system calls. Ignored signals would be inherited, so they are reset.
fn before_exec(command: &mut Command, setup: fn() -> io::Result<()>) -> &mut Command {
    let run = move || {
        setup()?;
        for signal in 1..32 {
            // SAFETY: the default action is valid for any signal, or refused without harm.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `run` neither allocates nor takes a lock.
    unsafe { command.pre_exec(run) }
}
