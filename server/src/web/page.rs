//! The page's files, and the security headers of every answer.

use std::collections::HashMap;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use ring::digest::{SHA256, digest};

use super::PageFiles;
use crate::exposure::header_items;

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
            let hash = hex::encode(&digest(&SHA256, bytes).as_ref()[..16]);
            let file = File {
                content_type,
                bytes,
                tag: format!("\"{hash}\""),
            };
            (path, file)
        };
        Self(files.iter().map(file).collect())
    }

    pub(super) fn get(&self, path: &str, headers: &HeaderMap) -> Option<Response> {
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

pub(super) fn with_security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
