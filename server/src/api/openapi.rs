//! Generates the OpenAPI document from the routes and the types of their bodies.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{MethodRouter, get, post};
use schemars::generate::{Contract, SchemaSettings};
use schemars::{JsonSchema, schema_for};
use serde_json::{Map, Value, json};

use super::ApiState;
use super::problem::Code;
use super::types::{Delivery, ErrorBody};

pub(super) const JSON: &str = "application/json";
pub(super) const BYTES: &str = "application/octet-stream";

const PROBLEM: &str = "#/components/responses/Problem";

/// The schemas of bodies, by name.
#[derive(Default)]
struct Schemas(Map<String, Value>);

impl Schemas {
    /// Adds the schema of `T`, and gives a reference to it. The `contract` tells a request, which
    /// may leave out what is null, from an answer, which never does.
    fn add<T: JsonSchema>(&mut self, contract: Contract) -> Value {
        let mut settings = SchemaSettings::draft2020_12();
        settings.definitions_path = "/components/schemas".into();
        settings.contract = contract;
        let mut generator = settings.into_generator();
        let reference = generator.subschema_for::<T>();
        self.0.extend(generator.take_definitions(true));
        reference.into()
    }
}

/// A handler with its description. What follows from its path or its body is described for it.
pub(super) struct Route {
    pub(super) path: &'static str,
    pub(super) handler: MethodRouter<Arc<ApiState>>,
    method: &'static str,
    /// OpenAPI's operation object, without its parameters.
    operation: Value,
    parameters: Vec<Value>,
    schemas: Schemas,
}

impl Route {
    /// `line` is like `GET /healthz`. Generated clients name their function after `name`.
    pub(super) fn new<T: 'static>(
        line: &'static str,
        name: &str,
        handler: impl Handler<T, Arc<ApiState>>,
    ) -> Self {
        let (method, path, handler) = match line.split_once(' ') {
            Some(("GET", path)) => ("get", path, get(handler)),
            Some(("POST", path)) => ("post", path, post(handler)),
            _ => unreachable!("a route begins with GET or POST"),
        };
        let responses = json!({ "default": { "$ref": PROBLEM } });
        let mut route = Self {
            path,
            handler,
            method,
            operation: json!({ "operationId": name, "responses": responses }),
            parameters: Vec::new(),
            schemas: Schemas::default(),
        };
        for (segment, code) in [("id", Code::NoSuchMatch), ("player", Code::NoSuchSeat)] {
            if path.contains(&format!("{{{segment}}}")) {
                let target = format!("#/components/parameters/{segment}");
                route.parameters.push(json!({ "$ref": target }));
                route = route.refuses(&[code]);
            }
        }
        route
    }

    pub(super) fn summary(mut self, text: &str) -> Self {
        self.operation["summary"] = text.into();
        self
    }

    pub(super) fn description(mut self, text: &str) -> Self {
        self.operation["description"] = text.into();
        self
    }

    /// Describes an optional header of 1 to `bytes` characters.
    pub(super) fn header(mut self, name: &str, bytes: usize, text: &str) -> Self {
        let schema = json!({ "type": "string", "minLength": 1, "maxLength": bytes });
        let header = parameter("header", name, schema, text);
        self.parameters.push(header);
        self
    }

    /// Describes each field of `T` as an optional parameter of the query string.
    pub(super) fn query<T: JsonSchema>(mut self) -> Self {
        let fields = schema_for!(T).to_value();
        for (name, schema) in fields["properties"].as_object().into_iter().flatten() {
            let text = schema["description"].as_str().unwrap_or_default();
            let field = parameter("query", name, schema.clone(), text);
            self.parameters.push(field);
        }
        self
    }

    pub(super) fn body<T: JsonSchema>(mut self) -> Self {
        let content = json!({ JSON: { "schema": self.schemas.add::<T>(Contract::Deserialize) } });
        self.operation["requestBody"] = json!({ "required": true, "content": content });
        self.refuses(&[Code::TooSlow, Code::TooLarge])
    }

    /// Describes a success without a body.
    pub(super) fn no_content(self, text: &str) -> Self {
        self.response(204, json!({ "description": text }))
    }

    /// Describes a success whose body has no schema.
    pub(super) fn raw(self, media_type: &str, text: &str) -> Self {
        let content = json!({ media_type: {} });
        self.response(200, json!({ "description": text, "content": content }))
    }

    /// Describes an answer whose body is a `T`.
    pub(super) fn json<T: JsonSchema>(mut self, status: u16, text: &str) -> Self {
        let mut schema = self.schemas.add::<T>(Contract::Serialize);
        // Any route may also be refused with this status.
        if status == 503 {
            let refusal = self.schemas.add::<ErrorBody>(Contract::Serialize);
            schema = json!({ "anyOf": [schema, refusal] });
        }
        let content = json!({ JSON: { "schema": schema } });
        self.response(status, json!({ "description": text, "content": content }))
    }

    pub(super) fn refuses(self, codes: &[Code]) -> Self {
        let add = |route: Self, code: &Code| route.refuses_if(*code, "");
        codes.iter().fold(self, add)
    }

    /// Adds `code`, and the `condition` for it if there is one, to the answer of its status.
    pub(super) fn refuses_if(self, code: Code, condition: &str) -> Self {
        let (name, status) = code.name_and_status();
        let mut text = match self.operation["responses"][status.as_str()]["description"].as_str() {
            Some(earlier) => format!("{earlier}, `{name}`"),
            None => format!("`{name}`"),
        };
        if !condition.is_empty() {
            text += &format!(": {condition}.");
        }
        let response = json!({ "$ref": PROBLEM, "description": text });
        self.response(status.as_u16(), response)
    }

    fn response(mut self, status: u16, response: Value) -> Self {
        self.operation["responses"][status.to_string()] = response;
        self
    }
}

