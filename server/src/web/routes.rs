//! Answers one request: with a file, or by turning its connection into a WebSocket.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::{Method, Request, StatusCode, header};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{WebState, connection, page, proxy};

pub(super) fn answer(
    state: &Arc<WebState>,
    peer: SocketAddr,
    request: Request<Incoming>,
) -> Response {
    let path = request.uri().path();
    let response = if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let allowed = [(header::ALLOW, "GET, HEAD")];
        (StatusCode::METHOD_NOT_ALLOWED, allowed).into_response()
    } else if let Some(plain) = &state.plain
        && !plain.allows(peer.ip(), request.headers())
    {
        state.refuse(peer, "plain_http");
        let cause = "this server takes no link's secret over the internet without HTTPS; \
                     ask its operator for an https link or an invite\n";
        (StatusCode::FORBIDDEN, cause).into_response()
    } else if path == "/ws" {
        upgrade(state, peer, request)
    } else if let Some(file) = state.page.get(path, request.headers()) {
        file
    } else {
        (StatusCode::NOT_FOUND, "there is no such file\n").into_response()
    };
    page::with_security_headers(response)
}

fn upgrade(state: &Arc<WebState>, peer: SocketAddr, request: Request<Incoming>) -> Response {
    let Ok(switching) = create_response_with_body(&request, Body::empty) else {
        let wanted = [
            (header::UPGRADE, "websocket"),
            (header::SEC_WEBSOCKET_VERSION, "13"),
        ];
        let cause = "this is a WebSocket; a proxy must pass on `Upgrade` and `Connection`\n";
        return (StatusCode::UPGRADE_REQUIRED, wanted, cause).into_response();
    };
    let address = proxy::client(&state.settings.trusted_proxies, peer, request.headers());
    if !state.origins.allow(request.headers()) {
        state.refuse(address, "origin");
        let cause = "the page's origin is not this server's public URL, nor one that it allows\n";
        return (StatusCode::FORBIDDEN, cause).into_response();
    }
    let Some(slot) = state.gateway.begin_handshake(address) else {
        let cause = "the server is at its limit of handshakes\n";
        let later = [(header::RETRY_AFTER, "1")];
        return (StatusCode::SERVICE_UNAVAILABLE, later, cause).into_response();
    };
    let options = connection::Options::of(request.uri().query().unwrap_or_default());
    let upgrade = hyper::upgrade::on(request);
    tokio::spawn(connection::serve(upgrade, options, slot, state.clone()));
    switching
}
