//! Passes a device's request to the server, which refuses what that device may not do.

use axum::extract::Path;
use rekindle_protocol::Device;
use serde_json::{Map, Value};

use super::{Body, Reply, Visitor, reply};

pub(super) async fn call(
    visitor: Visitor,
    Path(method): Path<String>,
    params: Body<Map<String, Value>>,
) -> Reply<Value> {
    let device = Device {
        sender: crate::sender(&visitor.device.id),
        read_only: visitor.device.is_read_only,
    };
    let (params, mut server) = (params?.0, visitor.upstream()?);
    reply(visitor.while_welcome(server.call_for_device(&device, &method, params)).await?)
}
