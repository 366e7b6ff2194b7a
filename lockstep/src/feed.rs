//! Sends each client its chunks and turns, no faster than it reports them, and reads its reports.

use std::collections::BTreeMap;
use std::time::Instant;

use phalanx_protocol::limits::{CHUNK_BYTES, CHUNK_WINDOW_BYTES, DATAGRAM_BYTES, REPORT_HASHES};
use phalanx_protocol::{Dismissal, Report, ServerMessage};
use phalanx_sim::{StateHash, Tick};

use crate::history::Base;
use crate::limits::{LAG_TIME, STALL_TIME, STALL_TIME_PER_UNIT, TURN_WINDOW_BYTES};
use crate::peer::{Peer, Round};
use crate::{ClientId, Match, Output};

/// In how many ticks' datagrams a turn rides. At 10% loss, all but one in 10,000 then arrive.
const COPIES: u32 = 4;
/// The most datagrams for one client in a tick. Larger turns ride only the stream.
const DATAGRAMS: usize = 2;

impl Match {
    /// Sends what is due to `only` that client, or else to all.
    pub(crate) fn feed(&mut self, only: Option<ClientId>) {
        let [to_spectators, to_players] = [false, true].map(|player| self.visible(player));
        let end = self.end().cloned();
        let last = end.as_ref().map(|end| end.tick);
        let mut turns = BTreeMap::<Tick, Vec<ClientId>>::new();
        let mut ended = Vec::new();
        let clients = only.unwrap_or(ClientId(0))..=only.unwrap_or(ClientId(u64::MAX));
        for (&client, peer) in self.peers.range_mut(clients) {
            let visible = if peer.is_player() {
                to_players
            } else {
                to_spectators
            };
            let Some(round) = peer.round_mut() else {
                continue;
            };
            while let Some(message) = round.next_chunk() {
                let to = vec![client];
                self.outputs.push_back(Output::Send { to, message });
            }
            while round.sent < visible
                && self.history.bytes_between(round.received, round.sent) < TURN_WINDOW_BYTES
            {
                round.sent = round.sent.after(1);
                turns.entry(round.sent).or_default().push(client);
            }
            if Some(round.sent) == last && !round.end_sent {
                round.end_sent = true;
                ended.push(client);
            }
        }
        for (tick, to) in turns {
            let (turn, _) = self
                .history
                .turn(tick)
                .expect("no round outlives its turns");
            self.send_to(to, ServerMessage::Turn(turn.clone()));
        }
        if let Some(end) = end {
            self.send_to(ended, ServerMessage::End(end));
        }
    }

    /// Sends the latest turns as datagrams to those who are about to be fed the newest.
    pub(crate) fn send_recent_turns(&mut self) {
        let newest = self.history.newest();
        let mut datagrams: Vec<(usize, Vec<_>)> = Vec::new();
        let recent = (newest.0.saturating_sub(COPIES - 1)..=newest.0).rev();
        // A record is longer than its turn by more than the message's own tag and length.
        for (turn, bytes) in recent.filter_map(|tick| self.history.turn(Tick(tick))) {
            let fits = |(used, _): &&mut (usize, _)| used + bytes <= DATAGRAM_BYTES;
            if let Some((used, turns)) = datagrams.iter_mut().find(fits) {
                *used += bytes;
                turns.push(turn.clone());
            } else if bytes <= DATAGRAM_BYTES && datagrams.len() < DATAGRAMS {
                datagrams.push((bytes, vec![turn.clone()]));
            }
        }
        let is_live = |peer: &Peer| {
            (peer.is_player() || self.settings.spectator_delay.is_zero())
                && peer
                    .round()
                    .is_some_and(|round| round.sent.after(1) == newest && !round.is_loading())
        };
        let peers = self.peers.iter().filter(|(_, peer)| is_live(peer));
        let to: Vec<ClientId> = peers.map(|(&client, _)| client).collect();
        for (_, turns) in datagrams {
            self.send_to(to.clone(), ServerMessage::Recent(turns));
        }
    }

