//! Every route, with its handler and what the OpenAPI document says of it.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::middleware::from_fn_with_state;

use super::creation::{self, KEY_BYTES};
use super::handlers::{self, ListQuery, LiveQuery};
use super::openapi::{self, Route};
use super::problem::{Code, Problem};
use super::request::MatchRef;
use super::types::{
    Created, Creation, Desyncs, Health, Invites, MatchResult, Page, SeatBot, Status,
};
use super::{ApiState, auth, metrics};
use crate::Command;

const DONE: &str = "Done, and on the disk.";
const WITHHELD: &str = "it is thin-only and may go on, and `live` is not set";

static OPENAPI: LazyLock<String> = LazyLock::new(|| openapi::document(public(), guarded()));

/// These need no token, so they change nothing and tell nothing about any one match or player.
fn public() -> Vec<Route> {
    let health = |State(state)| handlers::probe(state, |health| health.alive);
    let readiness = |State(state)| handlers::probe(state, |health| health.ready);
    let description = async || ([(header::CONTENT_TYPE, openapi::JSON)], OPENAPI.as_str());
    vec![
        Route::new("GET /healthz", "health", health)
            .summary("Whether the server works")
            .json::<Health>(200, "It does.")
            .json::<Health>(503, "Only a restart mends it."),
        Route::new("GET /readyz", "readiness", readiness)
            .summary("Whether the server takes new matches")
            .json::<Health>(200, "It does.")
            .json::<Health>(503, "It is resuming, full or draining, or its disk fails."),
        Route::new("GET /metrics", "metrics", metrics::scrape)
            .summary("Prometheus metrics")
            .raw("application/openmetrics-text", "Totals since the start."),
        Route::new("GET /v1/openapi.json", "description", description)
            .summary("This document")
            .raw(openapi::JSON, "OpenAPI 3.1."),
    ]
}

/// These need the token.
fn guarded() -> Vec<Route> {
    match_routes().into_iter().chain(command_routes()).collect()
}

fn match_routes() -> Vec<Route> {
    vec![
        Route::new("POST /v1/matches", "createMatch", creation::create)
            .summary("Create a match")
            .description("No request makes the server read a file.")
            .header(
                "Idempotency-Key",
                KEY_BYTES,
                "While its match is kept, the same key and request give that match again, or \
                 `busy` while it is resuming or suspended.",
            )
            .body::<Creation>()
            .json::<Created>(201, "The new match.")
            .json::<Created>(200, "The match that this key and request made before.")
            .refuses(&[Code::KeyReused])
            .refuses(&[Code::BadScenario, Code::BadScripts])
            .refuses(&[Code::BadSettings, Code::OverLimit]),
        Route::new("GET /v1/matches", "listMatches", handlers::list)
            .summary("List the matches, newest first")
            .query::<ListQuery>()
            .json::<Page>(200, "One page."),
        Route::new("GET /v1/matches/{id}", "showMatch", handlers::show)
            .summary("A match with its seats and clients")
            .json::<Status>(200, "The match as it was a moment ago."),
        Route::new("GET /v1/matches/{id}/invites", "invites", handlers::invites)
            .summary("The invites that are valid now")
            .json::<Invites>(200, "They are secrets.")
            .refuses_if(Code::NotNow, "it is not live"),
        Route::new("GET /v1/matches/{id}/result", "result", handlers::result)
            .summary("The result")
            .json::<MatchResult>(200, "The match has ended or failed.")
            .refuses_if(Code::NotNow, "it may go on"),
        Route::new("GET /v1/matches/{id}/replay", "replay", handlers::replay)
            .summary("Download the replay")
            .description("While the match may go on, it stops at what spectators may see.")
            .query::<LiveQuery>()
            .raw(openapi::BYTES, "The file, or its start.")
            .refuses_if(Code::Withheld, WITHHELD)
            .refuses(&[Code::NoReplay]),
        Route::new("GET /v1/matches/{id}/desyncs", "desyncs", handlers::desyncs)
            .summary("The first 10 desync reports of each seat, and the first 20 of spectators")
            .description("While the match may go on, only those of ticks that spectators may see.")
            .query::<LiveQuery>()
            .json::<Desyncs>(200, "The reports, oldest first.")
            .refuses_if(Code::Withheld, WITHHELD),
    ]
}

fn command_routes() -> Vec<Route> {
    let command = |line, name, command| {
        let handler = |target: MatchRef| handlers::execute(target, command);
        Route::new(line, name, handler)
            .no_content(DONE)
            .refuses(&[Code::NotNow])
    };
    vec![
        command("POST /v1/matches/{id}/start", "start", Command::Start)
            .summary("Leave the lobby now")
            .description("Vacant seats can still be taken."),
        command("POST /v1/matches/{id}/pause", "pause", Command::Pause)
            .summary("Stop the clock")
            .description("It costs no player's budget."),
        command("POST /v1/matches/{id}/resume", "resume", Command::Resume)
            .summary("End a pause, whoever began it"),
        command("POST /v1/matches/{id}/end", "end", Command::End)
            .summary("End the match at its present tick"),
        command(
            "POST /v1/matches/{id}/spectators/kick",
            "kickSpectators",
            Command::KickSpectators,
        )
        .summary("Send all spectators away, and replace their invite"),
        Route::new(
            "POST /v1/matches/{id}/seats/{player}/kick",
            "kick",
            handlers::kick,
        )
        .summary("Send a player away, and revoke the seat's invite")
        .description("In the lobby the seat gets a new invite. Later it forfeits.")
        .no_content(DONE)
        .refuses(&[Code::NotNow]),
        Route::new(
            "POST /v1/matches/{id}/seats/{player}/bot",
            "seatBot",
            handlers::seat_bot,
        )
        .summary("Let a bot play a vacant seat of the lobby")
        .body::<SeatBot>()
        .no_content(DONE)
        .refuses(&[Code::NotNow, Code::SeatTaken])
        .refuses_if(Code::BadSettings, "there is no such bot"),
        Route::new("POST /v1/drain", "drain", handlers::drain)
            .summary("Take no new matches until the next start")
            .no_content("Running matches go on, and can be rejoined."),
    ]
}

fn router_of(routes: Vec<Route>) -> Router<Arc<ApiState>> {
    let add = |router: Router<_>, route: Route| router.route(route.path, route.handler);
    routes.into_iter().fold(Router::new(), add)
}

/// Answers the connections within the limit.
pub(super) fn router(state: Arc<ApiState>) -> Router {
    router_of(guarded())
        .route_layer(from_fn_with_state(state.clone(), auth::require_token))
        .merge(router_of(public()))
        .fallback(async || Problem::new(Code::NoSuchRoute, "see /v1/openapi.json for the routes"))
        .method_not_allowed_fallback(async || {
            Problem::new(Code::WrongMethod, "see /v1/openapi.json for the methods")
        })
        .with_state(state)
}

/// Answers those beyond the limit. A server that is only busy must not look dead to its probes.
pub(super) fn overflow_router(state: Arc<ApiState>) -> Router {
    let limit = state.settings.connections;
    let refuse = async move || {
        let cause = format!("the API has its limit of {limit} connections; try again");
        Problem::new(Code::TooManyConnections, cause)
    };
    router_of(public()).fallback(refuse).with_state(state)
}
