//! The photos and files that go with prompts, kept under the state directory.

mod expiry;
mod folder;
mod name;

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use rekindle_protocol::methods::{Upload, Uploaded, check_attachment_count, check_attachment_size};
use rekindle_protocol::view::Attachment;
use rekindle_protocol::{Code, Error};

use self::folder::{Folder, Part};
use crate::Answer;
use crate::background::{blocking, log};
use crate::server::Shared;

const LONGEST_ID: usize = 64;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);

pub(crate) async fn upload(server: Shared, params: Upload) -> Answer<Uploaded> {
    server.find(&params.pane)?;
    let (part, mut needed) = (checked(params)?, needed(&server));
    needed.insert(part.id.clone());
    server.uploaded.notify_one();
    let received = with_folder(&server, move |folder| match folder.find(&part.id) {
        Some(whole) if whole.name.starts_with(&part.name) && whole.size == part.size => {
            Ok(whole.size)
        }
        Some(_) => Err(Error::new(Code::NameTaken, "another file has that id", "use a UUID")),
        None => {
            let failed = |cause| Error::failed(format!("store {}", part.name), cause);
            match folder.make_room(part.size - part.offset, &needed).map_err(failed)? {
                true => folder.write(&part).map_err(failed),
                false => Err(full(folder)),
            }
        }
    });
    Ok(Uploaded { received: received.await? })
}

/// The files with these ids. Each is then kept as long as a new one.
pub(crate) async fn claim(server: &Shared, ids: Vec<String>) -> Answer<Vec<Attachment>> {
    check_attachment_count(ids.len())?;
    ids.iter().try_for_each(|id| check_id(id))?;
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let missing = || {
        let message = "an attached file is no longer stored, or was not sent whole";
        Error::new(Code::UnknownAttachment, message, "attach it again")
    };
    with_folder(server, move |folder| {
        let claim = |id: &String| folder.renew(id).ok().and_then(|()| folder.find(id));
        ids.iter().map(|id| claim(id).ok_or_else(missing)).collect()
    })
    .await
}

/// For files that have waited with their prompt, and are about to be used.
pub(crate) async fn renew(server: &Shared, files: &[Attachment]) -> Answer<()> {
    claim(server, files.iter().map(|it| it.id.clone()).collect()).await.map(drop)
}

pub(crate) async fn keep_sweeping(server: Shared) {
    loop {
        let needed = needed(&server);
        let sweep = move |folder: &Folder| {
            let swept = folder.make_room(0, &needed);
            log(swept.map_err(|cause| Error::failed("delete old attachments", cause)));
            Ok(folder.is_empty())
        };
        if let Ok(true) = with_folder(&server, sweep).await {
            server.uploaded.notified().await;
        }
        tokio::time::sleep(BETWEEN_SWEEPS).await;
    }
}

/// The ids of the files of the prompts that wait.
fn needed(server: &Shared) -> HashSet<String> {
    let world = server.world();
    let waiting = world.entries().flat_map(|pane| &pane.findings.queue);
    waiting.flat_map(|it| &it.attachments).map(|it| it.id.clone()).collect()
}

/// One piece of work runs at a time, so that a sweep never meets an upload.
async fn with_folder<T: Send + 'static>(
    server: &Shared,
    work: impl FnOnce(&Folder) -> Answer<T> + Send + 'static,
) -> Answer<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let folder = Folder(server.files.attachments());
    blocking(move || {
        let _alone = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        work(&folder)
    })
    .await?
}

fn checked(Upload { id, name, size, offset, data, .. }: Upload) -> Answer<Part> {
    let name = name::harmless(&name);
    check_id(&id)?;
    check_attachment_size(&name, size)?;
    let bytes = BASE64.decode(data).map_err(|cause| {
        Error::new(
            Code::Usage,
            format!("the data is not base64: {cause}"),
            "encode it with padding",
        )
    })?;
    if offset.saturating_add(bytes.len() as u64) > size {
        let hint = "give the size of the whole file";
        return Err(Error::new(Code::Usage, "the part ends after the file does", hint));
    }
    Ok(Part { id, name, size, offset, bytes })
}

fn check_id(id: &str) -> Answer<()> {
    let is_plain = id.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    let refused = || Error::new(Code::Usage, "that is no id for an upload", "use a UUID");
    (is_plain && (1..=LONGEST_ID).contains(&id.len())).then_some(()).ok_or_else(refused)
}

fn full(folder: &Folder) -> Error {
    let message = format!("the {} MiB for attached files are all in use", expiry::ROOM >> 20);
    let hint = format!(
        "take waiting prompts back, wait an hour, or delete some in {}",
        folder.0.display()
    );
    Error::new(Code::TooLarge, message, hint)
}