/// The document's text. Its keys are sorted, so that no Cargo feature changes it.
pub(super) fn document(mut public: Vec<Route>, guarded: Vec<Route>) -> String {
    for route in &mut public {
        route.operation["security"] = json!([]);
    }
    let mut schemas = Schemas::default();
    let mut paths = json!({});
    for mut route in public.into_iter().chain(guarded) {
        route.operation["parameters"] = route.parameters.into();
        paths[route.path][route.method] = route.operation;
        schemas.0.extend(route.schemas.0);
    }
    let webhook = webhook(&mut schemas);
    let problem = json!({
        "description": "A refusal. Any route may answer 400, 401, 500 or 503; a 503 may be tried again.",
        "content": { JSON: { "schema": schemas.add::<ErrorBody>(Contract::Serialize) } },
    });
    let segment =
        |name, schema| json!({ "name": name, "in": "path", "required": true, "schema": schema });
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Phalanx",
            "version": "1",
            "description": "The operator's API of `phalanx serve`. Later versions may add fields and codes.",
        },
        "security": [{ "token": [] }],
        "paths": paths,
        "webhooks": { "finished": { "post": webhook } },
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "parameters": {
                "id": segment("id", json!({ "type": "string", "pattern": "^[0-9a-f]{16}$" })),
                "player": segment("player", json!({ "type": "integer", "minimum": 0 })),
            },
            "responses": { "Problem": problem },
            "schemas": schemas.0,
        },
    });
    document.sort_all_objects();
    format!("{document:#}\n")
}

/// The operation that the webhook's receiver offers.
fn webhook(schemas: &mut Schemas) -> Value {
    let delivery = schemas.add::<Delivery>(Contract::Serialize);
    let header = |name, kind, text| parameter("header", name, json!({ "type": kind }), text);
    json!({
        "summary": "A match has closed: its result, and then its replay",
        "security": [],
        "parameters": [
            header("Phalanx-Event", "string", "`match.result` or `match.replay`. It is not signed."),
            header("Phalanx-Match", "string", "The match's id. It is not signed."),
            header("webhook-id", "string", "The match's id, when it closed in Unix milliseconds, \
                and `result` or `replay`, with dashes between them. It tells a repeat."),
            header("webhook-timestamp", "integer", "When this attempt was signed, in Unix seconds."),
            header("webhook-signature", "string", "As in Standard Webhooks: `v1,` and the \
                HMAC-SHA256 of `ID.TIMESTAMP.` and the body, in base64. Of several, with spaces \
                between them, one must match."),
        ],
        "requestBody": {
            "required": true,
            "content": { JSON: { "schema": delivery }, BYTES: {} },
        },
        "responses": {
            "2XX": { "description": "Taken. Any other answer but 413 is retried, and no redirect is followed." },
            "413": { "description": "Too large. It is not sent again." },
        },
    })
}

fn parameter(location: &str, name: &str, schema: Value, text: &str) -> Value {
    json!({ "name": name, "in": location, "schema": schema, "description": text })
}
