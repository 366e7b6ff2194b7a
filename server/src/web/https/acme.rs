//! Gets the page's certificate from an ACME authority, such as Let's Encrypt, and renews it.

mod transport;

use std::error::Error;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use humantime::{format_duration, format_rfc3339_seconds};
use instant_acme::{
    Account, AuthorizationStatus, ChallengeType, Identifier, Key, KeyAuthorization, LetsEncrypt,
    NewOrder, Order, OrderStatus, RetryPolicy,
};
use rcgen::{CertificateParams, CustomExtension, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;

use self::transport::Transport;
use super::Resolver;
use crate::disk::write_privately;
use crate::tls::{self, Certificate, PemFile};
use crate::{ServerError, WebUrl, sha256};

/// The folder in the data folder for accounts and certificates.
const FOLDER: &str = "acme";

/// The wait after a failed order, which doubles. Authorities allow only a few failures an hour.
const FIRST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);

/// A timer stands still while the machine sleeps, so the date is read again after this long.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// How an order is polled while the authority checks the challenge, and again while it signs.
const POLLING: RetryPolicy = RetryPolicy::new().timeout(Duration::from_secs(120));

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Which authority issues the page's certificate. Using it agrees to its terms of service.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AcmeSettings {
    /// The URL of its directory. By default that of Let's Encrypt.
    pub directory: WebUrl,
    /// A PEM file of the authorities to trust for that URL, in place of the public ones.
    pub authorities: Option<PathBuf>,
}

impl Default for AcmeSettings {
    fn default() -> Self {
        let directory = LetsEncrypt::Production.url().parse();
        Self {
            directory: directory.expect("the library's URL is sound"),
            authorities: None,
        }
    }
}

/// Serves the stored certificate at once, and renews it until the result is dropped.
pub(super) fn start(
    settings: &AcmeSettings,
    domain: &str,
    data: &Path,
    resolver: Arc<Resolver>,
) -> Result<Sender<()>, ServerError> {
    let directory = settings.directory.to_string();
    // Each authority has its own folder, so that a trial's certificate is never served for real.
    let name = hex::encode(&sha256(directory.as_bytes())[..8]);
    let folder = data.join(FOLDER).join(name);
    let renewer = Renewer {
        file: folder.join(format!("{domain}.pem")),
        transport: Transport::new(tls::client(settings.authorities.as_deref())?),
        directory,
        domain: domain.to_owned(),
        account_file: folder.join("account.key"),
        resolver,
    };
    renewer.load();
    let (stop, stopped) = mpsc::channel();
    // Nothing waits for this thread, since a slow authority must not hold up a stop.
    thread::Builder::new()
        .name("phalanx-acme".to_owned())
        .spawn(move || renewer.run(&stopped))
        .map_err(ServerError::Thread)?;
    Ok(stop)
}

/// Orders a certificate whenever the one in service is due for renewal.
struct Renewer {
    /// The key and the chain are in one file, so that they are replaced together.
    file: PathBuf,
    account_file: PathBuf,
    transport: Transport,
    directory: String,
    domain: String,
    resolver: Arc<Resolver>,
}

impl Renewer {
    fn load(&self) {
        if !self.file.exists() {
            return;
        }
        match Certificate::read(&self.file, &self.file) {
            Ok(stored) => self.resolver.lock().certificate = Some(stored),
            Err(error) => tracing::warn!("{error}; ordering a new one"),
        }
    }

    fn run(&self, stopped: &Receiver<()>) {
        let mut retry = FIRST_RETRY;
        loop {
            let wait = match self.renew_if_due() {
                Ok(wait) => {
                    retry = FIRST_RETRY;
                    wait.min(LONGEST_SLEEP)
                }
                Err(cause) => {
                    let wait = retry;
                    retry = LONGEST_RETRY.min(2 * retry);
                    tracing::error!(
                        cause,
                        retry_in = %format_duration(wait),
                        "cannot get a certificate; TCP port 443 of {} must lead to the page",
                        self.domain
                    );
                    wait
                }
            };
            if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    }

    /// Gives the time until the next renewal.
    fn renew_if_due(&self) -> Result<Duration, String> {
        if let Some(wait) = self.time_to_renewal() {
            return Ok(wait);
        }
        let pem = PemFile {
            path: self.file.clone(),
            text: self.order().map_err(|error| error.to_string())?,
        };
        let issued = Certificate::parse(&pem, &pem).map_err(|error| error.to_string())?;
        if let Err(error) = write_privately(&self.file, &pem.text) {
            tracing::error!(%error, "cannot store the certificate; the next start orders another");
        }
        let expires = format_rfc3339_seconds(issued.not_after);
        self.resolver.lock().certificate = Some(issued);
        tracing::info!(domain = self.domain, %expires, "got a certificate");
        // With a clock that is far ahead, every new certificate is due at once.
        Ok(self.time_to_renewal().unwrap_or(LONGEST_RETRY))
    }

    /// A certificate is renewed when a third of its life is left, as Let's Encrypt advises.
    fn time_to_renewal(&self) -> Option<Duration> {
        let served = self.resolver.lock().certificate.clone()?;
        let life = served.not_after.duration_since(served.not_before).ok()?;
        let due = served.not_after - life / 3;
        due.duration_since(SystemTime::now()).ok()
    }

    /// Blocks until the authority has answered. Gives a new key and its chain, in PEM.
    fn order(&self) -> Outcome<String> {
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
