//! How a request that names something as `HOST:…` is passed on to that machine.

use std::path::PathBuf;

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_model::{Host, Remedy, TabId, Tree};

use crate::methods::LayoutView;
use crate::{Code, Error, Qualify};

/// A parameter that may start with a host's name.
pub trait Address {
    fn host(&self) -> Option<Host>;
    /// Leaves the name that `host` itself has for it.
    fn remove_host(&mut self, host: Host);
}

impl Address for String {
    fn host(&self) -> Option<Host> {
        Some(Host::split(self)?.0)
    }

    fn remove_host(&mut self, host: Host) {
        if let Some((_, own)) = Host::split(self).filter(|it| it.0 == host) {
            *self = own.to_owned();
        }
    }
}

impl Address for PathBuf {
    fn host(&self) -> Option<Host> {
        from_os(self).host()
    }

    fn remove_host(&mut self, host: Host) {
        let mut text = from_os(&self);
        text.remove_host(host);
        *self = to_path(text);
    }
}

impl<T: Address> Address for Option<T> {
    fn host(&self) -> Option<Host> {
        self.as_ref()?.host()
    }

    fn remove_host(&mut self, host: Host) {
        self.iter_mut().for_each(|it| it.remove_host(host));
    }
}

impl Address for TabId {
    fn host(&self) -> Option<Host> {
        self.host
    }

    fn remove_host(&mut self, host: Host) {
        self.host.take_if(|it| *it == host);
    }
}

impl Address for Tree {
    fn host(&self) -> Option<Host> {
        self.panes().first()?.host
    }

    fn remove_host(&mut self, host: Host) {
        match self {
            Self::Pane(pane) => _ = pane.host.take_if(|it| *it == host),
            Self::Split { first, second, .. } => {
                first.remove_host(host);
                second.remove_host(host);
            }
        }
    }
}

/// What the server does once the host has replied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterReply {
    Nothing,
    /// It lets its mirror of the host catch up, so that the caller's next `ls` shows the change.
    CatchUp,
    /// It catches up, and replies with the layout of all machines in place of the host's.
    WholeLayout,
    /// It joins the caller's connection to the host's, which now carries a pane's stream.
    JoinStream,
}

/// What becomes of a request while its host cannot be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InOutage {
    Fail,
    /// It fails if the host is down already, and is sent again if the link is cut under it.
    Resend,
    /// It waits for the host, as often as it takes.
    Wait,
}

/// The parameters that say which machine a request is for, and how to pass it on. `R` is its reply.
pub struct Routing<'a, R> {
    addresses: Vec<&'a mut dyn Address>,
    workspace: Option<&'a mut dyn Address>,
    pub after_reply: AfterReply,
    pub in_outage: InOutage,
    pub timeout_ms: Option<u64>,
    /// Kept here, so that only the reply of a method with a route has to implement [`Qualify`].
    pub qualify: fn(&mut R, Host),
}

impl<'a, R: Qualify> Routing<'a, R> {
    /// For a request after which the host's panes or inbox may differ.
    pub fn change(address: &'a mut impl Address) -> Self {
        Self {
            addresses: vec![address],
            workspace: None,
            after_reply: AfterReply::CatchUp,
            in_outage: InOutage::Fail,
            timeout_ms: None,
            qualify: R::qualify,
        }
    }

    pub fn read(address: &'a mut impl Address) -> Self {
        Self { after_reply: AfterReply::Nothing, ..Self::change(address) }
    }

    pub fn stream(address: &'a mut impl Address) -> Self {
        Self { after_reply: AfterReply::JoinStream, ..Self::change(address) }
    }
}

impl<'a> Routing<'a, LayoutView> {
    pub fn rearrange(address: &'a mut impl Address) -> Self {
        Self { after_reply: AfterReply::WholeLayout, ..Self::change(address) }
    }
}

impl<'a, R> Routing<'a, R> {
    /// Adds a parameter that, if it is given, must be on the same machine.
    pub fn and(mut self, address: &'a mut Option<impl Address>) -> Self {
        self.addresses.extend(address.as_mut().map(|it| it as &mut dyn Address));
        self
    }

