//! The desktop's notifications, clipboard and browser. All are reached through programs, since a D-Bus or
//! Wayland library would add to the memory of every keeper.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rekindle_agents::environment::Environment;

/// Any of these shows that there is a desktop.
const SESSION_VARIABLES: [&str; 3] = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"];

/// Each program comes with the variable that shows that it can be used.
const CLIPBOARDS: [(&str, &[&str]); 4] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--input", "--clipboard"]),
    ("WSL_DISTRO_NAME", &["clip.exe"]),
];

/// The same for the programs that open an address.
const BROWSERS: [(&str, &str); 3] =
    [("WSL_DISTRO_NAME", "wslview"), ("WAYLAND_DISPLAY", "xdg-open"), ("DISPLAY", "xdg-open")];
/// An opener that has not failed by then has become the browser.
const OPENER_FAILS_WITHIN: Duration = Duration::from_secs(1);

/// The variables that lead a program to the desktop of `environment`, if it has one.
pub fn variables(environment: &Environment) -> Option<Environment> {
    SESSION_VARIABLES
        .iter()
        .find(|&&name| environment.get(name).is_some_and(|it| !it.is_empty()))?;
    let mut kept = environment.clone();
    kept.retain(|name, _| SESSION_VARIABLES.contains(&name.as_str()) || name == "XDG_RUNTIME_DIR");
    Some(kept)
}

/// The program that a user who has no notifier should install.
pub const USUAL_NOTIFIER: &str = "notify-send";

const SERVICE: &str = "org.freedesktop.Notifications";
const OBJECT: &str = "/org/freedesktop/Notifications";
const BUS: &str = "org.freedesktop.DBus";
const BUS_OBJECT: &str = "/org/freedesktop/DBus";
const BUSCTL: [&str; 4] = ["busctl", "--user", "--", "call"];

/// Command lines that show a notification. The caller runs them until one works, and gives what
/// that prints to [`notification_number`].
pub fn notify_commands(title: &str, body: &str, is_urgent: bool) -> Vec<Vec<String>> {
    // The body is read as markup, and `notify-send` also expands backslashes in it.
    let body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let escaped = body.replace('\\', r"\\");
    let (level, urgency) = if is_urgent { ("2", "critical") } else { ("1", "normal") };
    let usual = ["--app-name=Rekindle", "--urgency", urgency, "--", title, &escaped];
    let arguments = ["Rekindle", "0", "", title, &body, "0", "1", "urgency", "y", level, "-1"];
    vec![
        command_line(&[&[USUAL_NOTIFIER, "--print-id"], &usual]),
        command_line(&[
            &BUSCTL,
            &[SERVICE, OBJECT, SERVICE, "Notify", "susssasa{sv}i"],
            &arguments,
        ]),
        // An old `notify-send` refuses `--print-id`.
        command_line(&[&[USUAL_NOTIFIER], &usual]),
    ]
}

/// What the daemon calls a notification. The next daemon gives the same numbers to others.
pub fn notification_number(printed: &str) -> Option<u32> {
    printed.split_whitespace().next_back()?.parse().ok()
}

/// Command lines that take a notification off the desktop. The caller runs them until one works.
pub fn withdraw_commands(number: u32) -> Vec<Vec<String>> {
    calls(SERVICE, OBJECT, "CloseNotification", &["u", &number.to_string()])
}

/// Two questions, whose answers together tell one run of a notification daemon from any other: the
/// bus's id, and the daemon's connection to that bus. For each, the caller runs the command lines
/// until one works, and gives what that prints to [`answer`].
pub fn daemon_questions() -> [Vec<Vec<String>>; 2] {
    [calls(BUS, BUS_OBJECT, "GetId", &[]), calls(BUS, BUS_OBJECT, "GetNameOwner", &["s", SERVICE])]
}

/// `busctl` prints `s ":1.7"` where `gdbus` prints `(':1.7',)`.
pub fn answer(printed: &str) -> Option<&str> {
    printed.split(['"', '\'']).nth(1)
}

/// One call, by each program that can make it. Any `arguments` begin with their signature.
fn calls(service: &str, object: &str, method: &str, arguments: &[&str]) -> Vec<Vec<String>> {
    let gdbus = ["gdbus", "call", "--session", "--dest", service, "--object-path", object];
    let values = arguments.get(1..).unwrap_or_default();
    vec![
        command_line(&[&BUSCTL, &[service, object, service, method], arguments]),
        command_line(&[&gdbus, &["--method", &format!("{service}.{method}")], values]),
    ]
}

fn command_line(parts: &[&[&str]]) -> Vec<String> {
    parts.concat().into_iter().map(String::from).collect()
}

/// Puts `text` on the clipboard of the desktop of `environment`, if it can. This may block.
pub fn copy(text: &str, environment: &Environment) {
    let mut usable = CLIPBOARDS.iter().filter(|(variable, _)| environment.contains_key(*variable));
    _ = usable.any(|(_, argv)| feed(argv, text).unwrap_or(false));
}

/// Opens a web address on the desktop of `environment`, and returns whether it could. This blocks.
pub fn browse(address: &str, environment: &Environment) -> bool {
    let mut usable = BROWSERS.iter().filter(|(variable, _)| environment.contains_key(*variable));
    usable.any(|&(_, opener)| {
        let (address, (ended, ending)) = (for_opener(address, environment), mpsc::channel());
        std::thread::spawn(move || ended.send(feed(&[opener, &address], "").unwrap_or(false)));
        ending.recv_timeout(OPENER_FAILS_WITHIN).unwrap_or(true)
    })
}

/// Under WSL, the openers put the address in a quoted string of PowerShell, which would run a `$(…)`.
fn for_opener(address: &str, environment: &Environment) -> String {
    const ACTIVE: &AsciiSet =
        &CONTROLS.add(b'$').add(b'`').add(b'"').add(b'\'').add(b' ').add(b'\\');
    match environment.contains_key("WSL_DISTRO_NAME") {
        true => utf8_percent_encode(address, ACTIVE).to_string(),
        false => address.to_owned(),
    }
}

/// Runs a program with `text` as its input, and returns whether it took it.
fn feed(argv: &[&str], text: &str) -> io::Result<bool> {
    let mut command = Command::new(argv[0]);
    crate::detach(&mut command)
        .args(&argv[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    let written = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    Ok(child.wait()?.success() && matches!(written, Some(Ok(()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_holds_no_command_for_powershell() {
        let wsl = Environment::from([("WSL_DISTRO_NAME".to_owned(), "Debian".to_owned())]);
        let encoded = "https://a.invalid/%24(b)%60%22%E2%80%9D?c=%20&d";
        assert_eq!(for_opener("https://a.invalid/$(b)`\"”?c=%20&d", &wsl), encoded);
    }
}
