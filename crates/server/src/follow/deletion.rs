//! Tells when the state directory, or a part that no restart could do without, has been deleted.

use std::path::PathBuf;
use std::time::Duration;

use super::Watch;
use crate::deletion;
use crate::server::Shared;

/// The program that is deleting the files gets this long to finish.
const SETTLING: Duration = Duration::from_millis(200);

pub(crate) async fn until_deleted(server: &Shared) {
    let Ok(mut watch) = Watch::new() else { return std::future::pending().await };
    let (files, state) = (&server.files, &server.paths.state);
    let places = [state.clone(), state.join("rekindle.db"), files.program(), files.all_panes()];
    loop {
        watch.files.follow(places.iter().map(PathBuf::as_path));
        if deletion::has_happened(server) {
            return tokio::time::sleep(SETTLING).await;
        }
        watch.changed().await;
    }
}
