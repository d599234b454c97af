//! `recordings/usage` has a session with a subagent, a compaction, a resume and a fork. `logged.json`
//! is what the mock model gave for it, and `usage.txt` what each conversation's pane would show.

use std::fs;

use rekindle_agents::Catalog;
use rekindle_chat::usage::{Tally, is_recorded_in};
use rekindle_chat::{Listing, Transcript};
use rekindle_protocol::usage::Spent;

use crate::chats::copy_home;
use crate::folder;

#[test]
fn the_conversations_add_up_to_what_the_model_has_logged() {
    for agent in Catalog::default().all().iter().filter(|it| is_recorded_in(it.format())) {
        let recorded = folder(agent).join("recordings/usage");
        if agent.format() != Some(&agent.id) && !recorded.exists() {
            continue;
        }
        let home = tempfile::tempdir().unwrap();
        let _open_databases = copy_home(&recorded.join("home"), home.path());
        let (mut total, mut lines) = (Spent::default(), Vec::new());
        for found in Listing::default().scan(agent, home.path()) {
            let (transcript, mut tally) =
                (Transcript::at(agent, &found.view.id, found.file), Tally::default());
            tally.read(&transcript);
            let usage = tally.usage(None);
            tally.read(&transcript);
            assert_eq!(tally.usage(None), usage, "a second reading changed {}", transcript.id);
            let Some(usage) = usage else { continue };
            total += Spent { cost_usd: None, ..usage.spent };
            let quotas =
                String::from_iter(usage.quotas.iter().map(|it| format!("; {}", it.share())));
            let context = usage.context().unwrap_or("unknown".to_owned());
            lines.push(format!("{}: {}; context {context}{quotas}\n", transcript.id, usage.spent));
        }
        let logged = fs::read_to_string(recorded.join("logged.json")).unwrap();
        assert_eq!(total, serde_json::from_str(&logged).unwrap(), "of {}", agent.id);
        lines.sort();
        expect_test::expect_file![recorded.join("usage.txt")].assert_eq(&lines.concat());
    }
}
