//! Answers one request: with a file, or by turning its connection into a WebSocket.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Request, StatusCode};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{PageFiles, WebState, connection, proxy};
use crate::exposure::header_items;
use crate::sha256;

/// The page shows what strangers have written, and holds a secret in its address.
const SECURITY_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    // A browser keeps a file, but checks it on each use: no name changes with its content.
    (header::CACHE_CONTROL, "no-cache"),
];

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
    with_security_headers(response)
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
    tokio::spawn(connection::serve(request, slot, state.clone()));
    switching
}

/// The files by their paths, without the first slash. No request leads to the disk.
pub(super) struct Page(HashMap<&'static str, File>);

struct File {
    content_type: &'static str,
    bytes: &'static [u8],
    tag: String,
}

impl Page {
    pub(super) fn new(files: PageFiles) -> Self {
        let file = |&(path, content_type, bytes)| {
            let hash = hex::encode(&sha256(bytes)[..16]);
            let file = File {
                content_type,
                bytes,
                tag: format!("\"{hash}\""),
            };
            (path, file)
        };
        Self(files.iter().map(file).collect())
    }

    fn get(&self, path: &str, headers: &HeaderMap) -> Option<Response> {
        let file = self.0.get(match path.strip_prefix('/')? {
            "" => "index.html",
            path => path,
        })?;
        let tag = [(header::ETAG, file.tag.as_str())];
        let mut known = header_items(headers, header::IF_NONE_MATCH.as_str());
        // A proxy that compresses makes the tag a weak one.
        if known.any(|known| known.trim_start_matches("W/") == file.tag) {
            return Some((StatusCode::NOT_MODIFIED, tag).into_response());
        }
        let content_type = [(header::CONTENT_TYPE, file.content_type)];
        Some((tag, content_type, Body::from(file.bytes)).into_response())
    }
}

fn with_security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
