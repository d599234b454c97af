use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rekindle_protocol::{Error, Paths};

use super::server::Server;
use super::{Done, attach, up};
use crate::output::Output;
use crate::session::Session;

const FILES: [(&str, &str); 4] = [
    ("config/agents/demo-agent.toml", include_str!("demo-agent.toml")),
    ("demo/demo-agent", include_str!("demo-agent.sh")),
    ("demo/guide", include_str!("guide.sh")),
    ("demo/rekindle-up.toml", include_str!("rekindle-up.toml")),
];

/// Try Rekindle with a few scripted agents, in an instance that is deleted when you leave
#[derive(clap::Args)]
pub(crate) struct Demo;

impl Demo {
    pub(crate) fn run(self, caller: &Session) -> Done {
        attach::require_terminal()?;
        let failed = |cause| Error::failed("set the demo up", cause);
        let mut home =
            tempfile::Builder::new().prefix("rekindle-demo-").tempdir().map_err(failed)?;
        let root =
            write_files(home.path()).and_then(|()| home.path().canonicalize()).map_err(failed)?;
        let session = Session {
            has_deadline: false,
            paths: Paths::under(root.clone()),
            out: Output { json: false },
            reached: caller.reached,
            via: None,
        };
        let shown = up::open(&session, root.join("demo/rekindle-up.toml"))
            .and_then(|_| attach::show(&session, None));
        Server::Stop.run(&session)?;
        // A real task may have been made in it, and its work is the user's.
        let has_tasks =
            fs::read_dir(session.paths.state.join("worktrees")).is_ok_and(|it| it.count() > 0);
        home.disable_cleanup(has_tasks);
        drop(home);
        shown?;
        let left = if has_tasks {
            format!("its tasks are kept in {}", root.display())
        } else {
            "nothing of it is left".to_owned()
        };
        session
            .out
            .print_raw(format!("The demo is over, and {left}. `rekindle` opens your own.\n"));
        super::SUCCESS
    }
}

fn write_files(home: &Path) -> io::Result<()> {
    FILES.into_iter().try_for_each(|(name, text)| {
        let path = home.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, text)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))
    })
}
