//! Finds what starts the server by itself, whoever has set that up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::USER_UNITS;

/// How a user turns [`Autostart::AtLogin`] into [`Autostart::AtBoot`].
pub const BOOT_ADVICE: &str = "`loginctl enable-linger` has a unit start at boot";

pub enum Autostart {
    /// This file starts the server when the machine starts.
    AtBoot(PathBuf),
    /// The user's crontab does.
    Crontab,
    /// This file starts it only when the user logs in.
    AtLogin(PathBuf),
}

/// `config` is the directory of settings of the account that is named `user`.
pub fn autostart(user: Option<&Path>, config: &Path) -> Option<Autostart> {
    let lingers = user.is_some_and(|user| Path::new("/var/lib/systemd/linger").join(user).exists());
    let user_unit = enabled_unit(config.join(USER_UNITS));
    let at_boot = user_unit
        .clone()
        .filter(|_| lingers)
        .or_else(|| enabled_unit("/etc/systemd/system".into()));
    let at_login =
        || user_unit.or_else(|| files_in(config.join("autostart")).find(|it| starts_us(it)));
    at_boot
        .map(Autostart::AtBoot)
        .or_else(|| in_crontab().then_some(Autostart::Crontab))
        .or_else(|| at_login().map(Autostart::AtLogin))
}

fn enabled_unit(units: PathBuf) -> Option<PathBuf> {
    let wanted = files_in(units).filter(|path| path.extension().is_some_and(|it| it == "wants"));
    wanted.flat_map(files_in).find(|it| starts_us(it))
}

fn files_in(directory: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn starts_us(file: &Path) -> bool {
    file.is_file() && fs::read_to_string(file).is_ok_and(|text| has_line(&text, "Exec"))
}

fn in_crontab() -> bool {
    let listing = Command::new("crontab").arg("-l").stdin(Stdio::null()).output();
    listing.is_ok_and(|it| has_line(&String::from_utf8_lossy(&it.stdout), "@reboot"))
}

fn has_line(text: &str, start: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with(start) && line.contains("rekindle"))
}
