//! Follows the files of an operator's certificate, and says what is wrong with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use humantime::format_rfc3339_seconds;

use super::Resolver;
use crate::ServerError;
use crate::certificate::Certificate;
use crate::host::Chore;

/// The files are read whole, since renewals swap links and folders, which file events miss.
const PERIOD: Duration = Duration::from_secs(2);

/// Fails if the files are unusable now. Later ones that are unusable leave the last in service.
pub(super) fn watch(
    chain: &Path,
    key: &Path,
    resolver: Arc<Resolver>,
) -> Result<Chore, ServerError> {
    let served = Certificate::read(chain, key)?;
    resolver.shown().certificate = Some(served.clone());
    let mut watcher = Watcher {
        chain: chain.to_owned(),
        key: key.to_owned(),
        resolver,
        served,
        complaint: None,
    };
    Chore::start("phalanx-certificate", PERIOD, move || watcher.look())
}

struct Watcher {
    chain: PathBuf,
    key: PathBuf,
    resolver: Arc<Resolver>,
    served: Certificate,
    /// What was wrong at the last look, so that it is logged once.
    complaint: Option<String>,
}

impl Watcher {
    fn look(&mut self) {
        let failure = self.reload().err();
        let failure = failure.map(|error| format!("{error}; the last one is still served"));
        let complaints = Vec::from_iter(failure.into_iter().chain(self.check_dates()));
        let complaint = (!complaints.is_empty()).then(|| complaints.join("; "));
        if let Some(text) = &complaint
            && complaint != self.complaint
        {
            tracing::error!("{text}");
        }
        self.complaint = complaint;
    }

    fn reload(&mut self) -> Result<(), ServerError> {
        let found = Certificate::read(&self.chain, &self.key)?;
        if found.key.cert != self.served.key.cert {
            self.resolver.shown().certificate = Some(found.clone());
            let expires = format_rfc3339_seconds(found.not_after);
            tracing::info!(path = %self.chain.display(), %expires, "loaded a renewed certificate");
            self.served = found;
        }
        Ok(())
    }

    /// Such a certificate stops no start, since invites and their matches do not depend on it.
    fn check_dates(&self) -> Option<String> {
        let now = SystemTime::now();
        let (fault, date, remedy) = if now > self.served.not_after {
            ("expired at", self.served.not_after, "renew it")
        } else if now < self.served.not_before {
            (
                "is not valid before",
                self.served.not_before,
                "check the clock",
            )
        } else {
            return None;
        };
        Some(format!(
            "the certificate in {} {fault} {}, so browsers refuse it; {remedy}",
            self.chain.display(),
            format_rfc3339_seconds(date)
        ))
    }
}
