//! The real agents, against a mock model.

/// Each test runs where there is no network.
macro_rules! real {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        fn $name() {
            rekindle_testkit::in_private_network(|| $body);
        }
    )*};
}

mod all;
mod as_it_was;
mod automation;
mod chat;
mod claude_and_codex;
mod installed;
mod limits;
mod page;
mod pictures;
mod sleep;
mod starting;
mod tasks;
mod tui;
mod typing;
mod usage;

use rekindle_testkit::{Instance, MockModel};

const CLAUDE: &str = "claude --permission-mode manual";

fn with_agents() -> (Instance, MockModel) {
    let mut instance = Instance::default();
    let model = MockModel::serve(&mut instance, &["claude", "codex", "opencode", "gemini", "pi"]);
    (instance, model)
}