    /// A replica can neither skip a tick nor run ahead, so each of its hashes is compared.
    pub(crate) fn take_report(
        &mut self,
        now: Instant,
        client: ClientId,
        report: &Report,
    ) -> Result<(), Dismissal> {
        // A whole step comes at once, however long it is.
        let step = self.settings.step.map_or(0, |step| step.get());
        let lag = self.ticks_in(LAG_TIME).saturating_add(step);
        let Some(visible) = self
            .peers
            .get(&client)
            .map(|peer| self.visible(peer.is_player()))
        else {
            return Ok(());
        };
        let peer = self.peers.get_mut(&client).expect("it was just there");
        let seat = peer.seat;
        let rounds = peer.rounds;
        if report.round > rounds || report.hashes.len() > REPORT_HASHES {
            return Err(Dismissal::violation(
                "a report is beyond its round or limit",
            ));
        }
        if let Some(seat) = seat {
            self.seats[seat].orders.acknowledge(report.answered);
        }
        let Some(round) = peer.round_mut().filter(|_| report.round == rounds) else {
            return Ok(());
        };

        let before = (round.loaded, round.agreed);
        round.take_progress(report, visible)?;
        let wrong = round.compare(report, |tick| self.history.hash(tick, &self.world));
        let agreed = round.agreed;
        let has_advanced = before != (round.loaded, round.agreed);
        let behind = visible.0 - round.position().0;
        if agreed.is_some() {
            round.least_behind = round.least_behind.min(behind);
        }
        // A delayed spectator would get a base, which may be older than what it has.
        let is_past = |base: &Base| visible < self.world.tick() && base.tick <= round.position();
        let is_losing_ground = behind > round.least_behind.saturating_add(lag)
            && !self.history.base(visible).is_some_and(is_past);
        if !round.is_loading() {
            peer.setup = Some(self.setup_id);
        }
        if has_advanced {
            peer.advanced = self.uptime;
        }
        if let Some(seat) = seat.filter(|_| agreed.is_some()) {
            self.seats[seat].agreed = agreed;
        }

        match wrong {
            Some((tick, hashes)) => self.repair(now, client, tick, hashes),
            None if is_losing_ground && self.end().is_none() => {
                self.ask_for_snapshot(now, client, Tick(0))
            }
            None => {
                self.feed(Some(client));
                Ok(())
            }
        }
    }

    /// Drops those who have something to do and don't, and those who say nothing at all.
    pub(crate) fn drop_stalled(&mut self) {
        let units = u32::try_from(self.world.unit_count()).unwrap_or(u32::MAX);
        let patience = STALL_TIME + STALL_TIME_PER_UNIT * units;
        let patience = patience.saturating_add(self.time_to_think());
        let mut stalled = Vec::new();
        for (&client, peer) in &mut self.peers {
            if peer
                .round()
                .is_none_or(|round| round.agreed >= Some(round.sent))
            {
                peer.advanced = self.uptime;
            }
            if self.uptime - peer.advanced.min(peer.heard) > patience {
                stalled.push(client);
            }
        }
        for client in stalled {
            self.part(client, Some(Dismissal::Stalled));
        }
    }
}

impl Round {
    fn next_chunk(&mut self) -> Option<ServerMessage> {
        let sent = self.chunk_bytes_sent;
        if sent - self.loaded >= CHUNK_WINDOW_BYTES as u64 {
            return None;
        }
        let rest = self.cargo.as_ref()?.at(sent as usize);
        let bytes = rest[..rest.len().min(CHUNK_BYTES)].to_vec();
        self.chunk_bytes_sent += bytes.len() as u64;
        if self.chunk_bytes_sent == self.transfer.bytes() {
            self.cargo = None;
        }
        let round = self.transfer.round;
        Some(ServerMessage::Chunk { round, bytes })
    }

    fn take_progress(&mut self, report: &Report, visible: Tick) -> Result<(), Dismissal> {
        if report.loaded > self.chunk_bytes_sent || report.received > visible {
            return Err(Dismissal::violation("it reported more than was sent"));
        }
        self.loaded = self.loaded.max(report.loaded);
        self.received = self.received.max(report.received);
        // Datagrams can bring turns that the stream has not, and it then need not.
        self.sent = self.sent.max(self.received);
        let Some(last) = (report.hashes.len() as u64).checked_sub(1) else {
            return Ok(());
        };
        let first = report.first;
        let due = self.next_hash();
        if first != due {
            let what = format!("the hash of tick {first} came in place of {due}");
            return Err(Dismissal::violation(what));
        }
        if self.is_loading() || u64::from(first.0) + last > u64::from(self.received.0) {
            return Err(Dismissal::violation("a hash came before its state or turn"));
        }
        Ok(())
    }

    /// Gives the first wrong tick, with the server's hash and the reported one.
    fn compare(
        &mut self,
        report: &Report,
        truth: impl Fn(Tick) -> Option<StateHash>,
    ) -> Option<(Tick, [StateHash; 2])> {
        for &reported in &report.hashes {
            let tick = self.next_hash();
            let expected = truth(tick).expect("no round outlives its turns");
            if reported != expected {
                return Some((tick, [expected, reported]));
            }
            self.agreed = Some(tick);
        }
        None
    }
}
