//! `--host`: the same command line, run by Rekindle on another machine.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::{ExitCode, Stdio};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use rekindle_agents::escaped::{from_os, to_os};
use rekindle_protocol::{Code, Error, Paths, VERSION};
use rekindle_server::{Remote, TOO_OLD};
use rekindle_terminal::Mirror;

use crate::cli;
use crate::commands::Done;
use crate::output::Output;
use crate::session::{Reached, Session};

/// The arguments travel as one word that no shell can misread.
pub(crate) fn run_on(paths: &Paths, host: &str, argv: &[OsString]) -> Done {
    let remote = Remote::named(paths, host)?;
    let words = serde_json::json!(Vec::from_iter(argv.iter().map(from_os)));
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    // After a newline, ssh would take a `~` for itself.
    let options = [
        if has_terminal { "-t" } else { "-T" },
        "-enone",
        "-oLogLevel=ERROR",
        "-oRemoteCommand=none",
    ];
    let no_ssh = |cause| {
        Error::new(
            Code::Unreachable,
            format!("cannot run ssh: {cause}"),
            "install OpenSSH's client",
        )
    };
    let mut ssh = remote.ssh(&options, &format!("run {}", BASE64.encode(words.to_string())));
    // A deadline ends this process, and then nothing may hold its output open.
    let ended = rekindle_os::tie_to_us(&mut ssh).status();
    let status = ended.map_err(no_ssh)?.code();
    if has_terminal && matches!(status, Some(255) | None) {
        // A TUI there could not put the terminal back. The cursor is saved in case there was none.
        Output { json: false }.print_raw(format!("\x1b7{}", Mirror::LEAVE));
    }
    let knows_us = || {
        let mut check = remote.ssh(&options[1..], "check");
        check.stdin(Stdio::null()).output().is_ok_and(|it| it.status.success())
    };
    match status.and_then(|it| u8::try_from(it).ok()) {
        // That is also the status of a Rekindle that has no `remote` at all.
        Some(2) if !knows_us() => Err(remote.failure(host, status, "")),
        Some(TOO_OLD | 126 | 127 | 255) | None => Err(remote.failure(host, status, "ssh failed")),
        Some(status) => Ok(status.into()),
    }
}

/// The other end of that, and of a server's link to one of its hosts.
pub(crate) fn serve(version: &str, words: &[String]) -> ExitCode {
    let decode = |word| serde_json::from_slice::<Vec<String>>(&BASE64.decode(word).ok()?).ok();
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        _ if !version.parse().is_ok_and(|it: u32| it <= VERSION) => TOO_OLD.into(),
        ["check"] => ExitCode::SUCCESS,
        ["relay"] => relay().unwrap_or_else(|error| Output { json: false }.fail(&error)),
        ["run", word] if let Some(argv) = decode(word) => {
            cli::run(argv.iter().map(to_os).collect(), Reached::ThroughSsh)
        }
        _ => TOO_OLD.into(),
    }
}

fn relay() -> Done {
    let session = Session {
        paths: Paths::from_env()?,
        out: Output { json: true },
        reached: Reached::ThroughSsh,
        via: None,
        has_deadline: false,
    };
    let relayed = rekindle_server::relay(&session.paths, session.connect().map(drop));
    relayed.map(|()| ExitCode::SUCCESS).map_err(Error::lost)
}
