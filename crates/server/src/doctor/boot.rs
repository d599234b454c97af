//! Whether anything starts the server when the machine does.

use rekindle_agents::environment::Environment;
use rekindle_model::escaped::to_path;
use rekindle_os::service::{Autostart, BOOT_ADVICE, autostart};
use rekindle_protocol::config_home;
use rekindle_protocol::methods::{Check, Verdict};

const ADVICE: &str = "nothing starts the server at boot, so panes return only with your next `rekindle` \
    command; run `rekindle service install`";

pub(super) fn check(login: &Environment) -> Check {
    let variable = |name: &str| login.get(name).filter(|it| !it.is_empty()).map(to_path);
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
        None => (Verdict::Warning, ADVICE.to_owned()),
    };
    super::check("boot", verdict, detail)
}
