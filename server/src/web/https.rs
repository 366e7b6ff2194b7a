//! The page's TLS, with a certificate that is replaced while the server runs.

mod acme;
mod files;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

pub use self::acme::AcmeSettings;
use crate::tls::{self, Certificate};
use crate::{HostSettings, ServerError, WebSettings, locked};

const HTTP_PROTOCOL: &[u8] = b"http/1.1";

/// What an authority asks for when it checks a TLS-ALPN-01 challenge (RFC 8737).
const CHALLENGE_PROTOCOL: &[u8] = b"acme-tls/1";

/// The certificate is kept fresh for as long as this lives.
pub(super) struct Https {
    resolver: Arc<Resolver>,
    _renewal: Box<dyn Send + Sync>,
}

impl Https {
    /// The TLS that the settings ask for, if any, on a server whose public name is `host`.
    pub(super) fn start(
        settings: &WebSettings,
        server: &HostSettings,
        host: Option<&str>,
    ) -> Result<Option<Self>, ServerError> {
        let resolver = Arc::<Resolver>::default();
        let renewal: Box<dyn Send + Sync> = match (&settings.acme, &server.network.certificate) {
            (Some(acme), _) => {
                let domain = settings.domain(host)?;
                Box::new(acme::start(acme, &domain, &server.data, resolver.clone())?)
            }
            (None, Some((chain, key))) if settings.tls => {
                Box::new(files::watch(chain, key, resolver.clone())?)
            }
            (None, Some(_)) => {
                tracing::warn!("the certificate is not used; serve HTTPS with it by --http-tls");
                return Ok(None);
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Self {
            resolver,
            _renewal: renewal,
        }))
    }

    pub(super) fn acceptor(&self) -> TlsAcceptor {
        let mut config = tls::server(self.resolver.clone());
        config.alpn_protocols = vec![HTTP_PROTOCOL.to_vec(), CHALLENGE_PROTOCOL.to_vec()];
        Arc::new(config).into()
    }

    /// When the certificate expires, if there is one yet.
    pub(super) fn expiry(&self) -> Option<SystemTime> {
        Some(self.resolver.lock().certificate.as_ref()?.not_after)
    }
}

/// Picks the certificate for each handshake.
#[derive(Debug, Default)]
struct Resolver(Mutex<Certificates>);

#[derive(Debug, Default)]
struct Certificates {
    certificate: Option<Certificate>,
    /// The answer to an authority's challenge, while an order is under way.
    challenge: Option<Arc<CertifiedKey>>,
}

impl Resolver {
    fn lock(&self) -> MutexGuard<'_, Certificates> {
        locked(&self.0)
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let served = self.lock();
        let offered = hello.alpn();
        match offered.is_some_and(|offered| offered.eq([CHALLENGE_PROTOCOL])) {
            true => served.challenge.clone(),
            false => Some(served.certificate.as_ref()?.key.clone()),
        }
    }
}
