//! The command that opens a file at a line in the user's editor.

use rekindle_agents::base_name;
use rekindle_agents::environment::Environment;

/// Finds the file that `$1` means, on whichever machine the pane is. Agents print paths from the home
/// directory or the top of the repository too, and a diff puts `a/` or `b/` before them.
const FIND_FILE: &str = r#"top=$(git rev-parse --show-toplevel 2>/dev/null)
case $1 in
/*) file=$1 ;;
"~/"*) file=$HOME/${1#??} ;;
*) for file in "./$1" "${top:-.}/$1" "${top:-.}/${1#[ab]/}"; do [ -e "$file" ] && break; done ;;
esac
[ -e "$file" ] || { printf 'There is no file %s in %s\n' "$1" "$PWD"; exit 1; }"#;

/// The editor is a line for the shell, as git takes it. The path never is.
pub(crate) fn command(environment: &Environment, path: &str, line: u32) -> Vec<String> {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| environment.get(name));
    let editor = chosen.map(|it| it.trim()).find(|it| !it.is_empty()).unwrap_or("vi");
    let program = shlex::Shlex::new(editor).next().unwrap_or_default();
    let place = match base_name(&program) {
        "code" | "code-insiders" | "codium" | "cursor" => format!("--goto \"$file:{line}\""),
        "subl" | "zed" | "zeditor" => format!("\"$file:{line}\""),
        _ => format!("+{line} \"$file\""),
    };
    let script = format!("{FIND_FILE}\nset -- {place}\n{editor} \"$@\"");
    ["/bin/sh", "-c", &script, "sh", path].map(str::to_owned).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the editor is given, or the complaint.
    fn opened(editor: &str, path: &str) -> String {
        let home = tempfile::tempdir().unwrap();
        let script = "git init -q; mkdir src; touch ./-a\\ b 'src/$(x)'; echo 'echo \"$@\"' >code; chmod +x code";
        let run = |argv: &[String], cwd: &str| {
            let mut command = std::process::Command::new(&argv[0]);
            command.args(&argv[1..]).current_dir(home.path().join(cwd)).env("HOME", home.path());
            String::from_utf8(command.output().unwrap().stdout).unwrap()
        };
        run(&["sh", "-c", script].map(String::from), "");
        let printed = run(&command(&[("EDITOR".into(), editor.into())].into(), path, 9), "src");
        printed.trim().replace(home.path().to_str().unwrap(), "TOP")
    }

    #[test]
    fn the_editor_gets_the_file_that_a_path_means() {
        assert_eq!(opened("echo", "$(x)"), "+9 ./$(x)");
        for path in ["-a b", "b/-a b", "~/-a b"] {
            assert_eq!(opened("echo", path), "+9 TOP/-a b");
        }
        assert_eq!(opened("../code -w", "$(x)"), "-w --goto ./$(x):9");
        assert_eq!(opened("echo", "gone"), "There is no file gone in TOP/src");
    }
}
