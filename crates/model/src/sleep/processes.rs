//! Tells an agent's own helpers from the work that it has left running.
//!
//! Few agents report their background commands, and all of them have processes that are no work at
//! all: MCP servers, language servers, a second runtime. A helper is asked and answers through its
//! standard input and output, while a command has an empty input, a log file or a terminal of its own.

/// What a process has as its standard input and output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// The pane's terminal, so the process is a part of the agent.
    PaneTerminal,
    /// Both are pipes or sockets.
    Channel,
    Other,
}

#[derive(Clone, Debug)]
pub struct Descendant {
    pub pid: i32,
    pub parent: i32,
    pub input: Feed,
    pub is_shell: bool,
}

/// The processes that are work. `all` has an agent's descendants, each after its parent.
///
/// What a helper starts is its own business, such as an MCP server's browser. Shells are the
/// exception: the agent may keep one for its commands, and a helper may run those in one.
pub fn work_among(all: &[Descendant]) -> Vec<&Descendant> {
    let (mut helpers, mut work) = (Vec::new(), Vec::<&Descendant>::new());
    for process in all {
        match process.input {
            _ if work.iter().any(|it| it.pid == process.parent) => work.push(process),
            Feed::Other if process.is_shell => work.push(process),
            _ if helpers.contains(&process.parent) => helpers.push(process.pid),
            Feed::Channel if !process.is_shell => helpers.push(process.pid),
            Feed::Channel | Feed::PaneTerminal => {}
            Feed::Other => work.push(process),
        }
    }
    work
}

#[cfg(test)]
mod tests {
    use super::Feed::*;
    use super::*;

    /// The agent is process 1, and the others are numbered from 2.
    fn work_in(tree: &[(i32, Feed, bool)]) -> Vec<i32> {
        let process =
            |(&(parent, input, is_shell), pid)| Descendant { pid, parent, input, is_shell };
        let all = Vec::from_iter(tree.iter().zip(2..).map(process));
        work_among(&all).iter().map(|it| it.pid).collect()
    }

    #[test]
    fn servers_and_what_they_start_are_no_work() {
        let second_runtime = (1, PaneTerminal, false);
        let (server, browser) = ((2, Channel, false), (3, Other, false));
        assert_eq!(work_in(&[second_runtime, server, browser]), [0; 0]);
        let (wrapper, server) = ((1, Channel, true), (2, Channel, false));
        assert_eq!(work_in(&[wrapper, server, browser]), [0; 0]);
    }

    #[test]
    fn a_command_is_work_with_all_of_its_pipeline() {
        assert_eq!(work_in(&[(1, Other, true), (2, Other, false), (2, Channel, false)]), [2, 3, 4]);
    }

    #[test]
    fn a_shell_that_waits_for_commands_is_no_work_and_its_job_is() {
        assert_eq!(work_in(&[(1, Channel, true)]), [0; 0]);
        assert_eq!(work_in(&[(1, Channel, false), (2, Other, true)]), [3], "a helper's shell");
        assert_eq!(work_in(&[(1, Channel, true), (2, Other, false)]), [3]);
    }
}
