//! OpenCode and Pi have no hooks, so a plugin of ours calls them.

use serde_json::json;

use super::{Arming, HOOK_FILES, HookSetup, is_hook_file};
use crate::environment::Environment;
use crate::grammar::{Invocation, Part};

const SHARED: (&str, &str) = ("hook.ts", include_str!("../../plugins/hook.ts"));
const OPENCODE: (&str, &str) = ("opencode.ts", include_str!("../../plugins/opencode.ts"));
const PI: (&str, &str) = ("pi.ts", include_str!("../../plugins/pi.ts"));

/// Either of two variables adds a config. One that the user has set is left to them.
pub(super) fn arm_opencode(
    argv: &[String],
    environment: &Environment,
    setup: &HookSetup<'_>,
) -> Option<Arming> {
    let folder = format!("opencode/{HOOK_FILES}");
    let directory = format!("{}/{folder}", setup.directory);
    let is_free = |name| environment.get(name).is_none_or(|it| it.is_empty() || is_hook_file(it));
    let routes = [
        ("OPENCODE_TUI_CONFIG", format!("{directory}/tui.json")),
        ("OPENCODE_CONFIG_DIR", directory.clone()),
    ];
    let (name, value) = routes.into_iter().find(|(name, _)| is_free(*name))?;
    let config = json!({ "plugin": [format!("{directory}/{}", OPENCODE.0)] }).to_string();
    Some(Arming {
        argv: argv.to_vec(),
        variables: [(name.to_owned(), value)].into(),
        files: files(&folder, &[SHARED, OPENCODE, ("tui.json", &config)]),
    })
}

pub(super) fn arm_pi(invocation: &Invocation<'_>, setup: &HookSetup<'_>) -> Arming {
    let folder = format!("pi/{HOOK_FILES}");
    let injected = vec!["-e".to_owned(), format!("{}/{folder}/{}", setup.directory, PI.0)];
    Arming {
        argv: invocation.with_injected(injected, |item| item.part == Part::Injected),
        files: files(&folder, &[SHARED, PI]),
        ..Arming::default()
    }
}

fn files(folder: &str, files: &[(&str, &str)]) -> Vec<(String, String)> {
    files.iter().map(|&(name, text)| (format!("{folder}/{name}"), text.to_owned())).collect()
}
