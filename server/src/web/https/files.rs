//! Follows the files of an operator's certificate, and says what is wrong with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use humantime::format_rfc3339_seconds;

use super::Resolver;
use crate::ServerError;
use crate::periodic::PeriodicTask;
use crate::tls::Certificate;

/// The files are read whole, since renewals swap links and folders, which file events miss.
const PERIOD: Duration = Duration::from_secs(2);

/// Fails if the files are unusable now. Later ones that are unusable leave the last in service.
pub(super) fn watch(
    chain: &Path,
    key: &Path,
    resolver: Arc<Resolver>,
) -> Result<PeriodicTask, ServerError> {
    let served = Certificate::read(chain, key)?;
    resolver.lock().certificate = Some(served.clone());
    let mut watcher = Watcher {
        chain: chain.to_owned(),
        key: key.to_owned(),
        resolver,
        served,
        problem: None,
    };
    PeriodicTask::start("phalanx-certificate", PERIOD, move || watcher.check())
}

struct Watcher {
    chain: PathBuf,
    key: PathBuf,
    resolver: Arc<Resolver>,
    served: Certificate,
    /// What was wrong at the last check, so that it is logged once.
    problem: Option<String>,
}

impl Watcher {
    fn check(&mut self) {
        let failure = self.reload().err();
        let failure = failure.map(|error| format!("{error}; the last one is still served"));
        let problems = Vec::from_iter(failure.into_iter().chain(self.check_dates()));
        let problem = (!problems.is_empty()).then(|| problems.join("; "));
        if let Some(text) = &problem
            && problem != self.problem
        {
            tracing::error!("{text}");
        }
        self.problem = problem;
    }

    fn reload(&mut self) -> Result<(), ServerError> {
        let found = Certificate::read(&self.chain, &self.key)?;
        if found.key.cert != self.served.key.cert {
            self.resolver.lock().certificate = Some(found.clone());
            let expires = format_rfc3339_seconds(found.not_after);
            tracing::info!(path = %self.chain.display(), %expires, "loaded a renewed certificate");
            self.served = found;
        }
        Ok(())
    }

    /// Says what is wrong with the dates. That stops no start, since invites do not depend on them.
    fn check_dates(&self) -> Option<String> {
        let now = SystemTime::now();
        let served = &self.served;
        let (fault, date, remedy) = if now > served.not_after {
            ("expired at", served.not_after, "renew it")
        } else if now < served.not_before {
            ("is not valid before", served.not_before, "check the clock")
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
