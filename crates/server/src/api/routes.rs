//! The table of methods. A function's parameters say which one it is.

use rekindle_model::text::one_line;
use rekindle_protocol::{Code, Device, Error, Method, Remedy, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::connection::{encode, malformed};
use super::*;
use crate::background::{Boxed, within};
use crate::hosts::{Forwarded, Reply};
use crate::panes::{answering, arming, await_saves, forking, resuming, sleeping};
use crate::server::Shared;
use crate::{
    Answer, attachments, chat, conversations, doctor, journals, projects, review, tasks, waits,
};

type Pending = Boxed<'static, Answer<(Box<RawValue>, Then)>>;

/// Something that is shown every method.
pub(super) trait Visit: Sized {
    fn method_then<M: Method + Send + 'static, F>(
        self,
        handle: impl FnOnce(Shared, M) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Answer<(M::Reply, Then)>> + Send + 'static;

    fn method<M: Method + Send + 'static, F>(self, handle: fn(Shared, M) -> F) -> Self
    where
        F: Future<Output = Answer<M::Reply>> + Send + 'static,
    {
        self.method_then(move |server, params| async move {
            Ok((handle(server, params).await?, Then::NextRequest))
        })
    }
}

pub(super) fn visit_all<V: Visit>(visitor: V) -> V {
    visitor
        .method(control::status)
        .method_then(control::stop)
        .method(control::take_restored)
        .method(control::set_palette)
        .method(layout::get)
        .method(layout::focus)
        .method(layout::move_pane)
        .method(layout::edit_tab)
        .method(layout::rename_workspace)
        .method(chat::read)
        .method(conversations::list)
        .method(conversations::show)
        .method(conversations::read)
        .method(conversations::forget)
        .method(conversations::search)
        .method(conversations::usage::sum)
        .method(projects::list)
        .method(panes::new)
        .method(panes::list)
        .method(panes::show)
        .method(panes::rename)
        .method(panes::close)
        .method(panes::report_session)
        .method(resuming::resume)
        .method(resuming::redeem)
        .method(sleeping::sleep)
        .method(sleeping::wake)
        .method(answering::answer)
        .method(forking::fork)
        .method(explain::explain)
        .method(agents::list)
        .method(agents::install)
        .method(arming::arm)
        .method(doctor::doctor)
        .method(tasks::new_task)
        .method(tasks::list)
        .method(tasks::show)
        .method(tasks::diff)
        .method(tasks::merge)
        .method(tasks::pull_request)
        .method(tasks::sync)
        .method(tasks::checks)
        .method(prompts::fix_task)
        .method(tasks::reopen)
        .method(tasks::reset)
        .method(tasks::remove)
        .method(tasks::remove_merged)
        .method(tasks::list_removed)
        .method(tasks::restore)
        .method(tasks::purge)
        .method(tasks::trust)
        .method(review::diff)
        .method(review::undo)
        .method(review::paint)
        .method(review::read)
        .method(review::edit)
        .method(review::send)
        .method_then(terminal::attach)
        .method_then(popups::open)
        .method(terminal::read)
        .method(terminal::history)
        .method(terminal::send)
        .method(terminal::keys)
        .method(attachments::upload)
        .method(prompts::prompt)
        .method(prompts::queue)
        .method(prompts::unqueue)
        .method(prompts::go_on)
        .method(prompts::go_on_at)
        .method(prompts::interrupt)
        .method(waits::until)
        .method(waits::turn)
        .method(waits::output)
        .method(inbox::list)
        .method(inbox::notify)
        .method(inbox::seen)
        .method(inbox::read)
        .method(inbox::seen_all)
        .method_then(inbox::follow)
        .method(hosts::add)
        .method(hosts::remove)
        .method(hosts::list)
        .method(terminal::audience)
        .method(web::start)
        .method(web::stop)
        .method(web::status)
        .method(web::pair)
        .method(web::devices)
        .method(web::rename)
        .method(web::revoke)
}

/// A request, on its way to its function.
struct Dispatch {
    server: Shared,
    request: Request,
    found: Option<Pending>,
}

pub(super) fn dispatch(server: Shared, request: Request) -> Answer<Pending> {
    let Dispatch { request, found, .. } = visit_all(Dispatch { server, request, found: None });
    found.ok_or_else(|| {
        if request.device.is_some() {
            return Error::not_for_devices();
        }
        let message = format!("there is no method {:?}", one_line(&request.method));
        let hint = Remedy::restart_server().after("Rekindle may have been upgraded");
        Error::new(Code::UnknownMethod, message, hint)
    })
}

impl Visit for Dispatch {
    fn method_then<M: Method + Send + 'static, F>(
        mut self,
        handle: impl FnOnce(Shared, M) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Answer<(M::Reply, Then)>> + Send + 'static,
    {
        if self.request.method == M::NAME {
            let server = self.server.clone();
            let params = admit(std::mem::take(&mut self.request.params), &self.request.device);
            self.found = Some(Box::pin(async move {
                let mut params: M = params?;
                if let Some(request) = Forwarded::of(&server, &mut params)? {
                    return forward(&server, request).await;
                }
                journals::catch_up(&server).await;
                await_saves(&server).await;
                let (reply, then) = handle(server, params).await?;
                Ok((encode(&reply)?, then))
            }));
        }
        self
    }
}

/// Parses the parameters, and limits a device's request to what the method's definition allows.
fn admit<M: Method>(params: Map<String, Value>, device: &Option<Device>) -> Answer<M> {
    device.iter().try_for_each(|device| M::ACCESS.admit(device))?;
    let mut params: M = serde_json::from_value(params.into()).map_err(malformed)?;
    if let Some(device) = device {
        params.clear_local();
        params.set_sender(&device.sender);
    }
    Ok(params)
}

async fn forward<R: Serialize + DeserializeOwned>(
    server: &Shared,
    request: Forwarded<R>,
) -> Answer<(Box<RawValue>, Then)> {
    Ok(match within(request.timeout_ms, "its host", request.answer()).await? {
        Reply::Plain(reply) => (encode(&reply)?, Then::NextRequest),
        Reply::WholeLayout => (encode(&server.world().whole_layout())?, Then::NextRequest),
        Reply::Stream(reply, stream) => (encode(&reply)?, Then::Join(stream)),
    })
}

#[cfg(test)]
mod tests {
    use rekindle_protocol::methods::{ListPanes, QueuePrompt, ServerStop};
    use serde_json::json;

    use super::*;

    fn from_device<M: Method>(params: Value, read_only: bool) -> Result<Value, Code> {
        let device = Device { sender: "phone".to_owned(), read_only };
        let admitted = admit::<M>(serde_json::from_value(params).unwrap(), &Some(device));
        admitted.map(|params| json!(params)).map_err(|error| error.code)
    }

    #[test]
    fn a_device_gets_only_the_access_that_a_method_gives() {
        let prompt = json!({ "pane": "p1", "text": "hi", "key": "k", "sender": "another" });
        assert_eq!(from_device::<ListPanes>(json!({}), true), Ok(json!({})));
        assert_eq!(from_device::<QueuePrompt>(prompt.clone(), true), Err(Code::Forbidden));
        assert_eq!(from_device::<QueuePrompt>(prompt, false).unwrap()["sender"], "phone");
        assert_eq!(from_device::<ServerStop>(json!({}), false), Err(Code::Forbidden));
    }

    /// Gives each method an `env`, and sees that its definition lists that as local.
    struct LocalEnv;

    impl Visit for LocalEnv {
        fn method_then<M: Method, F>(self, _: impl FnOnce(Shared, M) -> F) -> Self {
            let mut params = json!(M::default());
            params["env"] = json!({ "PATH": "/elsewhere" });
            let mut params: M = serde_json::from_value(params).unwrap();
            params.clear_local();
            assert!(!json!(params).to_string().contains("elsewhere"), "{}", M::NAME);
            self
        }
    }

    #[test]
    fn no_environment_comes_from_a_device_or_goes_to_a_host() {
        visit_all(LocalEnv);
    }
}
