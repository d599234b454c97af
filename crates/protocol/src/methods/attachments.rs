//! Sending the photos and files that go with a prompt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Qualify, Routing};

/// In bytes.
pub const LARGEST_ATTACHMENT: u64 = 20 << 20;
/// For one prompt.
pub const MOST_ATTACHMENTS: usize = 10;
/// A part of this many bytes fits in a request from any client.
pub const UPLOAD_PART: usize = 512 << 10;

method! {
    /// Stores a part of a file, for the `attachments` of a prompt. Begin with `offset` 0, and go on
    /// from `received` until that is `size`. A part may be sent twice.
    "pane.upload", Upload {
        /// The file is stored on this pane's machine.
        pub pane: String,
        /// The caller's own name for this upload, such as a UUID: up to 64 letters, digits and `-`.
        pub id: String,
        /// The file's name. What is not plain in it is replaced.
        pub name: String,
        /// Of the whole file, in bytes. It may have 20 MiB.
        pub size: u64,
        pub offset: u64,
        /// In base64. A part of 512 KiB fits in any request.
        pub data: String,
    } -> Uploaded,
    access: Control,
    route: |it| Routing::read(&mut it.pane).resend_if(true),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Uploaded {
    /// How many bytes of the file are on disk.
    pub received: u64,
}

impl Qualify for Uploaded {}

/// A client checks this too, so that it sends nothing in vain.
pub fn check_attachment_size(name: &str, size: u64) -> Result<(), Error> {
    let message =
        format!("{name} is larger than the {} MiB that a file may have", LARGEST_ATTACHMENT >> 20);
    let hint = "send a smaller one, or name its path in the prompt; nothing was sent";
    (size <= LARGEST_ATTACHMENT)
        .then_some(())
        .ok_or_else(|| Error::new(Code::TooLarge, message, hint))
}

pub fn check_attachment_count(count: usize) -> Result<(), Error> {
    let message = format!("a prompt may have {MOST_ATTACHMENTS} files, and this one has {count}");
    let hint = "send the others with another prompt; nothing was sent";
    (count <= MOST_ATTACHMENTS)
        .then_some(())
        .ok_or_else(|| Error::new(Code::TooLarge, message, hint))
}
