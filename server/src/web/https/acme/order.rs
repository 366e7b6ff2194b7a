//! One order of a certificate, whose challenge the page's own listener answers.

use std::error::Error;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use instant_acme::{
    Account, AuthorizationStatus, ChallengeType, Identifier, Key, KeyAuthorization, NewOrder,
    Order, OrderStatus, RetryPolicy,
};
use rcgen::{CertificateParams, CustomExtension, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;

use super::transport::Transport;
use crate::api::write_privately;
use crate::tls;
use crate::web::https::Resolver;

/// How an order is polled while the authority checks the challenge, and again while it signs.
const POLLING: RetryPolicy = RetryPolicy::new().timeout(Duration::from_secs(120));

type Outcome<T> = Result<T, Box<dyn Error>>;

pub(super) struct Orderer {
    pub(super) transport: Transport,
    pub(super) directory: String,
    pub(super) domain: String,
    pub(super) account_file: PathBuf,
    pub(super) resolver: Arc<Resolver>,
}

impl Orderer {
    /// Blocks until the authority has answered. Gives a new key and its chain, in PEM.
    pub(super) fn order(&self) -> Outcome<String> {
        let tokio = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?;
        let outcome = tokio.block_on(async {
            let names = [Identifier::Dns(self.domain.clone())];
            let account = self.account().await?;
            let mut order = account.new_order(&NewOrder::new(&names)).await?;
            self.prove_control(&mut order).await?;
            let key = order.finalize().await?;
            Ok(key + &order.poll_certificate(&POLLING).await?)
        });
        self.resolver.lock().challenge = None;
        outcome
    }

    /// An authority gives a key's account if it has one, and else makes it.
    async fn account(&self) -> Outcome<Account> {
        let der = PrivatePkcs8KeyDer::from(self.account_key()?.serialize_der());
        let key = (Key::from_pkcs8_der(der.clone_key())?, der.into());
        let (account, _) = Account::builder_with_http(Box::new(self.transport.clone()))
            .create_from_key(key, self.directory.clone())
            .await?;
        Ok(account)
    }

    fn account_key(&self) -> Outcome<KeyPair> {
        let key = || -> Outcome<KeyPair> {
            match fs::read_to_string(&self.account_file) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    // The ACME library signs with no other kind.
                    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
                    write_privately(&self.account_file, &key.serialize_pem())?;
                    Ok(key)
                }
                pem => Ok(KeyPair::from_pem(&pem?)?),
            }
        };
        key().map_err(|cause| format!("{}: {cause}", self.account_file.display()).into())
    }

    async fn prove_control(&self, order: &mut Order) -> Outcome<()> {
        let mut authorizations = order.authorizations();
        while let Some(authorization) = authorizations.next().await {
            let mut authorization = authorization?;
            if authorization.status == AuthorizationStatus::Valid {
                continue;
            }
            let mut challenge = authorization
                .challenge(ChallengeType::TlsAlpn01)
                .ok_or("the authority offers no TLS-ALPN-01 challenge")?;
            let answer = self.answer(&challenge.key_authorization())?;
            self.resolver.lock().challenge = Some(Arc::new(answer));
            challenge.set_ready().await?;
        }
        match order.poll_ready(&POLLING).await {
            Ok(OrderStatus::Ready) => Ok(()),
            Ok(_) => Err(why_invalid(order).await.into()),
            Err(error) => Err(error.into()),
        }
    }

    /// The self-signed certificate that RFC 8737 asks for.
    fn answer(&self, proof: &KeyAuthorization) -> Outcome<CertifiedKey> {
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::new([self.domain.clone()])?;
        let extension = CustomExtension::new_acme_identifier(proof.digest().as_ref());
        params.custom_extensions.push(extension);
        let certificate = params.self_signed(&key)?;
        // `CertifiedKey::from_der` would refuse the extension, which is critical.
        let signer = tls::provider().key_provider.load_private_key(key.into())?;
        Ok(CertifiedKey::new(vec![certificate.into()], signer))
    }
}

/// An order that has failed has its cause in the challenge.
async fn why_invalid(order: &mut Order) -> String {
    let mut authorizations = order.authorizations();
    while let Some(Ok(mut authorization)) = authorizations.next().await {
        if let Ok(state) = authorization.refresh().await
            && let Some(problem) = state.challenges.iter().find_map(|it| it.error.as_ref())
        {
            return problem.to_string();
        }
    }
    "the authority has refused the order".to_owned()
}
