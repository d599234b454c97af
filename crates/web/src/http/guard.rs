//! What holds for every request: that it is meant for us, and what a browser may do with the reply.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use rekindle_protocol::{Code, Error, Remedy};

use super::{Failure, Site};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A method may take longer than this, but only a paired device can call one.
const PATIENCE: Duration = Duration::from_secs(15);

pub(super) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match check(&site, &request) {
        Err(error) if request.uri().path().starts_with("/api/") => Failure(error).into_response(),
        Err(error) => (StatusCode::FORBIDDEN, refusal(&error, &request)).into_response(),
        Ok(()) if request.uri().path().starts_with("/api/call/") => next.run(request).await,
        Ok(()) => {
            let in_time = tokio::time::timeout(PATIENCE, next.run(request)).await;
            in_time.unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response())
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(site: &Site, request: &Request) -> Result<(), Error> {
    let text = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    let message = if !site.address.answers_to(host) {
        "Rekindle does not answer to this name"
    } else if text(header::ORIGIN).is_some_and(|origin| !site.address.is_own_origin(origin, host)) {
        "this request comes from another site"
    } else {
        return Ok(());
    };
    Err(Error::new(
        Code::Forbidden,
        message,
        Remedy::command("web --url", "allows this address, if it is yours"),
    ))
}

/// For a person who has opened the page under a name that is not known to be ours.
fn refusal(error: &Error, request: &Request) -> Html<String> {
    let host = request.headers().get(header::HOST).and_then(|it| it.to_str().ok());
    // Anyone can choose the name, and it goes into markup and into a command.
    let is_plain = |it: &&str| it.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
    let page = include_str!("refusal.html").replace("{message}", &error.message);
    Html(page.replace("{host}", host.filter(is_plain).unwrap_or("NAME")))
}
