//! The public protocol's methods, one function each.

mod agents;
mod answer;
mod chat;
mod connection;
mod control;
mod conversations;
mod doctor;
mod explain;
mod fork;
mod inbox;
mod layout;
mod new;
mod panes;
mod prompt;
mod resume;
mod task;
mod terminal;
mod wait;

use std::pin::Pin;
use std::time::Duration;

pub(crate) use connection::accept;
pub(crate) use prompt::continue_unasked;
use rekindle_protocol::{Code, Error, Method};
use serde_json::{Map, Value};

use crate::link::Link;
use crate::server::Shared;

type Answer<T> = Result<T, Error>;
type Pending = Pin<Box<dyn Future<Output = Answer<(Value, Then)>> + Send>>;

/// What becomes of the connection after the reply.
enum Then {
    NextRequest,
    Events { after: i64 },
    HandOver(Box<Link>),
    ExitServer,
}

/// A request, on its way to the function whose parameters bear its method's name.
struct Route {
    server: Shared,
    method: String,
    params: Map<String, Value>,
    found: Option<Pending>,
}

fn route(server: Shared, method: String, params: Map<String, Value>) -> Answer<Pending> {
    let route = Route { server, method, params, found: None }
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
        .method(task::trust)
        .method_then(terminal::attach)
        .method(terminal::read)
        .method(terminal::history)
        .method(terminal::send)
        .method(terminal::keys)
        .method(prompt::prompt)
        .method(prompt::go_on)
        .method(wait::until)
        .method(wait::turn)
        .method(wait::output)
        .method(inbox::list)
        .method(inbox::notify)
        .method(inbox::seen)
        .method(inbox::seen_all)
        .method_then(inbox::follow);
    route.found.ok_or_else(|| {
        let message =
            format!("there is no method {:?}", rekindle_model::text::one_line(&route.method));
        Error::new(
            Code::UnknownMethod,
            message,
            "if Rekindle was upgraded, run `rekindle server restart`",
        )
    })
}

impl Route {
    fn method<M: Method + Send + 'static, F>(self, handle: fn(Shared, M) -> F) -> Self
    where
        F: Future<Output = Answer<M::Reply>> + Send + 'static,
    {
        self.method_then(move |server, params| async move {
            Ok((handle(server, params).await?, Then::NextRequest))
        })
    }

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
                Ok((
                    serde_json::to_value(reply)
                        .map_err(|cause| Error::failed("encode the reply", cause))?,
                    then,
                ))
            }));
        }
        self
    }
}

/// A request is dropped when its client leaves. This is for work that must not stop half done.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Answer<T>> + Send + 'static,
) -> Answer<T> {
    tokio::spawn(work).await.map_err(|cause| Error::failed("finish the request", cause))?
}

async fn within<T>(
    timeout_ms: Option<u64>,
    waiting_for: &str,
    work: impl Future<Output = Answer<T>>,
) -> Answer<T> {
    let limit = timeout_ms.map_or(Duration::MAX, Duration::from_millis);
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let hint = "see `rekindle show` and `rekindle read` for where the pane stands";
        Err(Error::new(Code::Timeout, format!("timed out waiting for {waiting_for}"), hint))
    })
}
