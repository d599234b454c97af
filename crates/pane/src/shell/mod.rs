//! A pane's interactive shell: its shims, and the hooks by which it keeps them in force and
//! resumes an agent. The user's own files are read as always, and never edited.

mod callbacks;
mod inline;
mod inner;
mod job;
mod shims;
mod start;

pub(crate) use callbacks::{name_of, wrapper_typed};
pub use callbacks::{occupation, prompt, reach, resume, typed};
pub(crate) use inline::inline_variables;
pub(crate) use inner::{cut_at_inner_shell, inner_shell, line_for_hook};
pub use inner::{hidden_by, of_user};
pub(crate) use job::{describe_job, job_commands};
pub(crate) use shims::refresh_path;
pub use shims::{found_on_path, set_up_shims};
pub use start::will_prompt;
pub(crate) use start::{integrate, is_interactive};
