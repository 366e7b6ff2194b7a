//! Compares answers with the OpenAPI file: none may lack a field, or have one that it does not name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::server::{Answer, Server};
use phalanx_testkit::Sandbox;

pub static OPENAPI: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../server/openapi.json")).unwrap());

/// Each operation's method, path and description.
pub fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    let paths = OPENAPI["paths"].as_object().unwrap();
    paths.iter().flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods
            .filter(|(name, _)| *name != "parameters")
            .map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation))
    })
}

pub fn check_answer(method: &str, path: &str, answer: &Answer) {
    let segments: Vec<&str> = path.split('?').next().unwrap().split('/').collect();
    let fits = |template: &str| {
        let mut pairs = template.split('/').zip(&segments);
        template.split('/').count() == segments.len()
            && pairs.all(|(part, segment)| part.starts_with('{') || part == *segment)
    };
    let Some((.., operation)) = operations().find(|(verb, path, _)| verb == method && fits(path))
    else {
        return check("Problem", &answer.json);
    };
    let is_general = matches!(answer.status, 400 | 401 | 503);
    let responses = &operation["responses"];
    let response = responses
        .get(answer.status.to_string())
        .or(responses.get("default").filter(|_| is_general))
        .unwrap_or_else(|| {
            panic!(
                "{method} {path} has no {}: {}",
                answer.status,
                answer.text()
            )
        });
    let Some(content) = resolve(response).get("content") else {
        return assert!(answer.bytes.is_empty());
    };
    let media = answer.headers["content-type"].to_str().unwrap();
    let described = content.get(media.split(';').next().unwrap()).expect(media);
    if let Some(schema) = described.get("schema") {
        assert_eq!(fault(schema, &answer.json), None, "{}", answer.json);
    }
}

#[track_caller]
pub fn check(schema: &str, value: &Value) {
    let schema = OPENAPI["components"]["schemas"].get(schema).unwrap();
    assert_eq!(fault(schema, value), None, "{value}");
}

fn resolve(node: &Value) -> &Value {
    let target = node["$ref"].as_str();
    target.map_or(node, |target| OPENAPI.pointer(&target[1..]).unwrap())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Its own and those that it inherits.
fn properties(schema: &Value) -> Vec<(&String, &Value)> {
    let inherited = items(&schema["allOf"])
        .iter()
        .flat_map(|base| properties(resolve(base)));
    let own = schema["properties"].as_object().into_iter().flatten();
    inherited.chain(own).collect()
}

fn fault(schema: &Value, value: &Value) -> Option<String> {
    let schema = resolve(schema);
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(|choice| fault(choice, value)).min()?;
    }
    let kinds: &[&str] = match value {
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.is_f64() => &["number"],
        Value::Number(_) => &["integer", "number"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    };
    let allows =
        |kind: &&str| schema["type"] == *kind || items(&schema["type"]).contains(&json!(kind));
    if (schema.get("type").is_some() && !kinds.iter().any(allows))
        || schema["enum"]
            .as_array()
            .is_some_and(|words| !words.contains(value))
    {
        return Some(format!("{value} does not fit {schema}"));
    }
    let described = properties(schema);
    if let Some(members) = value.as_object().filter(|_| !described.is_empty()) {
        let names: BTreeSet<_> = described.iter().map(|(name, _)| *name).collect();
        if names != members.keys().collect() {
            return Some(format!("expected exactly {names:?}"));
        }
        return described
            .iter()
            .find_map(|(name, schema)| fault(schema, &members[*name]));
    }
    items(value)
        .iter()
        .find_map(|item| fault(&schema["items"], item))
}

#[test]
fn the_file_is_served_as_it_is() {
    let sandbox = Sandbox::new();
    let served = Server::start(&sandbox, "").send("GET", "/v1/openapi.json", &[], "");
    assert_eq!(served.expect(200), *OPENAPI);
}

#[test]
fn the_comparison_finds_a_missing_an_extra_and_a_mistyped_field() {
    let schema = &OPENAPI["components"]["schemas"]["Health"];
    let good = json!({ "alive": true, "ready": true, "reason": null });
    assert_eq!(fault(schema, &good), None);
    for bad in [
        json!({ "alive": true, "ready": true }),
        json!({ "alive": true, "ready": true, "reason": null, "more": 1 }),
        json!({ "alive": true, "ready": null, "reason": null }),
    ] {
        assert!(fault(schema, &bad).is_some(), "{bad}");
    }
}
