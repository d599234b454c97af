//! The page's files, which the build has put into the binary. No request reaches the disk.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use rekindle_protocol::{Code, Error};

/// Each with its name, or else why there are none.
const FILES: Result<&[(&str, &[u8])], &str> = include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub(crate) fn require() -> Result<(), Error> {
    FILES.map(drop).map_err(|cause| {
        let message = format!("this Rekindle was built without its page, because {cause}");
        Error::new(Code::Failed, message, "install Node.js and npm, and build Rekindle again")
    })
}

pub(super) async fn serve(uri: Uri) -> Response {
    let wanted = uri.path().strip_prefix('/').filter(|it| !it.is_empty()).unwrap_or("index.html");
    let Some((name, bytes)) = FILES.unwrap_or_default().iter().find(|it| it.0 == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/manifest+json",
    };
    // A chunk is named after its contents.
    let keep = if name.starts_with("chunk-") { "max-age=31536000, immutable" } else { "no-cache" };
    ([(CONTENT_TYPE, kind), (CACHE_CONTROL, keep)], *bytes).into_response()
}
