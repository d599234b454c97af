//! Runs the command whose output the bar shows.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rekindle_model::Exit;
use rekindle_model::text::one_line;
use rekindle_os::{self as os, process};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};

const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_OUTPUT: usize = 4096;

/// The first line of its output as inert text, or why there is none. It may well fail, as `git` does
/// outside a repository, and then simply has nothing to say.
pub(super) fn run(argv: &[String], cwd: &Path) -> Result<String, String> {
    let mut child = spawn(argv, cwd).map_err(|cause| format!("cannot run: {cause}"))?;
    let output = read_output(&mut child, Instant::now() + PATIENCE);
    // Whatever it has started goes with it, or each run would leave more behind.
    process::signal_group(Pid::from_child(&child), Signal::KILL);
    match (output, child.wait().map(process::exit_of)) {
        (Err(cause), _) => Err(cause.to_string()),
        (Ok(output), Ok(Exit::Code(126 | 127))) if output.is_empty() => {
            Err("names a program that was not found".to_owned())
        }
        (Ok(output), _) => Ok(first_line(&output)),
    }
}

fn spawn(argv: &[String], cwd: &Path) -> io::Result<Child> {
    let mut command = os::command_on_path(&Vec::from_iter(argv.iter().map(String::as_str)))?;
    command.current_dir(if cwd.is_dir() { cwd } else { Path::new("/") });
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    os::tie_to_us(os::detach(&mut command)).spawn()
}

/// Reads until the command has ended, or has printed all that is ever looked at.
fn read_output(child: &mut Child, deadline: Instant) -> io::Result<Vec<u8>> {
    let ended = process::handle_of_child(child)?;
    let (mut stdout, mut output) = (child.stdout.take(), Vec::new());
    while output.len() < LONGEST_OUTPUT {
        let mut fds = vec![PollFd::new(&ended, PollFlags::IN)];
        fds.extend(stdout.as_ref().map(|it| PollFd::new(it, PollFlags::IN)));
        os::poll(&mut fds, Some(deadline))?;
        let [has_ended, has_output] =
            [0, 1].map(|at| fds.get(at).is_some_and(|it| !it.revents().is_empty()));
        let mut buffer = [0; 512];
        match stdout.as_mut().filter(|_| has_output).map(|it| it.read(&mut buffer)).transpose()? {
            Some(0) => stdout = None,
            Some(read) => output.extend(&buffer[..read]),
            None if has_ended => break,
            None if Instant::now() >= deadline => return Err(io::Error::other("took too long")),
            None => {}
        }
    }
    Ok(output)
}

fn first_line(output: &[u8]) -> String {
    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(output)).to_string();
    plain.lines().map(one_line).find(|line| !line.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> Vec<String> {
        ["/bin/sh", "-c", text].map(str::to_owned).into()
    }

    #[test]
    fn it_gives_one_inert_line_however_the_command_behaves() {
        let run = |text| run(&script(text), Path::new("/"));
        assert_eq!(run(r"printf '\n\033[31ma\033]0;title\007\tb\nc'").unwrap(), "a b");
        assert_eq!(run("yes").unwrap(), "y");
        assert_eq!(run("sleep 600 & pwd").unwrap(), "/");
        assert_eq!(run("echo no >&2; false").unwrap(), "");
        assert!(run("./no-such-program").unwrap_err().contains("not found"));
    }

    #[test]
    fn a_command_that_hangs_is_given_up() {
        let mut child = spawn(&script("exec sleep 600"), Path::new("/")).unwrap();
        let outcome = read_output(&mut child, Instant::now());
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(outcome.unwrap_err().to_string(), "took too long");
    }
}
