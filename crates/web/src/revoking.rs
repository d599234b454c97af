//! Ends a pairing, whichever side asks: the device is cut off, its queued prompts are taken back,
//! and it can learn why.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use rekindle_model::PaneId;
use rekindle_protocol::methods::{
    LeftPrompt, ListPanes, Notify, Revocation, TakenBack, UnqueuePrompt,
};
use rekindle_protocol::view::Queued;
use rekindle_protocol::web::Farewell;
use rekindle_protocol::{Code, Error};
use serde::{Deserialize, Serialize};

use crate::devices::{Device, hash};
use crate::store::Stored;
use crate::{Shared, now, sender};

const MOST_FORMER: usize = 8;
/// Seconds for which prompts wait for their device. Their files are kept no longer.
const PROMPTS_KEPT: i64 = 7 * 24 * 3600;
/// For a host that has hung.
const PATIENCE: Duration = Duration::from_secs(5);

/// A device that was paired. Its token is now good for its farewell, and nothing else.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Former {
    token_hash: String,
    farewell: Farewell,
}

impl Stored {
    fn remove_device(&mut self, wanted: &str, farewell: Farewell) -> Result<Device, Error> {
        let device = self.devices.remove(self.index_of(wanted)?);
        self.former.insert(0, Former { token_hash: device.token_hash.clone(), farewell });
        self.former.truncate(MOST_FORMER);
        Ok(device)
    }

    fn farewell(&mut self, token_hash: &str) -> Option<&mut Farewell> {
        self.former.iter_mut().find(|it| it.token_hash == token_hash).map(|it| &mut it.farewell)
    }

    /// Drops the prompts whose time is over, and tells how long the next ones have left.
    fn expire_prompts(&mut self, now: i64) -> Option<Duration> {
        let waiting = self.former.iter_mut().filter_map(|Former { farewell, .. }| {
            let left = farewell.time + PROMPTS_KEPT - now;
            if left <= 0 {
                farewell.prompts.clear();
            }
            (!farewell.prompts.is_empty()).then_some(left.unsigned_abs())
        });
        waiting.min().map(Duration::from_secs)
    }
}

impl Shared {
    /// It runs to its end even if the caller leaves.
    pub(crate) async fn revoke(
        self: Arc<Self>,
        wanted: String,
        unpaired_itself: bool,
    ) -> Result<Revocation, Error> {
        let revoking = tokio::spawn(async move {
            let _under_way = self.revoking.read().await;
            let farewell = Farewell { unpaired_itself, time: now(), prompts: Vec::new() };
            let device = self.store.edit(|it| it.remove_device(&wanted, farewell))??;
            let prompts = self.take_back_all(&device).await?;
            // The caller is to get the prompts even if they cannot be stored.
            _ = self.store.edit(|it| {
                it.farewell(&device.token_hash).map(|it| it.prompts.clone_from(&prompts))
            });
            tokio::spawn(self.clone().expire_prompts());
            Ok(Revocation { device: device.view(), prompts })
        });
        revoking.await.map_err(|cause| Error::failed("revoke the device", cause))?
    }

    pub(crate) async fn farewell(&self, token: &str) -> Result<Option<Farewell>, Error> {
        let _none_under_way = self.revoking.write().await;
        Ok(self.store.read()?.farewell(&hash(token)).cloned())
    }

    /// For a device that has stored them. Returns `None` if the token has no farewell.
    pub(crate) fn forget_prompts(&self, token: &str) -> Result<Option<()>, Error> {
        self.store.edit(|stored| stored.farewell(&hash(token)).map(|it| it.prompts.clear()))
    }

    /// Runs for as long as a farewell has prompts.
    pub(crate) async fn expire_prompts(self: Arc<Self>) {
        while let Ok(Some(left)) = self.store.edit(|it| it.expire_prompts(now())) {
            tokio::time::sleep(left).await;
        }
    }

    async fn take_back_all(&self, device: &Device) -> Result<Vec<LeftPrompt>, Error> {
        let (panes, sender) = (self.upstream()?.call(ListPanes {}).await?, sender(&device.id));
        let queued = panes.iter().flat_map(|pane| pane.queue.iter().map(|it| (pane.id, it)));
        let own = queued.filter(|(_, it)| it.sender.as_ref() == Some(&sender));
        let prompts = join_all(own.map(|(pane, it)| self.take_back(pane, it))).await;
        for LeftPrompt { pane, problem, .. } in &prompts {
            let Some(problem) = problem else { continue };
            let title = format!("{pane} may still get a prompt from {}", device.name);
            let body = format!("it could not be taken back when the pairing ended: {problem}");
            // With its pane, it would go to that pane's host, which may be what is away.
            let pane = pane.host.is_none().then(|| pane.to_string());
            _ = self.upstream()?.call(Notify { pane, title, body }).await;
        }
        Ok(prompts)
    }

    async fn take_back(&self, pane: PaneId, queued: &Queued) -> LeftPrompt {
        let key = queued.key.clone();
        let params = UnqueuePrompt { pane: pane.to_string(), key: key.clone() };
        let taking = tokio::time::timeout(PATIENCE, async { self.upstream()?.call(params).await });
        let silent = |_| Err(Error::new(Code::Timeout, "its pane did not answer", "look at it"));
        match taking.await.unwrap_or_else(silent) {
            Ok(TakenBack { text, attachments }) => {
                LeftPrompt { pane, key, text, attachments, problem: None }
            }
            Err(error) => {
                let Queued { text, attachments, .. } = queued.clone();
                LeftPrompt { pane, key, text, attachments, problem: Some(error.message) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_that_no_device_fetches_go_after_a_week() {
        let prompts = r#"[{"pane":"p1","key":"k","text":"words"}]"#;
        let prompts = serde_json::from_str(prompts).unwrap();
        let mut stored = Stored::default();
        let token_hash = hash(&stored.pair("phone", false, [1; 32], 0));
        stored
            .remove_device("phone", Farewell { unpaired_itself: false, time: 0, prompts })
            .unwrap();
        assert_eq!(stored.expire_prompts(PROMPTS_KEPT - 9), Some(Duration::from_secs(9)));
        assert_eq!(stored.expire_prompts(PROMPTS_KEPT), None);
        assert_eq!(stored.farewell(&token_hash).unwrap().prompts, []);
    }
}
