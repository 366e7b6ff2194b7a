//! Tells whether plain HTTP stays on this machine and its private networks, where it may carry secrets.

use std::net::IpAddr;

use hyper::HeaderMap;
use hyper::header::HOST;
use hyper::http::uri::Authority;

/// Endings that no public name has. `svc` is that of a Kubernetes service.
const PRIVATE_ENDINGS: [&str; 6] = [
    ".localhost",
    ".local",
    ".internal",
    ".home.arpa",
    ".lan",
    ".svc",
];

/// The port of an `https` URL that names none.
pub(crate) const HTTPS_PORT: u16 = 443;

/// What every refusal to use plain HTTP offers as the last resort.
pub(crate) const OVERRIDE: &str = "--allow-plain-http";

pub(crate) fn is_private_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(ip) => {
            // Clusters and mesh VPNs use 100.64.0.0/10, which the internet does not route.
            let is_shared = matches!(ip.octets(), [100, 64..=127, ..]);
            let is_own = ip.is_loopback() || ip.is_unspecified();
            is_own || ip.is_private() || ip.is_link_local() || is_shared
        }
        IpAddr::V6(ip) => {
            let is_own = ip.is_loopback() || ip.is_unspecified();
            is_own || ip.is_unique_local() || ip.is_unicast_link_local()
        }
    }
}

/// Whether a URL's host is on this machine or a private network.
///
/// A name is judged by its form and never resolved, since it may lead others elsewhere.
pub fn is_private_host(host: &str) -> bool {
    if let Ok(address) = host.trim_matches(['[', ']']).parse() {
        return is_private_address(address);
    }
    let name = host.trim_end_matches('.').to_ascii_lowercase();
    // Resolvers read a lone number as an IPv4 address.
    let is_number = name.starts_with("0x") || name.bytes().all(|byte| byte.is_ascii_digit());
    let is_bare = !name.contains(['.', ':']) && !is_number;
    is_bare || PRIVATE_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// What a request's headers tell of its way here.
///
/// They are believed from any private peer, since a false one exposes only its sender's secret.
pub(crate) struct Route {
    /// Whom the client addressed. Behind a container's NAT, only this shows where it came from.
    pub(crate) host: Option<Authority>,
    /// Whether a proxy has passed the request on.
    pub(crate) is_proxied: bool,
    /// Whether a proxy names a public client, or a public host that it addressed.
    is_forwarded_from_outside: bool,
    /// Whether the client used TLS, if a proxy says.
    pub(crate) is_secure: Option<bool>,
}

impl Route {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let forwarded = |name, parameter| forwarded(headers, name, parameter);
        let mut clients = forwarded("x-forwarded-for", "for");
        clients.extend(header_items(headers, "x-real-ip"));
        let hosts = forwarded("x-forwarded-host", "host");
        let schemes = forwarded("x-forwarded-proto", "proto");
        let is_secure = |scheme: &&str| matches!(&*scheme.to_ascii_lowercase(), "https" | "wss");
        Self {
            host: header_items(headers, HOST.as_str()).find_map(|host| host.parse().ok()),
            is_proxied: clients.len() + hosts.len() + schemes.len() > 0,
            is_forwarded_from_outside: clients.iter().chain(&hosts).any(|hop| is_public(hop)),
            is_secure: schemes.first().map(is_secure),
        }
    }

    pub(crate) fn is_from_outside(&self) -> bool {
        let is_public = |host: &Authority| !is_private_host(host.host());
        self.is_forwarded_from_outside || self.host.as_ref().is_some_and(is_public)
    }
}

/// Whether a host, with or without a port, is on the internet.
fn is_public(hop: &str) -> bool {
    if let Ok(address) = hop.parse() {
        return !is_private_address(address);
    }
    hop.parse()
        .is_ok_and(|name: Authority| !is_private_host(name.host()))
}

/// The items of the header `name`, and the values of `parameter` in `Forwarded` (RFC 7239).
fn forwarded<'a>(headers: &'a HeaderMap, name: &str, parameter: &str) -> Vec<&'a str> {
    let standard = header_items(headers, "forwarded")
        .flat_map(|hop| hop.split(';'))
        .filter_map(|pair| pair.trim().split_once('='))
        .filter(|(key, _)| key.eq_ignore_ascii_case(parameter))
        .map(|(_, value)| value.trim_matches('"'));
    header_items(headers, name).chain(standard).collect()
}

/// The comma-separated items in all lines of the header `name`.
pub(crate) fn header_items<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines = headers.get_all(name).iter();
    lines
        .flat_map(|line| line.to_str().unwrap_or_default().split(','))
        .map(str::trim)
}

/// Headers from lines such as `host: a.example`.
#[cfg(test)]
pub(crate) fn headers(lines: &[&'static str]) -> HeaderMap {
    let header = |line: &&'static str| {
        let (name, value) = line.split_once(": ").unwrap();
        (name.parse().unwrap(), value.parse().unwrap())
    };
    lines.iter().map(header).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hosts_that_the_internet_does_not_reach_are_private() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 172.31.9.9 192.168.0.1 169.254.0.9 \
                       100.64.0.1 ::1 [::1] [fd00::1] fe80::1 ::ffff:10.0.0.1 localhost Phalanx \
                       a.localhost nas.local a.INTERNAL. a.b.svc a.b.svc.cluster.local";
        for host in private.split_whitespace() {
            assert!(is_private_host(host), "{host}");
        }
        let public = "203.0.113.7 172.32.0.1 100.128.0.1 [2001:db8::1] ::ffff:203.0.113.7 \
                      play.example.com local.example notlocal.xlocal 3405803783 0xcb007107";
        for host in public.split_whitespace() {
            assert!(!is_private_host(host), "{host}");
        }
    }

    #[test]
    fn each_usual_header_shows_a_client_from_outside() {
        for (line, is_from_outside) in [
            ("host: 192.168.0.2:7422", false),
            ("host: play.example:7422", true),
            ("x-forwarded-for: 10.0.0.1, unknown", false),
            ("x-forwarded-for: 10.0.0.1, 203.0.113.7:5", true),
            ("x-forwarded-for: 2001:db8::1", true),
            ("x-forwarded-host: play.example", true),
            ("x-real-ip: 203.0.113.7", true),
            ("forwarded: proto=http; For=\"[2001:db8::1]:5\"", true),
        ] {
            let route = Route::of(&headers(&[line]));
            assert_eq!(route.is_from_outside(), is_from_outside, "{line}");
        }
    }
}
