//! Passes a new `history_lines` on to the keepers that run, and starts new `[[on]]` entries. All else
//! is read when it is needed.

use rekindle_protocol::stream::Control;

use super::Watch;
use crate::link::Link;
use crate::reactions;
use crate::server::Shared;

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    // History that was turned off while no server ran must go too.
    let mut told = Some(server.config().history_lines).filter(|&lines| lines > 0);
    loop {
        watch.files.follow([server.paths.config_file().as_path()]);
        reactions::follow_config(&server);
        let lines = server.config().history_lines;
        if told.replace(lines) != Some(lines) {
            let panes: Vec<_> = server.state().slots.keys().copied().collect();
            for pane in panes {
                if let Ok(Some(mut link)) = Link::open(&server, pane).await {
                    _ = link.write(Control::KeepHistory { lines: lines.into() }).await;
                } else if lines == 0 {
                    server.files.pane(pane).scrolled().erase();
                }
            }
        }
        watch.changed().await;
        tokio::time::sleep(rekindle_config::SETTLING).await;
    }
}
