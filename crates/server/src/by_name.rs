//! What requests that name the same thing share, for as long as one of them is at it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as Turn, OnceCell, OwnedMutexGuard};

use crate::Answer;
use crate::background::to_the_end;

pub(crate) struct ByName<T>(Mutex<HashMap<String, Weak<T>>>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> ByName<T> {
    fn of(&self, name: &str) -> Arc<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, it| it.strong_count() > 0);
        let shared = all.get(name).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(name.to_owned(), Arc::downgrade(&shared));
        shared
    }
}

/// One lock for each name, so that work that hangs holds up nothing else.
pub(crate) type Locks = ByName<Turn<()>>;

impl Locks {
    pub(crate) async fn lock(&self, name: &str) -> OwnedMutexGuard<()> {
        self.of(name).lock_owned().await
    }

    pub(crate) fn try_lock(&self, name: &str) -> Option<OwnedMutexGuard<()>> {
        self.of(name).try_lock_owned().ok()
    }
}

/// The requests that are being carried out, by their callers' keys.
pub(crate) type UnderWay<T> = ByName<OnceCell<Answer<T>>>;

impl<T: Clone + Send + Sync + 'static> UnderWay<T> {
    /// Runs `work`, unless a request with this key is under way. Then that one's answer is the answer.
    pub(crate) async fn join(
        &self,
        key: Option<&str>,
        work: impl Future<Output = Answer<T>> + Send + 'static,
    ) -> Answer<T> {
        let Some(answer) = key.map(|key| self.of(key)) else { return work.await };
        to_the_end(async move { answer.get_or_init(|| work).await.clone() }).await
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn a_request_shares_the_answer_of_one_whose_caller_has_left() {
        let under_way = UnderWay::default();
        let ((begin, begun), (finish, finished)) = (oneshot::channel(), oneshot::channel());
        let slow = async move {
            _ = begin.send(());
            Ok(finished.await.unwrap())
        };
        tokio::select! {
            _ = under_way.join(Some("a"), slow) => unreachable!(),
            _ = begun => {}
        }
        assert_eq!(under_way.join(Some("b"), async { Ok("other") }).await, Ok("other"));
        let again = under_way.join(Some("a"), async { Ok("second") });
        let (answer, _) = tokio::join!(biased; again, async { finish.send("first") });
        assert_eq!(answer, Ok("first"));
        assert_eq!(under_way.join(Some("a"), async { Ok("third") }).await, Ok("third"));
    }
}
