//! How each shell is made to read a start-up file of ours, which reads the user's in turn.

use std::io;

use rekindle_agents::environment::Environment;
use rekindle_agents::escaped::from_os;
use rekindle_agents::{base_name, wrapper};
use rekindle_model::ProcessId;
use rekindle_os::process;

use super::callbacks::name_of;
use super::inner::STARTING;
use crate::store::{PaneDir, StateDir, ensure_file};

const FILES: [(&str, &str); 5] = [
    ("bashrc", include_str!("startup/bashrc.bash")),
    ("zsh/.zshenv", include_str!("startup/zshenv.zsh")),
    ("init.fish", include_str!("startup/init.fish")),
    ("tcsh/.tcshrc", include_str!("startup/tcshrc.tcsh")),
    ("env.sh", include_str!("startup/env.sh")),
];

/// Says which of the user's files ours is to read.
pub(super) const MODE: &str = "REKINDLE_PANE_RC";
/// The user's value of the variable that leads to our file.
const SAVED: &str = "REKINDLE_PANE_SAVED";

const INTEGRATED: [&str; 9] = ["bash", "sh", "dash", "ash", "ksh", "mksh", "zsh", "tcsh", "fish"];
const LOGIN: [&str; 4] = ["-l", "--login", "-il", "-li"];
const OTHER_FLAGS: [&str; 6] =
    ["-i", "--interactive", "-f", "--norc", "--noprofile", "--no-config"];

/// Whether `argv` is a shell that will read commands from its terminal.
pub(crate) fn is_interactive(argv: &[String]) -> bool {
    let is_known = |flag: &String| LOGIN.iter().chain(&OTHER_FLAGS).any(|known| known == flag);
    argv.first().is_some_and(|program| wrapper::is_shell(program)) && argv[1..].iter().all(is_known)
}

/// Whether it has yet to come to its first prompt, and will run a hook of ours there.
pub fn will_prompt(files: &PaneDir, shell: &ProcessId) -> bool {
    // The launcher records that it becomes the shell a moment before it does.
    let (is_launcher, name) = (process::is_ours(shell.pid), name_of(shell.pid));
    let reads_our_file = (name.is_empty() || INTEGRATED.contains(&name.as_str()))
        && !process::command_line(shell.pid).iter().any(|flag| flag == "-f");
    files.shims().exists() && !files.prompt_file().exists() && (is_launcher || reads_our_file)
}

/// The command line for the shell of `argv`, whose `environment` is changed to go with it.
/// A shell that we do not know is left as it is.
pub(crate) fn integrate(
    state: &StateDir,
    argv: &[String],
    environment: &mut Environment,
) -> io::Result<Vec<String>> {
    let directory = state.shell_files();
    FILES.iter().try_for_each(|(name, text)| ensure_file(&directory.join(name), text))?;
    let file = |name| from_os(directory.join(name));
    let Some((program, flags)) = argv.split_first() else { return Ok(Vec::new()) };
    let has = |wanted: &[&str]| flags.iter().any(|flag| wanted.contains(&flag.as_str()));
    let mode = match (has(&LOGIN), has(&["--noprofile"]), has(&["--norc"])) {
        (true, false, _) => "login",
        (false, _, false) => "plain",
        _ => "none",
    };
    let mut redirect = |name: &str, value: String| {
        let saved = environment.insert(name.to_owned(), value);
        environment.extend(saved.map(|saved| (SAVED.to_owned(), saved)));
    };
    let (flags, takes_mode) = match base_name(program) {
        // A login shell would ignore `--rcfile`, and its profile may replace `ENV`.
        "bash" => (vec!["--rcfile".to_owned(), file("bashrc")], true),
        "sh" | "dash" | "ash" | "ksh" | "mksh" => {
            redirect("ENV", "${REKINDLE_PANE_STATE}/shell/env.sh".to_owned());
            (Vec::new(), true)
        }
        "zsh" if !has(&["-f"]) => {
            redirect("ZDOTDIR", file("zsh"));
            (flags.to_vec(), false)
        }
        "tcsh" if !has(&["-f"]) => {
            redirect("HOME", file("tcsh"));
            (flags.to_vec(), false)
        }
        "fish" => {
            // The user's files come before ours, which would otherwise set this.
            environment.insert(STARTING.to_owned(), "1".to_owned());
            let init = ["--init-command", r#"source "$REKINDLE_PANE_STATE/shell/init.fish""#];
            (flags.iter().cloned().chain(init.map(str::to_owned)).collect(), false)
        }
        _ => (flags.to_vec(), false),
    };
    environment.extend(takes_mode.then(|| (MODE.to_owned(), mode.to_owned())));
    Ok([program.clone()].into_iter().chain(flags).collect())
}
