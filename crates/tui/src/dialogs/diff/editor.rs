//! The command that opens a file at a line in the user's editor.

use rekindle_agents::base_name;
use rekindle_agents::environment::Environment;

/// The editor is a line for the shell, as git takes it. The file never is.
pub(super) fn command(environment: &Environment, path: &str, line: u32) -> Vec<String> {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| environment.get(name));
    let editor = chosen.map(|it| it.trim()).find(|it| !it.is_empty()).unwrap_or("vi");
    let program = shlex::Shlex::new(editor).next().unwrap_or_default();
    let place = match base_name(&program) {
        "code" | "code-insiders" | "codium" | "cursor" => {
            vec!["--goto".to_owned(), format!("./{path}:{line}")]
        }
        "subl" | "zed" | "zeditor" => vec![format!("./{path}:{line}")],
        _ => vec![format!("+{line}"), format!("./{path}")],
    };
    let shell = ["/bin/sh", "-c", &format!("{editor} \"$@\""), "sh"].map(str::to_owned);
    shell.into_iter().chain(place).collect()
}
