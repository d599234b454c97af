//! This process's variables, and its user's shell.

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::from_os;
use uzers::os::unix::UserExt;

const PLAIN_SHELL: &str = "/bin/sh";

/// This process's environment.
pub fn environment() -> Environment {
    std::env::vars_os().map(|(name, value)| (from_os(name), from_os(value))).collect()
}

/// `$SHELL`, or else the account's shell: systemd may not set the variable, and cron sets it to
/// `/bin/sh` for everybody.
pub fn login_shell() -> String {
    let from_account = || {
        let shell = from_os(uzers::get_user_by_uid(uzers::get_current_uid())?.shell());
        Some(shell)
            .filter(|it| !it.is_empty() && !it.ends_with("/nologin") && !it.ends_with("/false"))
    };
    let chosen = std::env::var_os("SHELL").map(from_os);
    let chosen = chosen.filter(|shell| !shell.is_empty() && shell != PLAIN_SHELL);
    chosen.or_else(from_account).unwrap_or_else(|| PLAIN_SHELL.to_owned())
}
