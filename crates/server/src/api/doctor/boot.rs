//! Whether anything starts the server when the machine does.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rekindle_agents::environment::Environment;
use rekindle_model::text::to_path;
use rekindle_protocol::config_home;
use rekindle_protocol::methods::{Check, Verdict};

const ADVICE: &str = "nothing starts the server at boot, so panes return only with your next `rekindle` \
    command; run `rekindle service install`";

pub(super) fn check(login: &Environment) -> Check {
    let variable = |name: &str| login.get(name).filter(|it| !it.is_empty()).map(to_path);
    let config = config_home(|name| variable(name).map(Into::into)).unwrap_or_default();
    let lingers = variable("USER")
        .is_some_and(|user| PathBuf::from("/var/lib/systemd/linger").join(user).exists());
    let at_login = |file: PathBuf| {
        format!(
            "{} starts the server only once you log in; `loginctl enable-linger` has a unit start at boot",
            file.display()
        )
    };
    let at_boot = |file: PathBuf| format!("{} starts the server", file.display());
    let user_unit = enabled_unit(config.join("systemd/user"));
    let by_boot = user_unit
        .clone()
        .filter(|_| lingers)
        .or_else(|| enabled_unit("/etc/systemd/system".into()));
    let by_login = || user_unit.or_else(|| files_in(config.join("autostart")).find(starts_us));
    match by_boot
        .map(at_boot)
        .or_else(|| in_crontab().then(|| "your crontab starts the server".to_owned()))
    {
        Some(detail) => super::check("boot", Verdict::Ok, detail),
        None => {
            super::check("boot", Verdict::Warning, by_login().map_or(ADVICE.to_owned(), at_login))
        }
    }
}

fn enabled_unit(units: PathBuf) -> Option<PathBuf> {
    let wanted = files_in(units).filter(|path| path.extension().is_some_and(|it| it == "wants"));
    wanted.flat_map(files_in).find(starts_us)
}

fn files_in(directory: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[allow(clippy::ptr_arg, reason = "it is given to `find`")]
fn starts_us(file: &PathBuf) -> bool {
    file.is_file() && fs::read_to_string(file).is_ok_and(|text| has_line(&text, "Exec"))
}

fn in_crontab() -> bool {
    let listing = Command::new("crontab").arg("-l").stdin(Stdio::null()).output();
    listing.is_ok_and(|it| has_line(&String::from_utf8_lossy(&it.stdout), "@reboot"))
}

fn has_line(text: &str, start: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with(start) && line.contains("rekindle"))
}
