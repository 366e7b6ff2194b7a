//! What follows a wrong hash: the repair at once, and the diagnosis when the wrong state has come.

mod diagnosis;
mod report;

use std::time::{Duration, Instant};

use phalanx_protocol::limits::CHUNK_BYTES;
use phalanx_protocol::{Dismissal, PackedState, ServerMessage};
use phalanx_sim::{StateHash, Tick};

pub(crate) use diagnosis::Diagnosis;
pub use report::DesyncReport;

use crate::job::Task;
use crate::limits::{
    PLAYER_DIAGNOSES, REPAIRS, SPECTATOR_DIAGNOSES, SPECTATOR_REPAIRS, UPLOAD_BYTES,
    UPLOAD_STALL_TIME, UPLOAD_TIME,
};
use crate::{ClientId, Event, Match};

/// The desyncs that have not been reported yet.
#[derive(Default)]
pub(crate) struct Cases {
    /// Oldest first.
    open: Vec<Case>,
    /// The one that a job is working on.
    running: Option<DesyncReport>,
}

struct Case {
    diagnosis: Box<Diagnosis>,
    /// Until all of the state has come.
    upload: Option<Upload>,
}

struct Upload {
    client: ClientId,
    round: u32,
    /// In uptime.
    began: Duration,
    advanced: Duration,
}

impl Cases {
    pub(crate) fn is_empty(&self) -> bool {
        self.open.is_empty() && self.running.is_none()
    }

    /// Whether an upload of `client` has yet to end.
    pub(crate) fn awaits(&self, client: ClientId) -> bool {
        let mut uploads = self.open.iter().filter_map(|case| case.upload.as_ref());
        uploads.any(|upload| upload.client == client)
    }

    fn has_room_for(&self, report: &DesyncReport) -> bool {
        let alike =
            |case: &&Case| case.diagnosis.report.player.is_some() == report.player.is_some();
        let most = report
            .player
            .map_or(SPECTATOR_DIAGNOSES, |_| PLAYER_DIAGNOSES);
        self.open.iter().filter(alike).count() < most
    }
}

impl Match {
    /// `client` has reported another hash for `tick` than the server has.
    pub(crate) fn repair(
        &mut self,
        now: Instant,
        client: ClientId,
        tick: Tick,
        [expected, reported]: [StateHash; 2],
    ) -> Result<(), Dismissal> {
        let peer = &self.peers[&client];
        let round = peer.rounds;
        let seat = peer.seat;
        // Its last connection may have ended between its report and the answer.
        let is_known = peer.round().is_some_and(|round| round.was_held_at(tick))
            && seat.is_some_and(|seat| self.seats[seat].last_desync == Some(tick));
        let mut upload_limit = 0;
        if !is_known {
            self.counts.desyncs += 1;
            if seat.is_none() && !self.spectators.repairs.pass(now, SPECTATOR_REPAIRS) {
                return Err(Dismissal::Diverges(tick));
            }
            let is_repaired = self
                .throttles(client)
                .is_some_and(|own| own.repairs.pass(now, REPAIRS));
            let player = seat.map(|seat| {
                let seat = &mut self.seats[seat];
                seat.desyncs = seat.desyncs.saturating_add(1);
                seat.last_desync = Some(tick);
                seat.diverges = !is_repaired;
                seat.player
            });
            let report = DesyncReport::new(player, tick, expected, reported);
            if !is_repaired {
                self.publish(
                    report.without_diagnosis("the client keeps diverging, and was dropped"),
                );
                return Err(Dismissal::Diverges(tick));
            }
            upload_limit = self.open_case(client, round, report);
        }
        let desync = ServerMessage::Desync {
            round,
            tick,
            expected,
            upload_limit,
        };
        self.send(client, desync);
        self.ask_for_snapshot(now, client, tick)
    }

