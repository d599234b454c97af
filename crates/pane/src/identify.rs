//! Tells which agent a program is, if any. Unrelated programs have some of the agents' names.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use rekindle_agents::{Adapter, Catalog};

/// A larger executable is taken to hold an agent with its runtime, which may have packed its marks.
const LARGEST_NAMESAKE: u64 = 80 << 20;
/// Nix and Pixi put a small executable in a program's place, which has one of these texts in it.
const STAND_INS: [&str; 2] = ["makeCWrapper", "trampoline_configuration"];

/// The agent that a program is, by its name or by the file that it is a link to.
pub(crate) fn agent_at(program: &Path, agents: &Catalog) -> Option<Adapter> {
    agent_called(program, || Some(program.to_owned()).filter(|it| it.is_absolute()), agents)
}

/// Like [`agent_at`], where only `file` can tell which file the name `program` has led to.
pub(crate) fn agent_called(
    program: &Path,
    file: impl FnOnce() -> Option<PathBuf>,
    agents: &Catalog,
) -> Option<Adapter> {
    let name = program.to_string_lossy();
    let Some(agent) = agents.of_binary(&name) else {
        let target = program.canonicalize().ok().filter(|_| program.is_absolute())?;
        return agents.of_file(&name, &target.to_string_lossy());
    };
    let is_namesake = !agent.marks().is_empty()
        && file().is_some_and(|file| is_namesake(&file, &agent).unwrap_or(false));
    (!is_namesake).then_some(agent)
}

/// Whether a file is a program in its own right, and has none of the agent's marks. A wrapper or a
/// version manager may lead to anything, so it is taken for the agent.
fn is_namesake(file: &Path, agent: &Adapter) -> io::Result<bool> {
    let real = file.canonicalize()?;
    if agent.marks().iter().any(|mark| real.to_string_lossy().contains(mark)) {
        return Ok(false);
    }
    let (mut contents, mut head) = (File::open(&real)?, Vec::new());
    contents.by_ref().take(1024).read_to_end(&mut head)?;
    let is_from_npm = real.iter().any(|part| part == "node_modules");
    let is_from_pypi = String::from_utf8_lossy(&head).contains("sys.argv[0] = ");
    let is_compiled = head.starts_with(b"\x7fELF") && real.ends_with(&agent.binary);
    let is_small = contents.metadata()?.len() <= LARGEST_NAMESAKE;
    if !(is_small && (is_from_npm || is_from_pypi || is_compiled)) {
        return Ok(false);
    }
    contents.rewind()?;
    let marks = agent.marks().iter().map(String::as_str).chain(STAND_INS);
    let marks = AhoCorasick::new(marks).map_err(io::Error::other)?;
    Ok(marks.stream_find_iter(contents).next().transpose()?.is_none())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use rekindle_agents::Source;

    use super::*;

    /// Whether `hermes` is the agent, when that is a link to `path` with these contents.
    fn is_agent(path: &str, contents: &str, agents: &Catalog) -> bool {
        let directory = tempfile::tempdir().unwrap();
        let (file, link) = (directory.path().join(path), directory.path().join("hermes"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, contents).unwrap();
        std::os::unix::fs::symlink(file, &link).unwrap();
        agent_at(&link, agents).is_some()
    }

    #[test]
    fn a_program_that_only_shares_a_name_is_no_agent() {
        let entry = |module| format!("#!/bin/python\nfrom {module} import main\nsys.argv[0] = x");
        let far_in = format!("\x7fELF{}hermes_cli", "\0".repeat(200_000));
        for (path, contents, expected) in [
            ("bin/hermes", "\x7fELF a JavaScript engine", false),
            ("bin/hermes", &entry("hermes.commands"), false),
            ("node_modules/hermes-engine/cli.js", "#!/bin/node", false),
            ("bin/hermes", &entry("hermes_cli.main"), true),
            ("bin/hermes", &far_in, true),
            ("node_modules/hermes-agent/cli.js", "#!/bin/node", true),
            ("bin/hermes", "#!/bin/sh\nexec \"$REAL\" \"$@\"", true),
            ("bin/mise", "\x7fELF a version manager", true),
            ("bin/hermes", "\x7fELF makeCWrapper", true),
        ] {
            assert_eq!(is_agent(path, contents, &Catalog::default()), expected, "{contents:.60}");
        }
    }

    #[test]
    fn a_manifest_that_lists_the_name_has_the_last_word() {
        let text = "[agent]\nkind = 'hermes'\nbinaries = ['hermes']".to_owned();
        let agents = Catalog::new(&[Source { name: "own".into(), text }]);
        assert!(is_agent("bin/hermes", "\x7fELF", &agents));
    }
}
