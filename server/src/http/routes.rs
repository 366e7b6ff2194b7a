//! Every route, and the token that guards them.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::{HeaderValue, Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Router};

use super::problem::{Code, Problem};
use super::{Office, commands, creation, metrics, plain, queries};
use crate::exposure::OVERRIDE;

const OPENAPI: &str = include_str!("../../openapi.json");

struct Route {
    method: Method,
    path: &'static str,
    handler: MethodRouter<Arc<Office>>,
}

impl Route {
    fn get<T: 'static>(path: &'static str, handler: impl Handler<T, Arc<Office>>) -> Self {
        Self {
            method: Method::GET,
            path,
            handler: get(handler),
        }
    }

    fn post<T: 'static>(path: &'static str, handler: impl Handler<T, Arc<Office>>) -> Self {
        Self {
            method: Method::POST,
            path,
            handler: post(handler),
        }
    }
}

/// These need no token, so they change nothing and tell nothing about any one match or player.
fn open() -> Vec<Route> {
    vec![
        Route::get("/healthz", metrics::health),
        Route::get("/readyz", metrics::readiness),
        Route::get("/metrics", metrics::scrape),
        Route::get("/v1/openapi.json", async || {
            ([(header::CONTENT_TYPE, "application/json")], OPENAPI)
        }),
    ]
}

fn guarded() -> Vec<Route> {
    vec![
        Route::post("/v1/matches", creation::create),
        Route::get("/v1/matches", queries::list),
        Route::get("/v1/matches/{id}", queries::show),
        Route::get("/v1/matches/{id}/invites", queries::invites),
        Route::get("/v1/matches/{id}/result", queries::result),
        Route::get("/v1/matches/{id}/replay", queries::replay),
        Route::get("/v1/matches/{id}/desyncs", queries::desyncs),
        Route::post("/v1/matches/{id}/start", commands::start),
        Route::post("/v1/matches/{id}/pause", commands::pause),
        Route::post("/v1/matches/{id}/resume", commands::resume),
        Route::post("/v1/matches/{id}/end", commands::end),
        Route::post("/v1/matches/{id}/seats/{player}/kick", commands::kick),
        Route::post("/v1/matches/{id}/seats/{player}/bot", commands::seat_bot),
        Route::post(
            "/v1/matches/{id}/spectators/kick",
            commands::kick_spectators,
        ),
        Route::post("/v1/drain", commands::drain),
    ]
}

fn add(router: Router<Arc<Office>>, route: Route) -> Router<Arc<Office>> {
    tracing::trace!(method = %route.method, route.path, "serving");
    router.route(route.path, route.handler)
}

/// For connections beyond the limit. A server that is only busy must not look dead to its probes.
pub(super) fn overflow_router(office: Arc<Office>) -> Router {
    let limit = office.settings.connections;
    let refuse = async move || {
        let cause = format!("the API has its limit of {limit} connections; try again");
        Problem::new(Code::TooManyConnections, cause)
    };
    let open = open().into_iter().fold(Router::new(), add);
    open.fallback(refuse).with_state(office)
}

pub(super) fn router(office: Arc<Office>) -> Router {
    let guarded = guarded()
        .into_iter()
        .fold(Router::new(), add)
        .route_layer(from_fn_with_state(office.clone(), guard));
    open()
        .into_iter()
        .fold(guarded, add)
        .fallback(async || Problem::new(Code::NoSuchRoute, "see /v1/openapi.json for the routes"))
        .method_not_allowed_fallback(async || {
            Problem::new(Code::WrongMethod, "see /v1/openapi.json for the methods")
        })
        .with_state(office)
}

async fn guard(
    State(office): State<Arc<Office>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    // This comes before the token, so that no setup that exposes it ever works.
    if !office.settings.allow_plain_http && plain::is_exposed(peer.ip(), request.headers()) {
        let cause = format!(
            "the API takes no token over the internet without TLS; replace one that was sent, and \
             call through a proxy with TLS or a tunnel, or start the server with {OVERRIDE}"
        );
        let warn = || tracing::warn!(%peer, "{cause}");
        office.exposure_warning.call_once(warn);
        return Problem::new(Code::Unauthorized, cause).into_response();
    }
    let shown = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let cause = match shown {
        Some((_, token)) if office.token.admits(token.trim()) => {
            let mut response = next.run(request).await;
            let never = HeaderValue::from_static("no-store");
            response.headers_mut().insert(header::CACHE_CONTROL, never);
            return response;
        }
        Some(_) => "the token is not this server's",
        None => "send the header `Authorization: Bearer TOKEN`",
    };
    Problem::new(Code::Unauthorized, cause).into_response()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::{Value, json};

    use super::*;

    fn described() -> Value {
        serde_json::from_str(OPENAPI).unwrap()
    }

    #[test]
    fn the_description_has_exactly_the_routes_and_their_guards() {
        let entry = |route: Route, is_open| {
            let method = route.method.as_str().to_lowercase();
            (route.path.to_owned(), method, is_open)
        };
        let real: BTreeSet<_> = open()
            .into_iter()
            .map(|route| entry(route, true))
            .chain(guarded().into_iter().map(|route| entry(route, false)))
            .collect();
        let mut written = BTreeSet::new();
        for (path, item) in described()["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                if method != "parameters" {
                    let is_open = operation["security"] == json!([]);
                    written.insert((path.clone(), method.clone(), is_open));
                }
            }
        }
        assert_eq!(written, real);
    }

    #[test]
    fn the_description_has_exactly_the_codes() {
        let codes = "/components/schemas/Problem/properties/error/properties/code/enum";
        assert_eq!(described().pointer(codes), Some(&json!(Code::NAMES)));
    }

    #[test]
    fn the_description_has_exactly_the_fields_of_a_creation() {
        let names = |object: &Value| -> BTreeSet<String> {
            object.as_object().unwrap().keys().cloned().collect()
        };
        let written = &described()["components"]["schemas"]["Creation"]["properties"];
        assert_eq!(names(written), names(&json!(creation::Creation::default())));
    }
}
