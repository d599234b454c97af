//! The desktop's notifications and clipboard. Both are reached through programs, since a D-Bus or
//! Wayland library would add to the memory of every keeper.

use std::io::{self, Write};
use std::process::{Command, Stdio};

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

/// Command lines that show a notification. The caller runs the first whose program is installed.
pub fn notify_commands(title: &str, body: &str, is_urgent: bool) -> Vec<Vec<String>> {
    // The body is read as markup, and `notify-send` also expands backslashes in it.
    let body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let escaped = body.replace('\\', r"\\");
    let (level, urgency) = if is_urgent { ("2", "critical") } else { ("1", "normal") };
    let usual =
        [USUAL_NOTIFIER, "--app-name=Rekindle", "--urgency", urgency, "--", title, &escaped];

    let [service, object] = ["org.freedesktop.Notifications", "/org/freedesktop/Notifications"];
    let call =
        ["busctl", "--user", "--", "call", service, object, service, "Notify", "susssasa{sv}i"];
    let arguments = ["Rekindle", "0", "", title, &body, "0", "1", "urgency", "y", level, "-1"];
    vec![
        usual.map(String::from).into(),
        call.into_iter().chain(arguments).map(String::from).collect(),
    ]
}

/// Puts `text` on the clipboard of the desktop of `environment`, if it can. This may block.
pub fn copy(text: &str, environment: &Environment) {
    let mut usable = CLIPBOARDS.iter().filter(|(variable, _)| environment.contains_key(*variable));
    _ = usable.any(|(_, argv)| feed(argv, text).unwrap_or(false));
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
