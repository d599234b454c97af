//! What is pushed to which device, and what a push service's answer means for its subscription.

use axum::http::Uri;
use futures_util::future::join_all;
use rekindle_model::NoticeKind;
use rekindle_protocol::web::{Push, Subscription};
use rekindle_protocol::{Code, Error};
use tokio_util::sync::CancellationToken;

use super::post::{Post, Refusal};
use super::sealing::Signer;
use super::{Parcel, is_urgent};
use crate::devices::Device;
use crate::store::Store;

/// Push services take 4 KiB, of which the encryption needs a little.
const LONGEST: usize = 3900;

#[derive(Default)]
pub(super) struct Pushed {
    /// The ids of the devices whose push service took it.
    pub(super) reached: Vec<String>,
    problems: Vec<String>,
}

/// A device that has asked for pushes.
struct Subscriber<'a> {
    store: &'a Store,
    id: String,
    is_read_only: bool,
    subscription: Subscription,
}

impl Pushed {
    /// `None` if no device has asked for pushes.
    pub(super) fn outcome(&self) -> Option<Result<(), String>> {
        match self.problems.as_slice() {
            [] => (!self.reached.is_empty()).then_some(Ok(())),
            problems => Some(Err(problems.join("; "))),
        }
    }
}

pub(super) async fn send(
    store: &Store,
    parcel: &Parcel<'_>,
    is_on: bool,
    stop: &CancellationToken,
) -> Pushed {
    let (subscribers, mut pushed) = (Subscriber::all(store), Pushed::default());
    if !is_on {
        pushed.problems.extend(subscribers.first().map(|_| "the web endpoint is off".to_owned()));
        return pushed;
    }
    let (push, is_urgent) = (announcement(parcel), is_urgent(parcel.notification));
    let sent = join_all(subscribers.iter().map(|it| it.send(&push, is_urgent, stop))).await;
    for (Subscriber { id, .. }, sent) in subscribers.into_iter().zip(sent) {
        match sent {
            Ok(()) => pushed.reached.push(id),
            Err(problem) => pushed.problems.push(format!("for {id}, {problem}")),
        }
    }
    pushed
}

/// A device that misses this stops showing the notification at its next push, or when its page opens.
pub(super) async fn withdraw(store: &Store, parcel: &Parcel<'_>, devices: &[String]) {
    let (announced, never) = (announcement(parcel), CancellationToken::new());
    let title = "No longer waiting".to_owned();
    let push = Push { title, body: announced.title, read: true, ..announced };
    let mut subscribers = Subscriber::all(store);
    subscribers.retain(|it| devices.contains(&it.id) && !is_apples(&it.subscription.endpoint));
    join_all(subscribers.iter().map(|it| it.send(&push, false, &never))).await;
}

/// It is tried only once, because someone waits for the outcome.
pub(crate) async fn test(store: &Store, device: &Device) -> Result<(), Error> {
    let off = || Error::new(Code::Usage, "notifications are off", "turn them on first");
    let subscriber = Subscriber::of(store, device.clone()).ok_or_else(off)?;
    let push = Push {
        id: "test".to_owned(),
        pane: None,
        kind: NoticeKind::Message,
        title: "Notifications work".to_owned(),
        body: format!("This is a test from Rekindle on {}.", crate::machine_name()),
        read: false,
        withdrawn: Vec::new(),
    };
    let sent = subscriber.note(subscriber.post(&push, true)?.send_once().await);
    sent.map_err(|problem| Error::new(Code::Failed, problem, "try again"))
}

/// WebKit ends a subscription at the third push that shows nothing, and a notification does not
/// replace another there. So a withdrawal would only be one notification more.
fn is_apples(endpoint: &str) -> bool {
    endpoint.parse::<Uri>().is_ok_and(|it| it.host().is_some_and(|it| it.ends_with(".apple.com")))
}

/// Whether the subscription has ended, and what its device may know of the reason.
fn meaning(refusal: &Refusal, is_read_only: bool) -> (bool, String) {
    match refusal {
        Refusal::Status(status @ (401 | 403)) => {
            (true, format!("the push service refuses this machine (status {status})"))
        }
        Refusal::Status(status @ (404 | 410)) => {
            (true, format!("the push service has ended the subscription (status {status})"))
        }
        // A device chooses its endpoint, so the reason would tell it what this machine can reach.
        _ if is_read_only => {
            (false, "the push service did not take it; the server's log says why".to_owned())
        }
        _ => (false, format!("the push service did not take it, as {refusal}")),
    }
}

fn announcement(Parcel { notification, recently_read, .. }: &Parcel) -> Push {
    let mut push = Push {
        id: notification.id.to_string(),
        pane: notification.pane,
        kind: notification.notice.kind,
        title: notification.notice.title.clone(),
        body: notification.notice.body.clone(),
        read: false,
        withdrawn: recently_read.clone(),
    };
    while serde_json::json!(push).to_string().len() > LONGEST && push.withdrawn.pop().is_some() {}
    push
}

impl<'a> Subscriber<'a> {
    fn of(store: &'a Store, device: Device) -> Option<Self> {
        let Device { id, is_read_only, subscription, .. } = device;
        Some(Self { store, id, is_read_only, subscription: subscription? })
    }

    fn all(store: &'a Store) -> Vec<Self> {
        let devices = store.read().unwrap_or_default().devices;
        devices.into_iter().filter_map(|it| Self::of(store, it)).collect()
    }

    fn post(&self, push: &Push, is_urgent: bool) -> Result<Post, Error> {
        Signer::load(self.store)?.post(&self.subscription, push, is_urgent)
    }

    async fn send(
        &self,
        push: &Push,
        is_urgent: bool,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        self.note(self.post(push, is_urgent).map_err(|it| it.message)?.send(stop).await)
    }

    /// Keeps the outcome with the device, whose page shows it.
    fn note(&self, sent: Result<(), Refusal>) -> Result<(), String> {
        let (has_ended, problem) = match sent {
            Ok(()) => (false, None),
            Err(Refusal::Stopped) => return Err(Refusal::Stopped.to_string()),
            Err(refusal) => {
                tracing::warn!("a push for {} failed, as {refusal}", self.id);
                let (has_ended, problem) = meaning(&refusal, self.is_read_only);
                (has_ended, Some(problem))
            }
        };
        // The push has its outcome even if that cannot be stored.
        _ = self.store.edit(|stored| {
            stored.change_device(&self.id, |device| {
                // The browser may have subscribed anew meanwhile.
                if device.subscription.as_ref() == Some(&self.subscription) {
                    device.subscription.take_if(|_| has_ended);
                    device.push_problem.clone_from(&problem);
                }
            });
        });
        problem.map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_device_cannot_tell_one_failure_from_another() {
        let refused = Refusal::Unreachable("Connection refused".to_owned());
        assert!(meaning(&refused, false).1.ends_with("Connection refused"));
        for other in [Refusal::Silent, Refusal::Status(500)] {
            assert_eq!(meaning(&refused, true), meaning(&other, true));
        }
    }

    #[test]
    fn only_apples_service_gets_no_withdrawal() {
        assert!(is_apples("https://web.push.apple.com/QGuQ"));
        assert!(!is_apples("https://fcm.googleapis.com/fcm/send/web.push.apple.com"));
        assert!(!is_apples("https://updates.push.services.mozilla.com/wpush/v2/gAAA"));
    }
}
