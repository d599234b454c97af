//! Between our names for another machine's things, such as `box:p7`, and its own.

use rekindle_model::Host;
use rekindle_protocol::{Code, Error};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The parameters that say where a request belongs.
const ADDRESSES: [&str; 6] = ["pane", "beside", "tab", "workspace", "task", "cwd"];
/// In a reply, the fields that may hold an id,
const IDS: [&str; 5] = ["id", "pane", "workspace", "focus", "recent"];
/// those that always get the host's name,
const PLACES: [&str; 5] = ["task", "cwd", "directory", "repository", "worktree"];
/// and those whose contents are an agent's or a program's.
const FOREIGN: [&str; 5] = ["agent", "messages", "env", "lines", "screen"];

/// The host that a request is for, whose name is taken out of it.
pub(super) fn take_host(
    params: &mut Map<String, Value>,
    is_known: impl Fn(Host) -> bool,
) -> Result<Option<Host>, Error> {
    let host_of = |name: &str| {
        params
            .get(name)?
            .as_str()
            .map(|text| Host::split(text).map(|it| it.0).filter(|&it| is_known(it)))
    };
    let Some(host) = ADDRESSES.into_iter().find_map(|name| host_of(name)?) else { return Ok(None) };
    // A new workspace's name need not say where it is.
    let is_elsewhere = |name| {
        host_of(name).is_some_and(|it| it != Some(host) && (it.is_some() || name != "workspace"))
    };
    if ADDRESSES.into_iter().any(is_elsewhere) {
        let hint =
            format!("name only things on {host}, as `{host}:…`, or use `rekindle --host {host}`");
        return Err(Error::new(Code::Usage, "those are not all on one machine", hint));
    }
    for name in ADDRESSES {
        if let Some(Value::String(text)) = params.get_mut(name) {
            *text = text.strip_prefix(&format!("{host}:")).unwrap_or(text).to_owned();
        }
    }
    // This machine's environment means nothing there.
    params.remove("env");
    Ok(Some(host))
}

/// Puts the host's name before its ids and paths, and leaves out what it has from hosts of its own.
pub(super) fn qualify(host: Host, value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|it| !is_second_hand(it));
            items.iter_mut().for_each(|it| qualify(host, it));
        }
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut().filter(|it| !FOREIGN.contains(&it.0.as_str())) {
                let mark = |it: &mut Value| {
                    if let Value::String(text) = it
                        && (PLACES.contains(&name.as_str())
                            || (IDS.contains(&name.as_str()) && is_id(text)))
                    {
                        *text = format!("{host}:{text}");
                    }
                };
                qualify(host, field);
                mark(field);
                field.as_array_mut().into_iter().flatten().for_each(mark);
            }
            fields.entry("host").and_modify(|it| *it = host.to_string().into());
            // A task has no id but its name.
            if fields.contains_key("worktree")
                && let Some(Value::String(name)) = fields.get_mut("name")
            {
                *name = format!("{host}:{name}");
            }
        }
        _ => {}
    }
}

pub(super) fn qualified<T: DeserializeOwned>(host: Host, mut value: Value) -> Result<T, Error> {
    qualify(host, &mut value);
    serde_json::from_value(value).map_err(|cause| {
        let message = format!("cannot understand Rekindle on {host}: {cause}");
        Error::new(Code::UnsupportedVersion, message, "install the same version on both machines")
    })
}

/// Whether it is about a host of the host's. Two machines may well list each other.
pub(super) fn is_second_hand(value: &Value) -> bool {
    let is_abroad = |it: &Value| it.as_str().and_then(Host::split).is_some_and(|it| is_id(it.1));
    let is_task = |it: &Value| it.as_str().is_some_and(|path| !path.starts_with('/'));
    is_abroad(&value["id"]) || is_abroad(&value["pane"]) || is_task(&value["worktree"])
}

/// A decision is always named with its pane, so its id needs no host.
fn is_id(text: &str) -> bool {
    text.strip_prefix(['p', 't', 'w', 'n']).is_some_and(|digits| digits.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn taken(mut params: Value) -> Result<(Option<String>, Value), Code> {
        let host = take_host(params.as_object_mut().unwrap(), |it| it.to_string() != "unknown");
        host.map(|host| (host.map(String::from), params)).map_err(|error| error.code)
    }

    #[test]
    fn a_request_goes_to_one_machine() {
        let params = json!({ "cwd": "a:/x", "workspace": "new", "env": {}, "name": "a:b" });
        assert_eq!(
            taken(params),
            Ok((Some("a".into()), json!({ "cwd": "/x", "workspace": "new", "name": "a:b" })))
        );
        assert_eq!(taken(json!({ "pane": "unknown:x" })).unwrap().0, None);
        assert_eq!(taken(json!({ "pane": "a:p1", "beside": "p2" })), Err(Code::Usage));
        assert_eq!(taken(json!({ "pane": "p1", "workspace": "a:w1" })), Err(Code::Usage));
    }

    #[test]
    fn only_ids_and_paths_get_the_hosts_name() {
        let pane = |at: &str, host: Value| {
            json!({
                "id": format!("{at}p1"), "cwd": format!("{at}/x"), "host": host, "name": "p2", "task": null,
                "agent": { "id": "p3" }, "decisions": [{ "id": "d1" }], "recent": [format!("{at}p1")], "argv": ["p1"],
            })
        };
        let reply = json!([pane("", Value::Null), pane("b:", "b".into())]);
        assert_eq!(
            qualified::<Value>("a".parse().unwrap(), reply),
            Ok(json!([pane("a:", "a".into())]))
        );
    }
}
