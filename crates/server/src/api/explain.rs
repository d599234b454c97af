//! `pane.explain`.

use rekindle_model::Record;
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Explain, Explanation};

use crate::Answer;
use crate::panes::Owner;
use crate::server::Shared;

const MOST_EVIDENCE: usize = 20;
const MOST_NOTIFICATIONS: u32 = 5;

pub(super) async fn explain(server: Shared, params: Explain) -> Answer<Explanation> {
    let id = server.find(&params.pane)?;
    let records = server.files.pane(id).journal().recent();
    let records = records.map_err(|cause| Error::failed("read the journal", cause))?;
    let mut evidence: Vec<_> =
        records.iter().rev().filter_map(Record::evidence).take(MOST_EVIDENCE).collect();
    evidence.reverse();
    let notifications =
        server.store.read(move |db| db.last_notifications(id, MOST_NOTIFICATIONS)).await?;
    Ok(Explanation {
        stays_awake: Owner::of(&server, id)?.why_awake().await,
        pane: server.view(id)?,
        cause: server.pane(id)?.news.cause.clone(),
        evidence,
        notifications,
    })
}
