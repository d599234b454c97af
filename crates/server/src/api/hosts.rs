//! `host.*`.

use rekindle_model::Host;
use rekindle_protocol::methods::{AddHost, HostView, ListHosts, RemoveHost};
use rekindle_protocol::{Code, Error, Remedy};

use crate::Answer;
use crate::background::to_the_end;
use crate::hosts::{self, List, Remote};
use crate::server::Shared;

pub(super) async fn add(
    server: Shared,
    AddHost { name, destination, command, force, env }: AddHost,
) -> Answer<HostView> {
    let unusable =
        |cause| Error::new(Code::Usage, cause, "give a short name, and then the destination");
    let host: Host = name.parse().map_err(unusable)?;
    if server.hosts.link(host).is_some() {
        let hint = Remedy::command(format!("host rm {host}"), "frees this one")
            .after("choose another name");
        return Err(Error::new(Code::NameTaken, format!("there is a host {host} already"), hint));
    }
    server.last_client.arrived(&env);
    let remote = Remote { destination: destination.unwrap_or(name), command };
    let link = hosts::connect(&server, host, remote.clone());
    to_the_end(async move {
        let reached = if force { Ok(()) } else { link.open().await.map(drop) };
        match reached.and_then(|()| List::edit(&server.paths, |list| _ = list.insert(host, remote)))
        {
            Ok(()) => Ok(link.view(&server)),
            Err(error) => hosts::disconnect(&server, host).await.and(Err(error)),
        }
    })
    .await
}

pub(super) async fn remove(server: Shared, RemoveHost { name }: RemoveHost) -> Answer<()> {
    let host = name.parse().ok().filter(|&it| server.hosts.link(it).is_some());
    let host = host.ok_or_else(|| hosts::unknown(&name))?;
    List::edit(&server.paths, |list| _ = list.remove(&host))?;
    hosts::disconnect(&server, host).await
}

pub(super) async fn list(server: Shared, _: ListHosts) -> Answer<Vec<HostView>> {
    Ok(server.hosts.links().iter().map(|link| link.view(&server)).collect())
}
