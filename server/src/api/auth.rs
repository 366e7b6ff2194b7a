//! Lets only those calls pass that bear the token, and have not carried it over the internet in the clear.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

use super::ApiState;
use super::problem::{Code, Problem};
use crate::exposure::{HTTPS_PORT, OVERRIDE, Route, is_private_address};

/// The middleware in front of every route that needs the token.
pub(super) async fn require_token(
    State(state): State<Arc<ApiState>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let refuse = |cause: &str| Problem::new(Code::Unauthorized, cause);
    // This comes before the token, so that no setup that exposes it ever works.
    if !state.settings.allow_plain_http && is_exposed(peer.ip(), request.headers()) {
        let cause = format!(
            "the API takes no token over the internet without TLS; replace one that was sent, and \
             call through a proxy with TLS or a tunnel, or start the server with {OVERRIDE}"
        );
        let warn = || tracing::warn!(%peer, "{cause}");
        state.exposure_warning.call_once(warn);
        return Err(refuse(&cause));
    }
    let (_, token) = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| refuse("send the header `Authorization: Bearer TOKEN`"))?;
    if !state.token.matches(token.trim()) {
        return Err(refuse("the token is not this server's"));
    }
    let mut response = next.run(request).await;
    let never = HeaderValue::from_static("no-store");
    response.headers_mut().insert(header::CACHE_CONTROL, never);
    Ok(response)
}

/// Whether a call has crossed the internet without TLS.
///
/// A proxy is taken to speak TLS unless it says otherwise. A call that shows no proxy, and names
/// a port other than that of HTTPS, has only passed a NAT.
fn is_exposed(peer: IpAddr, headers: &HeaderMap) -> bool {
    let route = Route::of(headers);
    let asked_port = route.host.as_ref().and_then(|host| host.port_u16());
    let is_direct = !route.is_proxied && asked_port.is_some_and(|port| port != HTTPS_PORT);
    let was_plain = route.is_secure.map_or(is_direct, |is_secure| !is_secure);
    !is_private_address(peer) || route.is_from_outside() && was_plain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exposure::headers;

    #[test]
    fn a_token_is_exposed_by_a_public_peer_a_plain_proxy_or_a_nat() {
        let outsider = "x-forwarded-for: 203.0.113.7";
        let cases: [(&str, &[&str], bool); 7] = [
            ("10.0.0.1", &["host: 10.0.0.2:7421"], false),
            ("203.0.113.7", &["x-forwarded-proto: https"], true),
            ("172.17.0.1", &["host: api.example:7421"], true),
            ("127.0.0.1", &["host: api.example"], false),
            ("127.0.0.1", &[outsider], false),
            ("127.0.0.1", &[outsider, "x-forwarded-proto: http"], true),
            ("127.0.0.1", &["x-forwarded-proto: http"], false),
        ];
        for (peer, lines, expected) in cases {
            let found = is_exposed(peer.parse().unwrap(), &headers(lines));
            assert_eq!(found, expected, "{peer} {lines:?}");
        }
    }
}
