//! Whether anything starts the server when the machine does.

use rekindle_agents::environment::{Environment, Variables};
use rekindle_os::service::{Autostart, BOOT_ADVICE, autostart};
use rekindle_protocol::methods::{Check, Verdict};
use rekindle_protocol::{Remedy, config_home};

pub(super) fn check(login: &Environment) -> Check {
    let variable = |name: &str| login.path(name).filter(|it| !it.as_os_str().is_empty());
    let config = config_home(|name| variable(name).map(Into::into)).unwrap_or_default();
    let (verdict, detail) = match autostart(variable("USER").as_deref(), &config) {
        Some(Autostart::AtBoot(file)) => {
            (Verdict::Ok, format!("{} starts the server", file.display()))
        }
        Some(Autostart::Crontab) => (Verdict::Ok, "your crontab starts the server".to_owned()),
        Some(Autostart::AtLogin(file)) => (
            Verdict::Warning,
            format!("{} starts the server only once you log in; {BOOT_ADVICE}", file.display()),
        ),
        None => {
            let detail =
                "nothing starts the server at boot, so panes return only with your next command";
            let remedy = Remedy::command("service install", "has it started then");
            return super::check("boot", Verdict::Warning, remedy.after(detail));
        }
    };
    super::check("boot", verdict, detail)
}
