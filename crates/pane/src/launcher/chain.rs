//! A user's own shim may look its agent up on `PATH` again, and find ours. The chain, in a
//! variable, names the files that have run, so that each time the next one does. A copy in the
//! pane's directory serves for a shim that clears the environment.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, wrapper};
use rekindle_model::Escaped;
use rekindle_model::ProcessId;
use rekindle_os::process;
use serde::{Deserialize, Serialize};

use crate::store::{PaneDir, replace_file};

const VARIABLE: &str = "REKINDLE_PANE_CHAIN";
/// Ends a loop whose scripts change the arguments, and so look like new calls.
const DEEPEST: u32 = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Chain {
    #[serde(with = "Escaped")]
    tried: Vec<PathBuf>,
    depth: u32,
    /// The agent's tools inherit the variable too. This field and the next two tell their
    /// calls from this one.
    session: Option<i32>,
    is_session: bool,
    /// How many arguments there were, and their checksum.
    arguments: (usize, u32),
    /// The copy counts only for this process and those under it.
    writer: Option<ProcessId>,
}

impl Chain {
    /// The chain so far, if this call repeats the one that wrote it. Otherwise nothing has been
    /// tried.
    pub(super) fn inherited(
        environment: &Environment,
        pane: Option<&PaneDir>,
        agent: Option<&Adapter>,
        argv: &[String],
    ) -> Self {
        let last = Self::given_in(environment).or_else(|| Self::copy_in(pane?)).unwrap_or_default();
        let (count, sum) = last.arguments;
        let is_same = last.session == own_session()
            && last.is_session == is_session(agent, argv)
            && (count == 0 || argv[1..].windows(count).any(|words| checksum(words) == sum));
        if is_same { last } else { Self { depth: last.depth, ..Self::default() } }
    }

    fn given_in(environment: &Environment) -> Option<Self> {
        serde_json::from_str(environment.get(VARIABLE)?).ok()
    }

    fn copy_in(pane: &PaneDir) -> Option<Self> {
        let copy: Self = serde_json::from_slice(&std::fs::read(pane.chain_file()).ok()?).ok()?;
        let writer = copy.writer.clone()?;
        process::lineage(std::process::id() as i32).any(|it| it.is(&writer)).then_some(copy)
    }

    pub(super) fn is_new(&self) -> bool {
        self.tried.is_empty()
    }

    /// The file to run next, or `None` for a loop. If the last one was not a shell script, it was
    /// the agent itself, which is now starting another instance of itself.
    pub(super) fn next<'a>(&self, candidates: &'a [PathBuf]) -> Option<&'a PathBuf> {
        let agent = || {
            candidates
                .iter()
                .find(|&file| Some(file) == self.tried.last() && !is_shell_script(file))
        };
        let next = candidates.iter().find(|file| !self.tried.contains(file)).or_else(agent);
        next.filter(|_| self.depth <= DEEPEST)
    }

    /// Adds `executable`, and stores the chain where that program will find it.
    pub(super) fn hand_on(
        mut self,
        executable: &Path,
        agent: Option<&Adapter>,
        argv: &[String],
        environment: &mut Environment,
        pane: Option<&PaneDir>,
    ) {
        let arguments =
            agent.map_or(argv[1..].to_vec(), |agent| agent.read(argv).arguments().to_vec());
        self.tried.push(executable.to_owned());
        let chain = Self {
            depth: self.depth.saturating_add(1),
            session: own_session(),
            is_session: is_session(agent, argv),
            arguments: (arguments.len(), checksum(&arguments)),
            writer: process::own_id().ok(),
            ..self
        };
        let json = serde_json::json!(chain).to_string();
        _ = pane.map(|pane| replace_file(&pane.chain_file(), json.as_bytes()));
        environment.insert(VARIABLE.to_owned(), json);
    }
}

/// The file that a shim ran with this environment, if the arguments began no conversation.
pub(crate) fn called_for_no_session(environment: &Environment) -> Option<PathBuf> {
    Chain::given_in(environment).filter(|chain| !chain.is_session)?.tried.pop()
}

fn is_session(agent: Option<&Adapter>, argv: &[String]) -> bool {
    agent.is_some_and(|agent| agent.read(argv).is_session())
}

fn is_shell_script(file: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(file).and_then(|file| file.take(256).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let interpreter = start.lines().next().and_then(|line| line.strip_prefix("#!"));
    interpreter.is_some_and(|words| words.split_whitespace().any(wrapper::is_shell))
}

fn own_session() -> Option<i32> {
    rustix::process::getsid(None).ok().map(rustix::process::Pid::as_raw_pid)
}

fn checksum(words: &[String]) -> u32 {
    crc32fast::hash(words.join("\0").as_bytes())
}
