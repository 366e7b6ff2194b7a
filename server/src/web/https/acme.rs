//! Gets the page's certificate from an ACME authority, such as Let's Encrypt, and renews it.

mod order;
mod transport;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, SystemTime};

use humantime::{format_duration, format_rfc3339_seconds};
use instant_acme::LetsEncrypt;
use ring::digest::{SHA256, digest};

use self::order::Orderer;
use self::transport::Transport;
use super::Resolver;
use crate::api::write_privately;
use crate::certificate::{Certificate, PemFile};
use crate::{ServerError, WebUrl, tls};

/// The folder in the data folder for accounts and certificates.
const FOLDER: &str = "acme";

/// The wait after a failed order, which doubles. Authorities allow only a few failures an hour.
const FIRST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);

/// A timer stands still while the machine sleeps, so the date is read again after this long.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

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
    let name = hex::encode(&digest(&SHA256, directory.as_bytes()).as_ref()[..8]);
    let folder = data.join(FOLDER).join(name);
    let renewer = Renewer {
        file: folder.join(format!("{domain}.pem")),
        orderer: Orderer {
            transport: Transport::new(tls::client(settings.authorities.as_deref())?),
            directory,
            domain: domain.to_owned(),
            account_file: folder.join("account.key"),
            resolver,
        },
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
    orderer: Orderer,
}

impl Renewer {
    fn load(&self) {
        if !self.file.exists() {
            return;
        }
        match Certificate::read(&self.file, &self.file) {
            Ok(stored) => self.orderer.resolver.lock().certificate = Some(stored),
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
                        self.orderer.domain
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
            text: self.orderer.order().map_err(|error| error.to_string())?,
        };
        let issued = Certificate::parse(&pem, &pem).map_err(|error| error.to_string())?;
        if let Err(error) = write_privately(&self.file, &pem.text) {
            tracing::error!(%error, "cannot store the certificate; the next start orders another");
        }
        let expires = format_rfc3339_seconds(issued.not_after);
        self.orderer.resolver.lock().certificate = Some(issued);
        tracing::info!(domain = self.orderer.domain, %expires, "got a certificate");
        // With a clock that is far ahead, every new certificate is due at once.
        Ok(self.time_to_renewal().unwrap_or(LONGEST_RETRY))
    }

    /// A certificate is renewed when a third of its life is left, as Let's Encrypt advises.
    fn time_to_renewal(&self) -> Option<Duration> {
        let served = self.orderer.resolver.lock().certificate.clone()?;
        let life = served.not_after.duration_since(served.not_before).ok()?;
        let due = served.not_after - life / 3;
        due.duration_since(SystemTime::now()).ok()
    }
}
