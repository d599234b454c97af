//! Passes a new `history_lines` on to the keepers that run, and starts new `[[on]]` entries. All else
//! is read when it is needed.

use rekindle_protocol::stream::Control;

use super::Watch;
use crate::link::Link;
use crate::reactions;
use crate::server::Shared;

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    let mut told = None;
    loop {
        watch.files.follow([server.paths.config_file().as_path()]);
        reactions::follow_config(&server);
        let lines = server.config().history_lines;
        if told.replace(lines).is_some_and(|before| before != lines) {
            let panes: Vec<_> = server.state().slots.keys().copied().collect();
            for pane in panes {
                if let Ok(Some(mut link)) = Link::open(&server, pane).await {
                    _ = link.write(Control::KeepHistory { lines: lines.into() }).await;
                }
            }
        }
        watch.changed().await;
        tokio::time::sleep(rekindle_config::SETTLING).await;
    }
}
