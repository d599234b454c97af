//! Passes a new `history_lines` on to the keepers that run, starts new `[[on]]` entries, and follows
//! `sleep_after`. All else is read when it is needed.

use rekindle_protocol::stream::Control;

use super::{Watch, bedtimes};
use crate::panes::Owner;
use crate::reactions;
use crate::server::Shared;

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    // History that was turned off while no server ran must go too.
    let mut told = Some(server.config().history_lines).filter(|&lines| lines > 0);
    loop {
        watch.files.follow([server.paths.config_file().as_path()]);
        reactions::follow_config(&server).await;
        let lines = server.config().history_lines;
        if told.replace(lines) != Some(lines) {
            for owner in
                server.world().ids().into_iter().filter_map(|id| Owner::of(&server, id).ok())
            {
                if let Ok(Some(mut link)) = owner.link().await {
                    _ = link.write(Control::KeepHistory { lines: lines.into() }).await;
                } else if lines == 0 {
                    server.files.pane(owner.id).scrolled().erase();
                }
            }
        }
        tokio::select! {
            _ = watch.changed() => {}
            () = bedtimes::follow(&server) => {}
        }
        tokio::time::sleep(rekindle_config::SETTLING).await;
    }
}
