//! Counts desyncs, collects each replica's wrong state, and has a job diagnose it.

use std::collections::BTreeMap;
use std::time::Duration;

use phalanx_protocol::{Dismissal, PackedState, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

use super::{DesyncReport, Mismatch};
use crate::authority::Rebuild;
use crate::core::Core;
use crate::job::Outcome;
use crate::limits::{
    PLAYER_DIAGNOSES, SPECTATOR_DIAGNOSES, UPLOAD_BYTES, UPLOAD_STALL_TIME, UPLOAD_TIME,
};
use crate::log::Totals;
use crate::quotas::Quotas;
use crate::roster::Side;
use crate::{ClientId, Event};

#[derive(Default)]
pub(crate) struct Desyncs {
    total: u64,
    seats: BTreeMap<PlayerId, SeatDesyncs>,
    /// The desyncs that wait for an upload or for a diagnosis, oldest first.
    pending: Vec<Pending>,
    /// The desync that a job is diagnosing.
    running: Option<DesyncReport>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SeatDesyncs {
    pub(crate) count: u32,
    pub(crate) last: Option<Tick>,
    /// Whether the last desync got the seat's client dropped.
    pub(crate) was_dropped: bool,
}

struct Pending {
    report: DesyncReport,
    ours: Rebuild,
    theirs: PackedState,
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
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn seat(&self, player: PlayerId) -> SeatDesyncs {
        self.seats.get(&player).copied().unwrap_or_default()
    }

    /// The seats' part of the [`Totals`].
    pub(crate) fn by_seat(&self) -> Vec<(u16, u32, Option<Tick>)> {
        let seats = self.seats.iter().filter(|(_, seat)| seat.count > 0);
        Vec::from_iter(seats.map(|(player, seat)| (player.0, seat.count, seat.last)))
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        let seat = self.seats.entry(player).or_default();
        seat.last = None;
        seat.was_dropped = false;
    }

    pub(crate) fn restore(&mut self, core: &Core, totals: &Totals) {
        self.total = totals.desyncs;
        for &(player, count, last) in &totals.seat_desyncs {
            if core.roster.find_seat(PlayerId(player)).is_ok() {
                let seat = self.seats.entry(PlayerId(player)).or_default();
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
        mismatch: Mismatch,
        quotas: &mut Quotas,
    ) -> Result<(), Dismissal> {
        let Mismatch { report, round, .. } = mismatch;
        let DesyncReport {
            player,
            tick,
            expected,
            ..
        } = report;
        // Its last connection may have ended between its report and the answer.
        let is_known =
            mismatch.was_held && player.is_some_and(|player| self.seat(player).last == Some(tick));
        let mut upload_limit = 0;
        if !is_known {
            self.total += 1;
            if player.is_none() && !quotas.allow_spectator_desync(core.now()) {
                return Err(Dismissal::Diverges(tick));
            }
            let is_repaired = quotas.allow_repair(core, client);
            if let Some(player) = player {
                let seat = self.seats.entry(player).or_default();
                seat.count = seat.count.saturating_add(1);
                seat.last = Some(tick);
                seat.was_dropped = !is_repaired;
            }
            if !is_repaired {
                give_up(core, report, "the client keeps diverging, and was dropped");
                return Err(Dismissal::Diverges(tick));
            }
            match self.rebuild_for(core, &report) {
                Ok(ours) => {
                    self.pending.push(Pending {
                        report,
                        ours,
                        theirs: PackedState(Vec::new()),
                        upload: Some(Upload {
                            client,
                            round,
                            began: core.uptime(),
                            advanced: core.uptime(),
                        }),
                    });
                    upload_limit = UPLOAD_BYTES;
                }
                Err(why) => give_up(core, report, why),
            }
        }
        let desync = ServerMessage::Desync {
            round,
            tick,
            expected,
            upload_limit,
        };
        core.out.send(client, desync);
        Ok(())
    }

    /// What a diagnosis compares the replica's state with, or why there can be none.
    fn rebuild_for(&self, core: &Core, report: &DesyncReport) -> Result<Rebuild, &'static str> {
        let side = Side::of(report.player);
        let is_rival = |other: &&Pending| Side::of(other.report.player) == side;
        let most = match side {
            Side::Players => PLAYER_DIAGNOSES,
            Side::Spectators => SPECTATOR_DIAGNOSES,
        };
        if self.pending.iter().filter(is_rival).count() >= most {
            return Err("too many desyncs wait for a diagnosis");
        }
        let rebuild = core.history().rebuild_at(report.tick, core.world());
        rebuild.ok_or("the server no longer has a state from before that tick")
    }

    /// Takes a piece of the state that `client` had in this round.
    pub(crate) fn on_upload(
        &mut self,
        core: &Core,
        client: ClientId,
        round: u32,
        bytes: &[u8],
        is_last: bool,
    ) -> Result<(), Dismissal> {
        let is_this = |upload: &Upload| upload.round == round;
        let awaits_this = |pending: &&mut Pending| pending.upload_from(client).is_some_and(is_this);
        // The upload may have been given up on, which the client cannot know.
        let Some(pending) = self.pending.iter_mut().find(awaits_this) else {
            return Ok(());
        };
        let theirs = &mut pending.theirs.0;
        if theirs.len() + bytes.len() > UPLOAD_BYTES as usize {
            return Err(Dismissal::violation("an upload is beyond its limit"));
        }
        theirs.extend_from_slice(bytes);
        if is_last {
            pending.upload = None;
            self.diagnose_next(core);
        } else if let Some(upload) = pending.upload.as_mut().filter(|_| !bytes.is_empty()) {
            upload.advanced = core.uptime();
        }
        Ok(())
    }

    pub(crate) fn on_diagnosed(&mut self, core: &Core, report: Box<DesyncReport>) {
        if self.running.take().is_some() {
            core.out.report(Event::Desync(report));
            self.diagnose_next(core);
        }
    }

    /// Reports the desyncs whose state has not come from `client`.
    pub(crate) fn abandon_uploads(&mut self, core: &Core, client: ClientId, why: &str) {
        let is_theirs = |pending: &mut Pending| pending.upload_from(client).is_some();
        for pending in self.pending.extract_if(.., is_theirs) {
            give_up(core, pending.report, why);
        }
    }

    /// Reports every desync that has no diagnosis yet.
    pub(crate) fn abandon_all(&mut self, core: &Core, why: &str) {
        let pending = self.pending.drain(..).map(|pending| pending.report);
        for report in self.running.take().into_iter().chain(pending) {
            give_up(core, report, why);
        }
    }

    fn diagnose_next(&mut self, core: &Core) {
        let is_complete = |pending: &Pending| pending.upload.is_none();
        if self.running.is_none()
            && let Some(index) = self.pending.iter().position(is_complete)
        {
            let next = self.pending.remove(index);
            self.running = Some(next.report.clone());
            core.out.start_job("diagnosis", Side::Players, move || {
                Outcome::Diagnosed(Box::new(next.report.diagnose(&next.ours, &next.theirs)))
            });
        }
    }
}

/// Reports a desync without a diagnosis.
fn give_up(core: &Core, mut report: DesyncReport, why: &str) {
    report.undiagnosed = Some(why.to_owned());
    core.out.report(Event::Desync(Box::new(report)));
}
