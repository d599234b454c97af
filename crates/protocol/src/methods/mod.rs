//! Every request and its reply. A `pane` is an id or a name.

/// Defines a method. "Adding a method" in docs/architecture.md explains each part.
macro_rules! method {
    (
        $(#[$doc:meta])* $name:literal, $params:ident { $($fields:tt)* } -> $reply:ty,
        access: $access:ident
        $(, local: [$($local:ident),+])?
        $(, sender: $sender:ident)?
        $(, route: |$it:ident| $route:expr)?
        $(,)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        pub struct $params { $($fields)* }

        impl crate::Method for $params {
            const NAME: &str = $name;
            const ACCESS: crate::Access = crate::Access::$access;
            type Reply = $reply;

            $(fn clear_local(&mut self) {
                $(self.$local = Default::default();)+
            })?

            $(fn set_sender(&mut self, sender: &str) {
                self.$sender = Some(sender.to_owned());
            })?

            $(fn route(&mut self) -> Option<Routing<'_, $reply>> {
                let $it = self;
                Some($route)
            })?
        }
    };
}

mod agents;
mod attachments;
mod chat;
mod hosts;
mod inbox;
mod layout;
mod panes;
mod prompts;
mod resume;
mod review;
mod search;
mod server;
mod sleep;
mod standing;
mod task_view;
mod tasks;
mod terminal;
mod usage;
mod waits;
mod web;

pub use self::agents::*;
pub use self::attachments::*;
pub use self::chat::*;
pub use self::hosts::*;
pub use self::inbox::*;
pub use self::layout::*;
pub use self::panes::*;
pub use self::prompts::*;
pub use self::resume::*;
pub use self::review::*;
pub use self::search::*;
pub use self::server::*;
pub use self::sleep::*;
pub use self::standing::*;
pub use self::task_view::*;
pub use self::tasks::*;
pub use self::terminal::*;
pub use self::usage::*;
pub use self::waits::*;
pub use self::web::*;