    /// Gives the most that the client is to upload.
    fn open_case(&mut self, client: ClientId, round: u32, report: DesyncReport) -> u32 {
        let obstacle = match self.history.way_to(report.tick) {
            _ if !self.cases.has_room_for(&report) => "too many desyncs wait for a diagnosis",
            None => "the server no longer has a state from before that tick",
            Some((base, turns)) => {
                let diagnosis = Diagnosis {
                    report,
                    game: self.world.game().clone(),
                    setup: self.world.setup().clone(),
                    base,
                    turns,
                    theirs: PackedState(Vec::new()),
                };
                let upload = Upload {
                    client,
                    round,
                    began: self.uptime,
                    advanced: self.uptime,
                };
                self.cases.open.push(Case {
                    diagnosis: Box::new(diagnosis),
                    upload: Some(upload),
                });
                return UPLOAD_BYTES;
            }
        };
        self.publish(report.without_diagnosis(obstacle));
        0
    }

    pub(crate) fn take_upload(
        &mut self,
        client: ClientId,
        round: u32,
        last: bool,
        bytes: &[u8],
    ) -> Result<(), Dismissal> {
        if bytes.len() > CHUNK_BYTES || round > self.peers[&client].rounds {
            return Err(Dismissal::violation(
                "an upload is beyond its round or limit",
            ));
        }
        let is_for = |upload: &Upload| (upload.client, upload.round) == (client, round);
        let mut cases = self.cases.open.iter_mut();
        // Without a case it has been given up on, which the client cannot know.
        let Some(case) = cases.find(|case| case.upload.as_ref().is_some_and(is_for)) else {
            return Ok(());
        };
        let theirs = &mut case.diagnosis.theirs.0;
        if theirs.len() + bytes.len() > UPLOAD_BYTES as usize {
            return Err(Dismissal::violation("an upload is beyond its limit"));
        }
        theirs.extend_from_slice(bytes);
        if last {
            case.upload = None;
            self.diagnose_next();
            if self.peers[&client].leaving && !self.cases.awaits(client) {
                self.part(client, None);
            }
        } else if let Some(upload) = case.upload.as_mut().filter(|_| !bytes.is_empty()) {
            upload.advanced = self.uptime;
        }
        Ok(())
    }

    pub(crate) fn review_uploads(&mut self) {
        let uploads = self
            .cases
            .open
            .iter()
            .filter_map(|case| case.upload.as_ref());
        let stalled = uploads.filter(|upload| {
            self.uptime - upload.advanced > UPLOAD_STALL_TIME
                || self.uptime - upload.began > UPLOAD_TIME
        });
        for client in stalled.map(|upload| upload.client).collect::<Vec<_>>() {
            self.abandon_uploads(|from| from == client, "the client's upload took too long");
            if self.peers.get(&client).is_some_and(|peer| peer.leaving) {
                self.part(client, None);
            }
        }
    }

    /// Reports the desyncs whose state has not come from these clients.
    pub(crate) fn abandon_uploads(&mut self, from: impl Fn(ClientId) -> bool, why: &str) {
        let is_theirs = |case: &mut Case| case.upload.as_ref().is_some_and(|up| from(up.client));
        for case in self
            .cases
            .open
            .extract_if(.., is_theirs)
            .collect::<Vec<_>>()
        {
            self.publish(case.diagnosis.report.without_diagnosis(why));
        }
    }

    /// Reports every open desync as it is.
    pub(crate) fn abandon_cases(&mut self, why: &str) {
        let Cases { open, running } = std::mem::take(&mut self.cases);
        let open = open.into_iter().map(|case| case.diagnosis.report);
        for report in running.into_iter().chain(open) {
            self.publish(report.without_diagnosis(why));
        }
    }

    pub(crate) fn take_diagnosis(&mut self, report: Box<DesyncReport>) {
        if self.cases.running.take().is_some() {
            self.report(Event::Desync(report));
            self.diagnose_next();
        }
    }

    fn diagnose_next(&mut self) {
        let next = self
            .cases
            .open
            .iter()
            .position(|case| case.upload.is_none());
        if let Some(next) = next.filter(|_| self.cases.running.is_none()) {
            let diagnosis = self.cases.open.remove(next).diagnosis;
            self.cases.running = Some(diagnosis.report.clone());
            self.start_job(Task::Diagnose(diagnosis));
        }
    }

    fn publish(&mut self, report: DesyncReport) {
        self.report(Event::Desync(Box::new(report)));
    }
}
