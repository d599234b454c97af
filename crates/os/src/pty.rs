//! A pseudo-terminal.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};

use rekindle_terminal::Size;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{InputModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

pub struct Pty {
    /// This end does not block.
    pub master: File,
    /// This end is held open, or the master would report a hang-up whenever no program has the
    /// terminal.
    slave: OwnedFd,
}

impl Pty {
    pub fn open(size: Size) -> io::Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags)?;
        unlockpt(&master)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let slave = ioctl_tiocgptpeer(&master, flags)?;
        let mut modes = tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        let pty = Self { master: master.into(), slave };
        pty.resize(size)?;
        Ok(pty)
    }

    pub fn resize(&self, size: Size) -> io::Result<()> {
        let size = Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 };
        Ok(tcsetwinsize(&self.master, size)?)
    }

    /// The device number by which processes name it as their controlling terminal.
    pub fn device(&self) -> io::Result<u64> {
        Ok(rustix::fs::fstat(&self.slave)?.st_rdev)
    }

    /// Starts `command` as the leader of a session on this terminal.
    pub fn spawn(&self, mut command: Command) -> io::Result<Child> {
        command
            .stdin(self.slave.try_clone()?)
            .stdout(self.slave.try_clone()?)
            .stderr(self.slave.try_clone()?);
        super::spawn::on_own_terminal(&mut command).spawn()
    }
}
