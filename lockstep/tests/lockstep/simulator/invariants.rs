//! What must hold when a simulated match has closed.

use std::collections::BTreeMap;

use phalanx_client::ClientError;
use phalanx_lockstep::{DesyncReport, SeatStatus};
use phalanx_protocol::{Dismissal, End, EndReason, Entry, Occupant, Refusal};
use phalanx_replay::Spacing;
use phalanx_sim::{PlayerId, Tick};

use super::Simulation;
use super::client::{Client, Exit};

/// Unless all of these come up among 200 seeds, the simulator has gone soft.
pub const MUST_HAPPEN: [&str; 23] = [
    "applied order",
    "diagnosed desync",
    "forfeit",
    "freeze",
    "frozen server",
    "kill",
    "killed client",
    "late keyframe",
    "late start",
    "match_over",
    "partition",
    "power cut",
    "queue_full",
    "rejoin",
    "resume from a checkpoint",
    "resume from a keyframe",
    "resume from the start",
    "snapshot",
    "stall",
    "suspension",
    "torn keyframe",
    "torn write",
    "undone",
];

impl Simulation {
    pub(super) fn check_invariants(&mut self) {
        let end = self.server.disk.verify(&self.game);
        let end = end.expect("the journal has an end");
        assert_eq!(self.server.hosted.as_ref().unwrap().end(), Some(&end));
        let seats = self.server.hosted.as_ref().unwrap().status(self.now).seats;
        let is_out = |own: &SeatStatus| own.seat.forfeited || own.seat.occupant == Occupant::Bot;
        let is_deserted = end.reason == EndReason::Deserted && seats.iter().all(is_out);
        assert!(end.reason == EndReason::TickLimit || is_deserted, "{end:?}");
        for client in &self.clients {
            self.check_exit(client, &end);
            self.check_hashes(client);
        }
        self.check_blame();
        self.check_orders();
        self.check_keyframes(&end);
    }

    fn check_keyframes(&mut self, end: &End) {
        let mut keyframes = self.server.disk.keyframes();
        let first = self.server.first_tick.0;
        if first > 0 {
            assert_eq!(keyframes.remove(0), (first, first));
            self.count("late start");
        }
        if self.server.settings.keyframes == Spacing::Never {
            let suspensions = self
                .tally
                .get("suspension")
                .map_or(0, |&count| count as usize);
            assert!(keyframes.len() <= suspensions, "{keyframes:?}");
        } else {
            assert_eq!(keyframes.last().map(|(tick, _)| *tick), Some(end.tick.0));
        }
        for (tick, written) in keyframes {
            self.count(if written > tick {
                "late keyframe"
            } else {
                "prompt keyframe"
            });
        }
    }

    /// Only players are waited for at the end.
    fn check_exit(&self, client: &Client, end: &End) {
        match client.exit.as_ref().unwrap() {
            Exit::Finished => assert_eq!(client.replica.end(), Some(end)),
            Exit::Killed => {}
            Exit::Failed(ClientError::Dismissed(Dismissal::NoMatch))
                if client.is_spectator || self.may_be_out(client.token) => {}
            Exit::Failed(error) => panic!("a client has lost its match: {error}"),
        }
    }

    fn may_be_out(&self, token: phalanx_protocol::Token) -> bool {
        self.clients
            .iter()
            .any(|client| client.token == token && client.has_resigned)
    }

    fn check_hashes(&self, client: &Client) {
        let is_wrong = |computed: &&(Tick, _)| {
            !self.server.truth.contains(computed) && !self.server.unsimulated.contains(&computed.0)
        };
        let wrong: Vec<Tick> = client
            .computed
            .iter()
            .filter(is_wrong)
            .map(|one| one.0)
            .collect();
        assert!(
            wrong.is_empty()
                || Some(&wrong[..]) == client.corrupt.as_ref().map(std::slice::from_ref),
            "a client has wrong hashes at {wrong:?}"
        );
    }

    fn check_blame(&mut self) {
        // A report that is being made dies with its server.
        let has_died =
            ["kill", "power cut", "suspension"].map(|fault| self.tally.contains_key(fault));
        for client in self.clients.iter().filter(|_| has_died == [false; 3]) {
            let is_its = |report: &DesyncReport| Some(report.tick) == client.corrupt;
            let has_had_repair = client.replica.desyncs() > 0 && client.replica.end().is_some();
            // A snapshot for an absence or for lag may replace its world before its hash is seen.
            let has_other_cause = client.connections > 1 || client.has_lagged;
            let is_reported = self.server.desyncs.iter().any(is_its);
            assert!(is_reported || !has_had_repair || has_other_cause);
        }
        for report in std::mem::take(&mut self.server.desyncs) {
            let is_guilty = |client: &Client| {
                (client.replica.player(), client.corrupt) == (report.player, Some(report.tick))
            };
            assert!(
                self.clients.iter().any(is_guilty),
                "wrongly blamed: {report:?}"
            );
            if let Some(why) = &report.undiagnosed {
                let excuses = [
                    "left before",
                    "took too long",
                    "suspended",
                    "no longer has",
                    "too many",
                ];
                assert!(excuses.iter().any(|excuse| why.contains(excuse)), "{why}");
                self.count("undiagnosed desync");
            } else {
                let fields: Vec<_> = report.differences.iter().map(|one| &one.field).collect();
                assert_eq!(fields, ["position.x"]);
                self.count("diagnosed desync");
            }
        }
    }

    fn check_orders(&mut self) {
        let mut journal = BTreeMap::<(PlayerId, Vec<u8>), Vec<Tick>>::new();
        for turn in self.server.disk.turns() {
            for entry in turn.entries {
                if let Entry::Order { player, bytes, .. } = entry {
                    journal.entry((player, bytes)).or_default().push(turn.tick);
                } else {
                    let has_resigned = |client: &Client| {
                        client.has_resigned && client.replica.player() == Some(entry.player())
                    };
                    assert!(
                        self.clients.iter().any(has_resigned),
                        "{entry:?} is unprovoked"
                    );
                }
            }
        }
        let mut outcomes = Vec::new();
        for client in &self.clients {
            for (sequence, (bytes, receipts)) in &client.orders {
                let key = (client.replica.player().unwrap(), bytes.clone());
                let turns = journal.get(&key).map_or(&[][..], Vec::as_slice);
                let told: Vec<_> = receipts.iter().map(|receipt| &receipt.outcome).collect();
                let (is_true, outcome) = match told[..] {
                    _ if client.replica.end().is_none() => (turns.len() <= 1, "unfinished order"),
                    [Ok(tick)] => (turns == [*tick], "applied order"),
                    // Its turn may have been lost, but then too it did nothing.
                    [Err(Refusal::Rejected { .. })] => (turns.len() <= 1, "rejected"),
                    [Err(Refusal::Undone)] => (false, "undone"),
                    [Err(reason)] | [Ok(_), Err(reason @ Refusal::Undone)] => {
                        (turns.is_empty(), reason.name())
                    }
                    _ => (false, "unanswered"),
                };
                assert!(
                    is_true,
                    "order {sequence} is in turns {turns:?}, and got {told:?}"
                );
                outcomes.push(outcome);
            }
        }
        outcomes.into_iter().for_each(|outcome| self.count(outcome));
    }
}