    /// Like [`Self::and`], except that the name of a new workspace need not say where it is.
    pub fn and_workspace(self, workspace: &'a mut Option<String>) -> Self {
        Self { workspace: workspace.as_mut().map(|it| it as &mut dyn Address), ..self }
    }

    /// For a request with a key, by which the host tells that it has had it before.
    pub fn resend_if(self, has_key: bool) -> Self {
        if has_key { Self { in_outage: InOutage::Resend, ..self } } else { self }
    }

    /// For a request that changes nothing, and whose caller expects to wait.
    pub fn wait_if(self, waits: bool) -> Self {
        if waits { Self { in_outage: InOutage::Wait, ..self } } else { self }
    }

    pub fn timeout(self, timeout_ms: Option<u64>) -> Self {
        Self { timeout_ms, ..self }
    }

    /// Finds the host that the request is for, and takes its name out of the parameters.
    pub fn take_host(&mut self, is_known: impl Fn(Host) -> bool) -> Result<Option<Host>, Error> {
        let host_of = |address: &&mut dyn Address| address.host().filter(|&host| is_known(host));
        let mut hosts: Vec<_> = self.addresses.iter().map(host_of).collect();
        hosts.extend(self.workspace.as_ref().and_then(host_of).map(Some));
        let Some(host) = hosts.iter().find_map(|&host| host) else { return Ok(None) };
        if hosts.iter().any(|&other| other != Some(host)) {
            let hint = Remedy::command(format!("--host {host}"), "takes that machine's own names")
                .after(format!("name only things on {host}, as `{host}:…`"));
            return Err(Error::new(Code::Usage, "those are not all on one machine", hint));
        }
        self.addresses.iter_mut().chain(&mut self.workspace).for_each(|it| it.remove_host(host));
        Ok(Some(host))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::methods::{EditTab, MovePane, NewPane, Notify, ReadPane};
    use crate::{Code, Method};

    /// The host, and the parameters as it gets them.
    fn routed<M: Method>(params: Value) -> Result<(Option<String>, Value), Code> {
        let mut params: M = serde_json::from_value(params).unwrap();
        let host = params.route().unwrap().take_host(|it| it.to_string() != "unknown");
        params.clear_local();
        host.map(|host| (host.map(String::from), json!(params))).map_err(|error| error.code)
    }

    #[test]
    fn a_request_goes_to_one_machine() {
        let params = json!({ "cwd": "a:/x", "workspace": "new", "env": {}, "name": "a:b" });
        let (host, sent) = routed::<NewPane>(params).unwrap();
        assert_eq!(host.as_deref(), Some("a"));
        assert_eq!([&sent["cwd"], &sent["workspace"], &sent["name"]], ["/x", "new", "a:b"]);
        assert_eq!(sent["env"], Value::Null);

        assert_eq!(routed::<ReadPane>(json!({ "pane": "unknown:x" })).unwrap().0, None);
        assert_eq!(routed::<MovePane>(json!({ "pane": "a:p1", "beside": "p2" })), Err(Code::Usage));
        let elsewhere = json!({ "pane": "p1", "workspace": "a:w1" });
        assert_eq!(routed::<MovePane>(elsewhere), Err(Code::Usage));
        let (_, sent) = routed::<Notify>(json!({ "pane": "a:p1", "title": "a:b" })).unwrap();
        assert_eq!([&sent["pane"], &sent["title"]], ["p1", "a:b"]);
    }

    #[test]
    fn a_tabs_splits_reach_its_host_with_that_hosts_ids() {
        let tree = |at: &str| {
            let [first, second] = [1, 2].map(|it| json!({ "pane": format!("{at}p{it}") }));
            json!({ "split": { "direction": "down", "share": 300, "first": first, "second": second } })
        };
        let (_, sent) = routed::<EditTab>(json!({ "tab": "a:t1", "tree": tree("a:") })).unwrap();
        assert_eq!((&sent["tab"], &sent["tree"]), (&json!("t1"), &tree("")));
    }
}
