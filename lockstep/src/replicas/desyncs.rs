//! Counts desyncs, collects each replica's wrong state, and has a job diagnose it.

use std::time::Duration;

use phalanx_protocol::{Dismissal, PackedState, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

use super::{DesyncReport, Diagnosis, Mismatch};
use crate::by_seat::BySeat;
use crate::core::Core;
use crate::job::Task;
use crate::limits::{
    PLAYER_DIAGNOSES, SPECTATOR_DIAGNOSES, UPLOAD_BYTES, UPLOAD_STALL_TIME, UPLOAD_TIME,
};
use crate::log::Totals;
use crate::output::Outputs;
use crate::quotas::Quotas;
use crate::{ClientId, Event};

pub(crate) struct Desyncs {
    total: u64,
    seats: BySeat<SeatDesyncs>,
    /// The desyncs that wait for an upload or for a diagnosis, oldest first.
    pending: Vec<Pending>,
    /// The desync that a job is diagnosing.
    running: Option<DesyncReport>,
}

#[derive(Default)]
pub(crate) struct SeatDesyncs {
    pub(crate) count: u32,
    pub(crate) last: Option<Tick>,
    /// Whether the last desync got the seat's client dropped.
    pub(crate) was_dropped: bool,
}

struct Pending {
    diagnosis: Box<Diagnosis>,
    /// It is `None` once all of the state has come.
    upload: Option<Upload>,
}

struct Upload {
    client: ClientId,
    round: u32,
    /// The uptime at which the upload was asked for.
    began: Duration,
    /// The uptime at which its last bytes came.
    advanced: Duration,
}

impl Pending {
    fn upload_from(&self, client: ClientId) -> Option<&Upload> {
        self.upload
            .as_ref()
            .filter(|upload| upload.client == client)
    }
}

impl Desyncs {
    pub(crate) fn new(seats: u16) -> Self {
        Self {
            total: 0,
            seats: BySeat::new(seats, |_| SeatDesyncs::default()),
            pending: Vec::new(),
            running: None,
        }
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn seat(&self, player: PlayerId) -> &SeatDesyncs {
        &self.seats[player]
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        self.seats[player].last = None;
        self.seats[player].was_dropped = false;
    }

    pub(crate) fn restore(&mut self, totals: &Totals) {
        self.total = totals.desyncs;
        for &(player, count, last) in &totals.seat_desyncs {
            if let Some(seat) = self.seats.get_mut(usize::from(player)) {
                seat.count = count;
                seat.last = last;
            }
        }
    }

    pub(crate) fn are_all_reported(&self) -> bool {
        self.pending.is_empty() && self.running.is_none()
    }

    /// Whether an upload of `client` has yet to end.
    pub(crate) fn awaits(&self, client: ClientId) -> bool {
        self.uploads().any(|upload| upload.client == client)
    }

    /// The clients whose upload stands still or has taken too long.
    pub(crate) fn stalled_uploads(&self, uptime: Duration) -> Vec<ClientId> {
        let stalled = self.uploads().filter(|upload| {
            uptime - upload.advanced > UPLOAD_STALL_TIME || uptime - upload.began > UPLOAD_TIME
        });
        stalled.map(|upload| upload.client).collect()
    }

    fn uploads(&self) -> impl Iterator<Item = &Upload> {
        self.pending
            .iter()
            .filter_map(|pending| pending.upload.as_ref())
    }

    /// Tells a replica of its desync and asks for its state, unless it has to be dropped instead.
    pub(crate) fn on_mismatch(
        &mut self,
        core: &Core,
        client: ClientId,
        mismatch: &Mismatch,
        quotas: &mut Quotas,
        out: &mut Outputs,
    ) -> Result<(), Dismissal> {
        let tick = mismatch.tick;
        let player = core.seat_of(client);
        // Its last connection may have ended between its report and the answer.
        let is_known =
            mismatch.was_held && player.is_some_and(|player| self.seats[player].last == Some(tick));
        let mut upload_limit = 0;
        if !is_known {
            self.total += 1;
            if player.is_none() && !quotas.allow_spectator_desync(core.now()) {
                return Err(Dismissal::Diverges(tick));
            }
            let is_repaired = quotas.allow_repair(core, client);
            if let Some(seat) = player.map(|player| &mut self.seats[player]) {
                seat.count = seat.count.saturating_add(1);
                seat.last = Some(tick);
                seat.was_dropped = !is_repaired;
            }
            let report = DesyncReport::new(player, mismatch);
            if !is_repaired {
                give_up(report, "the client keeps diverging, and was dropped", out);
                return Err(Dismissal::Diverges(tick));
            }
            upload_limit = self.await_upload(core, client, mismatch.round, report, out);
        }
        let desync = ServerMessage::Desync {
            round: mismatch.round,
            tick,
            expected: mismatch.expected,
            upload_limit,
        };
        out.send(client, desync);
        Ok(())
    }

    /// Gives the most bytes that the client is to upload: none, if there can be no diagnosis.
    fn await_upload(
        &mut self,
        core: &Core,
        client: ClientId,
        round: u32,
        report: DesyncReport,
        out: &mut Outputs,
    ) -> u32 {
        let is_player = report.player.is_some();
        let is_rival = |other: &&Pending| other.diagnosis.report.player.is_some() == is_player;
        let most = if is_player {
            PLAYER_DIAGNOSES
        } else {
            SPECTATOR_DIAGNOSES
        };
        if self.pending.iter().filter(is_rival).count() >= most {
            give_up(report, "too many desyncs wait for a diagnosis", out);
            return 0;
        }
        let Some(ours) = core.authority.rebuild_at(report.tick) else {
            give_up(
                report,
                "the server no longer has a state from before that tick",
                out,
            );
            return 0;
        };
        let theirs = PackedState(Vec::new());
        self.pending.push(Pending {
            diagnosis: Box::new(Diagnosis {
                report,
                ours,
                theirs,
            }),
            upload: Some(Upload {
                client,
                round,
                began: core.uptime(),
                advanced: core.uptime(),
            }),
        });
        UPLOAD_BYTES
    }

    /// Takes a piece of the state that `client` had in this round.
    pub(crate) fn on_upload(
        &mut self,
        uptime: Duration,
        client: ClientId,
        round: u32,
        bytes: &[u8],
        is_last: bool,
        out: &mut Outputs,
    ) -> Result<(), Dismissal> {
        let is_this = |upload: &Upload| upload.round == round;
        let awaits_this = |pending: &&mut Pending| pending.upload_from(client).is_some_and(is_this);
        // The upload may have been given up on, which the client cannot know.
        let Some(pending) = self.pending.iter_mut().find(awaits_this) else {
            return Ok(());
        };
        let theirs = &mut pending.diagnosis.theirs.0;
        if theirs.len() + bytes.len() > UPLOAD_BYTES as usize {
            return Err(Dismissal::violation("an upload is beyond its limit"));
        }
        theirs.extend_from_slice(bytes);
        if is_last {
            pending.upload = None;
            self.diagnose_next(out);
        } else if let Some(upload) = pending.upload.as_mut().filter(|_| !bytes.is_empty()) {
            upload.advanced = uptime;
        }
        Ok(())
    }

    pub(crate) fn on_diagnosed(&mut self, report: Box<DesyncReport>, out: &mut Outputs) {
        if self.running.take().is_some() {
            out.report(Event::Desync(report));
            self.diagnose_next(out);
        }
    }

    /// Reports the desyncs whose state has not come from `client`.
    pub(crate) fn abandon_uploads(&mut self, client: ClientId, why: &str, out: &mut Outputs) {
        let is_theirs = |pending: &mut Pending| pending.upload_from(client).is_some();
        for pending in self.pending.extract_if(.., is_theirs) {
            give_up(pending.diagnosis.report, why, out);
        }
    }

    /// Reports every desync that has no diagnosis yet.
    pub(crate) fn abandon_all(&mut self, why: &str, out: &mut Outputs) {
        let pending = self
            .pending
            .drain(..)
            .map(|pending| pending.diagnosis.report);
        for report in self.running.take().into_iter().chain(pending) {
            give_up(report, why, out);
        }
    }

    fn diagnose_next(&mut self, out: &mut Outputs) {
        let next = self
            .pending
            .iter()
            .position(|pending| pending.upload.is_none());
        if let Some(next) = next.filter(|_| self.running.is_none()) {
            let diagnosis = self.pending.remove(next).diagnosis;
            self.running = Some(diagnosis.report.clone());
            out.start_job(Task::Diagnose(diagnosis));
        }
    }
}

/// Reports a desync without a diagnosis.
fn give_up(report: DesyncReport, why: &str, out: &mut Outputs) {
    out.report(Event::Desync(Box::new(report.without_diagnosis(why))));
}
