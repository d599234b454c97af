//! The protocol as JSON Schema, from the table that serves it.

use rekindle_protocol::view::Event;
use rekindle_protocol::{Error, Method, VERSION, web};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::routes::{Visit, visit_all};
use crate::server::Shared;

/// A field that may be left out of what is read is always there in what is written.
struct Describe {
    read: SchemaGenerator,
    written: SchemaGenerator,
    methods: Map<String, Value>,
}

impl Visit for Describe {
    fn method_then<M: Method, F>(mut self, _: impl FnOnce(Shared, M) -> F) -> Self {
        let parts = json!({
            "params": self.read.subschema_for::<M>(),
            "result": self.written.subschema_for::<M::Reply>(),
        });
        let mut method = object(parts);
        method["x-access"] = json!(M::ACCESS);
        self.methods.insert(M::NAME.to_owned(), method);
        self
    }
}

pub fn schema() -> Value {
    let settings = SchemaSettings::draft2020_12;
    let Describe { mut read, mut written, methods } = visit_all(Describe {
        read: settings().for_deserialize().into_generator(),
        written: settings().for_serialize().into_generator(),
        methods: Map::new(),
    });
    let mut schema = object(json!({
        "methods": object(methods.into()),
        "event": written.subschema_for::<Event>(),
        "error": written.subschema_for::<Error>(),
        "web": object(json!({
            "pair": read.subschema_for::<web::Pair>(),
            "paired": written.subschema_for::<web::Paired>(),
            "naming": read.subschema_for::<web::Naming>(),
            "farewell": written.subschema_for::<web::Farewell>(),
            "session": written.subschema_for::<web::Session>(),
            "subscription": read.subschema_for::<web::Subscription>(),
            "lapse": read.subschema_for::<web::Lapse>(),
            "push": written.subschema_for::<web::Push>(),
            "to_device": written.subschema_for::<web::ToDevice>(),
            "from_device": read.subschema_for::<web::FromDevice>(),
        })),
    }));
    // A type that goes both ways is described as it is read, which asks for less.
    let definitions = written.take_definitions(true).into_iter().chain(read.take_definitions(true));
    schema["$defs"] = Map::from_iter(definitions).into();
    schema["$schema"] = json!(settings().meta_schema);
    schema["title"] = "Protocol".into();
    schema["description"] = format!("Version {VERSION} of Rekindle's protocol").into();
    schema
}

fn object(properties: Value) -> Value {
    let names: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
    json!({ "type": "object", "required": names, "properties": properties })
}
