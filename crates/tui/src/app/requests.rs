//! Asks the server, and keeps what is to be done with each reply.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::mpsc;

use rekindle_protocol::{Code, Error, Method};
use serde_json::Value;

use super::{App, Effect};

pub(crate) struct Request {
    pub(crate) id: u64,
    pub(crate) method: &'static str,
    pub(crate) params: Value,
    /// It is quick, and must not overtake the others that are.
    pub(crate) is_in_order: bool,
    /// It is called off when this channel closes.
    pub(crate) interest: Option<mpsc::Receiver<Infallible>>,
}

/// A request that waits for a change is called off when this is dropped.
pub(crate) type Interest = mpsc::Sender<Infallible>;

type Then = Box<dyn FnOnce(&mut App, Result<Value, Error>)>;

#[derive(Default)]
pub(super) struct Requests {
    last: u64,
    replies: HashMap<u64, Then>,
}

impl App {
    /// A failure is shown to the user.
    pub(crate) fn ask<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, M::Reply) + 'static,
    ) {
        self.attempt(params, |app, reply| match reply {
            Ok(reply) => then(app, reply),
            Err(error) => app.fail(&error),
        });
    }

    pub(crate) fn attempt<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, Result<M::Reply, Error>) + 'static,
    ) {
        self.request(params, false, None, then);
    }

    /// For a request whose reply may never come. Once it is called off, `then` gets an error.
    pub(crate) fn watch<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, Result<M::Reply, Error>) + 'static,
    ) -> Interest {
        let (interest, heard) = mpsc::channel();
        self.request(params, false, Some(heard), then);
        interest
    }

    /// Makes a request that the user did not ask for, so its failure is not shown.
    pub(super) fn fetch<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, M::Reply) + 'static,
    ) {
        self.in_order(params, |app, reply| _ = reply.map(|reply| then(app, reply)));
    }

    pub(super) fn tell(&mut self, params: impl Method) {
        self.fetch(params, |_, _| {});
    }

    pub(super) fn in_order<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, Result<M::Reply, Error>) + 'static,
    ) {
        self.request(params, true, None, then);
    }

    fn request<M: Method>(
        &mut self,
        params: M,
        is_in_order: bool,
        interest: Option<mpsc::Receiver<Infallible>>,
        then: impl FnOnce(&mut Self, Result<M::Reply, Error>) + 'static,
    ) {
        let strange =
            |cause| Error::new(Code::UnsupportedVersion, cause, "detach, and open Rekindle again");
        let typed = move |reply: Value| serde_json::from_value(reply).map_err(strange);
        self.requests.last += 1;
        let (id, params) = (self.requests.last, serde_json::json!(params));
        self.requests
            .replies
            .insert(id, Box::new(move |app, reply| then(app, reply.and_then(typed))));
        self.effects.push(Effect::Request(Request {
            id,
            method: M::NAME,
            params,
            is_in_order,
            interest,
        }));
    }

    pub(super) fn replied(&mut self, id: u64, reply: Result<Value, Error>) {
        if let Some(then) = self.requests.replies.remove(&id) {
            then(self, reply);
        }
    }
}
