//! The roles that no person types. They are chosen before any parser or runtime starts, because
//! there is a keeper for every pane and a hook for every event.

use std::io::{self, Write};
use std::process::ExitCode;

use rekindle_agents::base_name;
use rekindle_agents::environment::SHIMS;
use rekindle_agents::escaped::from_os;
use rekindle_os as os;
use rekindle_pane::launcher::{self, Order};
use rekindle_pane::{hook, keeper, shell};
use rekindle_protocol::Paths;

/// `None` if the command line is for the client.
pub(crate) fn run_internal() -> Option<ExitCode> {
    let (argv, path): (Vec<_>, _) =
        (std::env::args_os().map(from_os).collect(), from_os(os::program::invoked_path()));
    if path.rsplit('/').nth(1) == Some(SHIMS) && !argv.is_empty() {
        return Some(launcher::shim(base_name(&path), &argv, None));
    }
    let words: Vec<_> = argv.into_iter().skip(1).skip_while(|word| word == "--json").collect();
    let (role, rest) = words.split_first()?;
    let result = match (role.as_str(), rest) {
        ("hook", [help]) if help == "--help" || help == "-h" => return None,
        ("hook", words) => {
            if let [agent, event, ..] = words {
                hook::run(agent, event);
            }
            Ok(())
        }
        ("keeper", []) => keeper::run(),
        ("popup", []) => keeper::popup::run(),
        ("launch", words) => launcher::run(Order::from_words(words)?),
        ("run", argv @ [program, ..]) => return Some(launcher::shim(program, argv, None)),
        ("shell", [callback, words @ ..]) => return call_back(callback, &words.join(" ")),
        ("environment", []) => writeln!(io::stdout(), "{}", rekindle_server::environment_report()),
        ("remote", [version, words @ ..]) => return Some(crate::remote::serve(version, words)),
        ("serve", []) => return Some(serve(false)),
        ("serve", [how]) if how == "anew" => return Some(serve(true)),
        _ => return None,
    };
    Some(match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) if cause.kind() == io::ErrorKind::Interrupted => ExitCode::FAILURE,
        Err(cause) => {
            _ = writeln!(io::stderr(), "rekindle {role}: {cause}");
            ExitCode::FAILURE
        }
    })
}

/// The hooks of a pane's shell. Like an agent's, they never fail.
fn call_back(callback: &str, words: &str) -> Option<ExitCode> {
    let status = match callback {
        "prompt" => shell::prompt(words),
        "resume" => shell::resume(words),
        "typed" => shell::typed(),
        _ => return None,
    };
    Some(status.unwrap_or_default())
}

/// Whoever starts the server reads one line: empty when it is ready, or else the error as JSON.
fn serve(is_anew: bool) -> ExitCode {
    let served = Paths::from_env()
        .and_then(|paths| rekindle_server::run(paths, is_anew, || _ = writeln!(io::stdout())));
    let Err(error) = served else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "{error}");
    _ = writeln!(io::stdout(), "{}", serde_json::json!(error));
    ExitCode::FAILURE
}
