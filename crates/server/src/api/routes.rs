//! The table of methods. A function's parameters say which one it is.

use std::pin::Pin;

use rekindle_model::text::one_line;
use rekindle_protocol::Method;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::*;
use crate::server::Shared;

type Pending = Pin<Box<dyn Future<Output = Answer<(Box<RawValue>, Then)>> + Send>>;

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
        .method(conversations::forget)
        .method(new::new_pane)
        .method(panes::list)
        .method(panes::show)
        .method(panes::rename)
        .method(panes::close)
        .method(panes::report_session)
        .method(resume::resume)
        .method(resume::redeem)
        .method(answer::answer)
        .method(fork::fork)
        .method(explain::explain)
        .method(agents::list)
        .method(agents::install)
        .method(doctor::doctor)
        .method(task::new_task)
        .method(task::list)
        .method(task::diff)
        .method(task::merge)
        .method(task::pull_request)
        .method(task::reset)
        .method(task::remove)
        .method(task::list_removed)
        .method(task::restore)
        .method(task::purge)
        .method(task::trust)
        .method_then(terminal::attach)
        .method(terminal::read)
        .method(terminal::history)
        .method(terminal::send)
        .method(terminal::keys)
        .method(prompt::prompt)
        .method(prompt::queue::add)
        .method(prompt::queue::remove)
        .method(prompt::go_on)
        .method(interrupt::interrupt)
        .method(wait::until)
        .method(wait::turn)
        .method(wait::output)
        .method(inbox::list)
        .method(inbox::notify)
        .method(inbox::seen)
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
        .method(web::revoke)
}

/// A request, on its way to its function.
struct Route {
    server: Shared,
    method: String,
    params: Map<String, Value>,
    found: Option<Pending>,
}

pub(super) fn route(server: Shared, method: String, params: Map<String, Value>) -> Answer<Pending> {
    let route = visit_all(Route { server, method, params, found: None });
    route.found.ok_or_else(|| {
        let message = format!("there is no method {:?}", one_line(&route.method));
        let hint = "if Rekindle was upgraded, run `rekindle server restart`";
        Error::new(Code::UnknownMethod, message, hint)
    })
}

impl Visit for Route {
    fn method_then<M: Method + Send + 'static, F>(
        mut self,
        handle: impl FnOnce(Shared, M) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Answer<(M::Reply, Then)>> + Send + 'static,
    {
        if self.method == M::NAME {
            let (server, params) = (self.server.clone(), std::mem::take(&mut self.params));
            self.found = Some(Box::pin(async move {
                let params =
                    serde_json::from_value(params.into()).map_err(connection::malformed)?;
                let (reply, then) = handle(server, params).await?;
                Ok((connection::encode(&reply)?, then))
            }));
        }
        self
    }
}
