//! Carries the ACME library's requests. Its own client needs the system's store of authorities,
//! which the container image lacks.

use std::error::Error;
use std::pin::Pin;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use bytes::Bytes;
use hyper::{Request, Response};
use instant_acme::{BodyWrapper, BytesResponse, HttpClient};
use ureq::Agent;
use ureq::tls::TlsConfig;

const ANSWER_TIME: Duration = Duration::from_secs(30);

/// An HTTP client whose requests block, so it is for a runtime that does nothing else.
#[derive(Clone)]
pub(super) struct Transport(Agent);

impl Transport {
    pub(super) fn new(tls: TlsConfig) -> Self {
        let config = Agent::config_builder()
            .tls_config(tls)
            .https_only(true)
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(ANSWER_TIME));
        Self(config.build().new_agent())
    }

    async fn send(
        self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Result<BytesResponse, Box<dyn Error + Send + Sync>> {
        let (head, body) = request.into_parts();
        let body = to_bytes(Body::new(body), usize::MAX).await?;
        let answer = match body.is_empty() {
            true => self.0.run(Request::from_parts(head, ())),
            false => self.0.run(Request::from_parts(head, &body[..])),
        };
        let (head, mut body) = answer?.into_parts();
        Ok(Response::from_parts(head, Body::from(body.read_to_vec()?)).into())
    }
}

impl HttpClient for Transport {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, instant_acme::Error>> + Send>> {
        let sent = self.clone().send(request);
        Box::pin(async { sent.await.map_err(instant_acme::Error::Other) })
    }
}
