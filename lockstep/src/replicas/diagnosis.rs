//! Rebuilds the tick at which a replica went wrong, and compares it with the replica's state.

use phalanx_protocol::PackedState;
use phalanx_sim::Divergence;

use super::DesyncReport;
use crate::authority::Rebuild;
use crate::limits::REPORTED_FIELDS;
use phalanx_replay::catch;

/// One tick cannot make an honest state much larger than the server's, so no more is unpacked.
const SLACK_BYTES: usize = 1 << 20;

pub(crate) struct Diagnosis {
    pub(super) report: DesyncReport,
    pub(super) ours: Rebuild,
    pub(super) theirs: PackedState,
}

impl Diagnosis {
    /// The upload comes from a stranger, so not even a panic over it may end the match.
    pub(crate) fn run(self) -> DesyncReport {
        match catch(|| self.compare()) {
            Ok(Ok(differences)) => DesyncReport {
                differences,
                ..self.report
            },
            Ok(Err(why)) => self.report.without_diagnosis(&why),
            Err(_) => self.report.without_diagnosis("the diagnosis failed"),
        }
    }

    fn compare(&self) -> Result<Vec<Divergence>, String> {
        if self.theirs.0.is_empty() {
            return Err("the client's state is too large to upload".to_owned());
        }
        let rebuilt = self.ours.run();
        let ours = rebuilt.map_err(|cause| format!("the tick cannot be rebuilt: {cause}"))?;
        if ours.hash() != self.report.expected {
            return Err(
                "the server does not reproduce its own tick: the game is not deterministic"
                    .to_owned(),
            );
        }
        // The cause may quote the upload, so it is left out.
        let unreadable = || "the client's upload is no state of this match".to_owned();
        let limit = 2 * ours.snapshot().encode().len() + SLACK_BYTES;
        let theirs = self.theirs.unpack(limit).map_err(|_| unreadable())?;
        let differences = ours
            .diff_snapshot(&theirs, REPORTED_FIELDS)
            .map_err(|_| unreadable())?;
        if differences.is_empty() {
            return Err("the client's state is the server's, and only its hash differs".to_owned());
        }
        Ok(differences)
    }
}
