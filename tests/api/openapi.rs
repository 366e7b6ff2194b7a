//! The OpenAPI file is what the server generates, and names every status that the server gives.

use std::sync::LazyLock;
use std::{env, fs};

use phalanx_testkit::Sandbox;
use serde_json::Value;

use crate::server::{Answer, Server};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/server/openapi.json");

static OPENAPI: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&fs::read(FILE).unwrap()).unwrap());

/// Each operation's method, path and description.
pub fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    let paths = OPENAPI["paths"].as_object().unwrap();
    paths.iter().flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods.map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation))
    })
}

/// Asserts that the file names the answer's status, and its code or its media type.
pub fn check_answer(method: &str, path: &str, answer: &Answer) {
    let segments: Vec<&str> = path.split('?').next().unwrap().split('/').collect();
    let fits = |template: &str| {
        let mut pairs = template.split('/').zip(&segments);
        template.split('/').count() == segments.len()
            && pairs.all(|(part, segment)| part.starts_with('{') || part == *segment)
    };
    let found = operations().find(|(verb, path, _)| verb == method && fits(path));
    let code = answer.json["error"]["code"].as_str();
    let status = answer.status;
    let responses = found.map(|(.., operation)| &operation["responses"]);
    let response = responses.and_then(|all| all.get(status.to_string()));
    let is_described = match (response, code) {
        (_, Some(_)) if responses.is_none() || matches!(status, 400 | 401 | 503) => true,
        (None, _) => false,
        (Some(response), Some(code)) => response["description"].as_str().unwrap().contains(code),
        (Some(response), None) => match answer.headers.get("content-type") {
            Some(header) => {
                let media_type = header.to_str().unwrap().split(';').next().unwrap();
                response["content"].get(media_type).is_some()
            }
            None => response.get("content").is_none(),
        },
    };
    assert!(is_described, "{method} {path}: {status} {}", answer.text());
}

#[test]
fn the_openapi_file_is_what_the_server_generates() {
    let sandbox = Sandbox::new();
    let served = Server::start(&sandbox, "").send("GET", "/v1/openapi.json", &[], "");
    if env::var_os("UPDATE_OPENAPI").is_some() {
        return fs::write(FILE, served.bytes).unwrap();
    }
    assert!(
        served.json == *OPENAPI,
        "server/openapi.json is stale; write it again with \
         `UPDATE_OPENAPI=1 cargo test --test api the_openapi_file`"
    );
}
