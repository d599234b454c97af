//! Tells whether an agent that was typed in a shell runs under something else, such as a sandbox.

use crate::base_name;

/// These change nothing that a resume would not carry over.
const TRANSPARENT: &str = "
    and begin builtin command env exec fg ionice nice nocorrect noglob nohup not or time
    if then else do while until ! {";
/// These only find an agent's executable, so a resume by that file loses nothing.
const PACKAGE_RUNNERS: &str = "bunx npm npx pnpm pnpx yarn";
const SHELLS: &str = "ash bash csh dash fish ksh mksh sh tcsh zsh";

fn is_one_of(list: &str, program: &str) -> bool {
    list.split_whitespace().any(|name| name == base_name(program))
}

pub fn is_transparent(program: &str) -> bool {
    is_one_of(TRANSPARENT, program) || is_one_of(PACKAGE_RUNNERS, program)
}

/// Whether a word may come before the program that a command is about, as in `env A=1 nice -n 5`.
pub fn is_preamble(word: &str) -> bool {
    word.contains('=')
        || word.starts_with('-')
        || word.parse::<u8>().is_ok()
        || is_transparent(word)
}

/// A login shell has a dash before its name.
pub fn is_shell(program: &str) -> bool {
    is_one_of(SHELLS, program.trim_start_matches('-'))
}

/// Whether this is the command line of `sh -c COMMAND` or its like.
pub fn is_shell_command(argv: &[String]) -> bool {
    let is_command = |flag: &String| !flag.starts_with("--") && flag.contains('c');
    argv.first().is_some_and(|program| is_shell(program))
        && argv[1..].iter().take_while(|word| word.starts_with('-')).any(is_command)
}

/// What to call a process that stands between the pane and an agent, unless it is harmless. A
/// shell that runs no script is the user's own, or a subshell of it.
pub fn of_process(argv: &[String]) -> Option<&str> {
    let (program, rest) = argv.split_first()?;
    // npm puts its whole command in its name.
    let program = program.split(' ').next().filter(|it| is_transparent(it)).unwrap_or(program);
    if is_transparent(program) || is_shell_command(argv) {
        return None;
    }
    if !is_shell(program) {
        let script = crate::Catalog::own_words(argv).get(1).map(Vec::len);
        return Some(base_name(script.map_or(program, |length| &argv[argv.len() - length])));
    }
    let takes_value =
        |flag: &str| matches!(flag, "--rcfile" | "--init-file" | "--init-command" | "-C" | "-o");
    let mut words = argv.iter().zip(rest);
    words
        .find(|(before, it)| !it.is_empty() && !it.starts_with('-') && !takes_value(before))
        .map(|(_, it)| base_name(it))
}

/// The programs that a command line starts, as far as they can be wrappers: each with the base
/// names of its arguments. A function or an alias, of which the shell has `defined` some, may do
/// anything, and is given as an empty list.
pub fn commands(
    line: &str,
    defined: impl Fn(&str) -> bool,
    exists: impl Fn(&str) -> bool,
) -> Vec<Vec<String>> {
    let mut quote = None;
    let ends_command = |it: char| {
        match quote {
            Some(open) if open == it => quote = None,
            None if it == '"' || it == '\'' => quote = Some(it),
            _ => {}
        }
        quote.is_none() && ";|&()\n".contains(it)
    };
    let line = line.replace(">&", ">").replace("&>", ">");
    let command = |text: &str| {
        let words = shlex::split(text).unwrap_or_default();
        let words: Vec<_> = words.iter().skip_while(|word| is_preamble(word)).collect();
        let is_program = !defined(words.first()?) && !words[0].starts_with('$');
        let names = words.iter().filter(|_| is_program).map(|it| base_name(it).to_owned());
        (!is_program || exists(words[0])).then(|| names.collect())
    };
    line.split(ends_command).filter_map(command).collect()
}

/// The program among `commands` that must have replaced itself with the agent.
pub fn of_commands<'a>(commands: &'a [Vec<String>], binary: &str) -> Option<&'a str> {
    if commands.iter().any(|words| words.first().is_some_and(|program| program == binary)) {
        return None;
    }
    let naming = commands.iter().find(|words| words.iter().any(|word| word == binary));
    naming.or(commands.last())?.first().map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_shows_a_wrapper_that_execs() {
        for (line, wrapper) in [
            ("claude 'a; b' | cat", None),
            ("cd x && A=1 env B=2 nice ~/bin/claude 2>&1", None),
            ("git pull; cc", None),
            ("cc <<END\nhunter2", None),
            ("$AGENT --model m", None),
            ("jail run -- claude; echo done", Some("jail")),
            ("cd x; and env A=1 ./work-account", Some("work-account")),
        ] {
            let commands =
                commands(line, |name| name == "cc" || name == "cd", |name| name != "hunter2");
            assert_eq!(of_commands(&commands, "claude"), wrapper, "{line}");
        }
    }

    #[test]
    fn a_script_is_a_wrapper_and_the_users_shell_is_not() {
        for (line, wrapper) in [
            ("-zsh", None),
            ("-tcsh ''", None),
            ("bash --rcfile /state/bashrc -i", None),
            ("sh -c claude", None),
            ("'npm exec claude'", None),
            ("/bin/sh /opt/jail run -- claude", Some("jail")),
            ("python3 -u /opt/route.py", Some("route.py")),
            ("bwrap --ro-bind / / claude", Some("bwrap")),
        ] {
            assert_eq!(of_process(&shlex::split(line).unwrap()), wrapper, "{line}");
        }
    }
}
