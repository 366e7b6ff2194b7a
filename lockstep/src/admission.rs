//! Answers a hello: who may come in, to which seat, and with which world.

use std::time::Instant;

use phalanx_protocol::{Dismissal, Held, Hello, Mode, PROTOCOL_VERSION, ServerMessage, Welcome};
use phalanx_sim::Tick;

use crate::keys::Role;
use crate::limits::{DELAYED_VIEW_UNITS, LAG_TIME, REPAIRS, SILENCE, SNAPSHOTS};
use crate::notes::Holder;
use crate::peer::{Feed, Peer};
use crate::snapshots::out_of_snapshots;
use crate::throttle::Throttles;
use crate::views::Side;
use crate::{ClientId, Event, Match, Output, Seat, Stage, Store};

/// A seat, and the login that is to have it.
struct Claim {
    seat: usize,
    holder: Holder,
    tenure: u32,
}

impl Match {
    pub(crate) fn admit(
        &mut self,
        now: Instant,
        client: ClientId,
        hello: Hello,
    ) -> Result<(), Dismissal> {
        let claim = self.check_hello(&hello)?;
        let seat = claim.as_ref().map(|claim| claim.seat);
        let held = hello.resume.and_then(|resume| resume.held);
        let kept = held.filter(|held| self.can_keep(held, seat.is_some()));
        let is_costly = match hello.mode {
            Mode::Replica => kept.is_none(),
            // Its scene and its first view are as large as a snapshot.
            Mode::Thin => true,
            _ => false,
        };
        if let Some(claim) = &claim {
            self.check_throttles(now, claim, is_costly)?;
        }

        let displaced = self.peers.iter().find(|(_, peer)| {
            peer.seat.or(peer.former_seat) == seat && (seat.is_some() || peer.login == hello.login)
        });
        if let Some((&displaced, peer)) = displaced {
            let by_another = peer.login != hello.login;
            self.part(displaced, by_another.then_some(Dismissal::Replaced));
        }
        if let Some(claim) = &claim {
            self.occupy(client, claim, &hello);
        }
        let peer = Peer {
            seat,
            login: hello.login,
            token: hello.token,
            name: hello.name,
            throttles: Throttles::default(),
            setup: held.map(|held| held.setup),
            rounds: 0,
            feed: self.first_feed(hello.mode, seat, held),
            heard: self.uptime,
            advanced: self.uptime,
            leaving: false,
            is_subscribed: false,
            standing: None,
            former_seat: None,
        };
        self.peers.insert(client, peer);
        self.welcome(client, seat);
        self.report(Event::Joined {
            player: seat.map(|seat| self.seats[seat].player),
            again: hello.resume.is_some(),
        });
        if seat.is_some() && self.is_stepped() {
            if self.seats.iter().filter(|it| it.client.is_some()).count() == 1 {
                self.restart_step_timeout();
            }
            self.outputs.push_back(Output::Hurry(client));
        }
        match (hello.mode, kept) {
            (Mode::Replica, Some(held)) => self.begin_held_round(client, held.tick),
            (Mode::Replica, None) => self.ask_for_snapshot(now, client, Tick(0))?,
            (Mode::Thin, _) => {
                self.count_snapshot(now, client)?;
                self.send(client, ServerMessage::Scene(self.scene.clone()));
            }
            _ => {}
        }
        self.run_if_all_are_back(now);
        // Other views wait for the next tick or review, where a crowd of newcomers shares one budget.
        match seat.is_some() && self.is_stepped() {
            true => self.show_views(Side::Players),
            false => self.feed_watchers(),
        }
        Ok(())
    }

    fn first_feed(&mut self, mode: Mode, seat: Option<usize>, held: Option<Held>) -> Feed {
        match mode {
            Mode::Thin => Feed::Viewing(Box::new(self.begin_viewing(seat))),
            Mode::Watch => Feed::Watching(self.begin_watching(held)),
            _ => Feed::Waiting(Tick(0)),
        }
    }

    /// Gives no claim for a spectator. The token comes first, so a stranger learns nothing.
    fn check_hello(&self, hello: &Hello) -> Result<Option<Claim>, Dismissal> {
        if hello.protocol != PROTOCOL_VERSION {
            return Err(Dismissal::Protocol(PROTOCOL_VERSION));
        }
        let own = self.own_seat(hello);
        let role = self.role_of(hello.token);
        if own.is_none() && role.is_none() {
            return Err(Dismissal::WrongToken);
        }
        let has_other_rules = match &hello.rules {
            Some(rules) => *rules != self.rules,
            None => hello.mode == Mode::Replica,
        };
        if has_other_rules {
            return Err(Dismissal::Rules(self.rules.clone()));
        }
        if self.settings.thin_only && hello.mode != Mode::Thin && role != Some(Role::Spectator) {
            return Err(Dismissal::ThinOnly);
        }
        match (&self.stage, own, role) {
            (Stage::Closed(_) | Stage::Ending { deadline: None, .. }, ..) => {
                Err(Dismissal::NoMatch)
            }
            (Stage::Suspended(_), ..) => Err(Dismissal::Suspended),
            _ if hello.mode == Mode::Watch => self.check_room(hello).map(|()| None),
            (_, Some(own), _) => Ok(Some(own)),
            (_, _, Some(Role::Seat(seat))) => self.claim(hello, Some(seat)).map(Some),
            (_, _, Some(Role::Open)) => self.claim(hello, None).map(Some),
            _ => self.check_room(hello).map(|()| None),
        }
    }

    /// For one without a seat. Watchers with players' tokens are counted apart, so that they cannot
    /// crowd the spectators out.
    fn check_room(&self, hello: &Hello) -> Result<(), Dismissal> {
        let spectators = self.tokens().spectator;
        let is_rival = |peer: &&Peer| {
            !peer.is_player()
                && peer.login != hello.login
                && (peer.token == spectators) == (hello.token == spectators)
        };
        if self.peers.values().filter(is_rival).count() >= usize::from(self.settings.spectators) {
            return Err(Dismissal::NoSeat);
        }
        if hello.mode == Mode::Thin && !self.can_show_spectators() {
            return Err(Dismissal::Busy(format!(
                "a match of over {DELAYED_VIEW_UNITS} units has no delayed views; join as a replica"
            )));
        }
        Ok(())
    }

    pub(crate) fn can_show_spectators(&self) -> bool {
        self.settings.spectator_delay.is_zero() || self.world.unit_count() <= DELAYED_VIEW_UNITS
    }

    /// This comes before anybody is displaced.
    fn check_throttles(
        &self,
        now: Instant,
        claim: &Claim,
        needs_snapshot: bool,
    ) -> Result<(), Dismissal> {
        let seat = &self.seats[claim.seat];
        if self.is_new_in_lobby(claim) {
            return Ok(());
        }
        if let Some(tick) = seat.last_desync.filter(|_| seat.diverges)
            && !seat.throttles.repairs.has_room(now, REPAIRS)
        {
            return Err(Dismissal::Diverges(tick));
        }
        let has_room = !needs_snapshot || seat.throttles.snapshots.has_room(now, SNAPSHOTS);
        has_room.then_some(()).ok_or_else(out_of_snapshots)
    }

    fn is_new_in_lobby(&self, claim: &Claim) -> bool {
        self.is_in_lobby() && self.seats[claim.seat].note.holder != Some(claim.holder)
    }

    /// The seat that this login has already.
    fn own_seat(&self, hello: &Hello) -> Option<Claim> {
        let own = |(seat, place): (usize, &Seat)| {
            let holder = place.note.holder?;
            let tenure = place.note.tenure;
            let matches = (holder.login == hello.login) & (holder.secret == hello.token.secret);
            matches.then_some(Claim {
                seat,
                holder,
                tenure,
            })
        };
        let found = self.seats.iter().enumerate().find_map(own);
        found.filter(|_| hello.token.match_id == self.id())
    }

    /// For a login that has no seat. `named` is the seat of its token, unless that is the open one.
    fn claim(&self, hello: &Hello, named: Option<usize>) -> Result<Claim, Dismissal> {
        let (seat, tenure) = match hello.resume {
            None => {
                let seat = named.or_else(|| self.free_seat());
                let seat = seat.ok_or(Dismissal::NoSeat)?;
                (seat, self.seats[seat].note.tenure.saturating_add(1))
            }
            // It has been replaced, unless a power cut took the note of its login.
            Some(resume) => {
                let seat = resume.player.map(|player| usize::from(player.0));
                let was_forgotten = |&seat: &usize| {
                    self.seats.get(seat).is_some_and(|place| {
                        named.map_or(self.is_open(place), |named| named == seat)
                            && place.restored
                            && resume.tenure > place.note.tenure
                    })
                };
                let seat = seat.filter(was_forgotten).ok_or(Dismissal::Replaced)?;
                (seat, resume.tenure)
            }
        };
        // A player who comes back by the token that it was given still knows the open one.
        let earlier = self.seats[seat].note.holder;
        let was_given = !self.is_in_lobby() && earlier.is_some_and(|it| it.by_open_invite);
        let holder = Holder {
            login: hello.login,
            secret: hello.token.secret,
            by_open_invite: named.is_none() || was_given,
        };
        Ok(Claim {
            seat,
            holder,
            tenure,
        })
    }

    /// Whether the open invite may take `seat`. Once the match has started, that is only a vacant one:
    /// whoever took a seat over would play in its player's place, and see through its eyes.
    fn is_open(&self, seat: &Seat) -> bool {
        let may_pass_on = |holder: Holder| self.is_in_lobby() && holder.by_open_invite;
        seat.is_in_play() && seat.note.holder.is_none_or(may_pass_on)
    }

    /// Of the open seats, one that is vacant, or else one whose client is gone, or else one whose
    /// client is silent. Silence means nothing while a client builds its world.
    fn free_seat(&self) -> Option<usize> {
        let silence = SILENCE.saturating_add(self.time_to_think());
        let rank = |seat: &Seat| match seat.client.and_then(|client| self.peers.get(&client)) {
            _ if !self.is_open(seat) => None,
            Some(peer) if peer.is_loading() => None,
            None => Some(u8::from(seat.note.holder.is_some())),
            Some(peer) => (self.uptime - peer.heard >= silence).then_some(2),
        };
        let seats = self.seats.iter().enumerate();
        let ranked = seats.filter_map(|(number, seat)| Some((rank(seat)?, number)));
        ranked.min().map(|(_, seat)| seat)
    }

    /// Whether the client can go on from the world that it has.
    ///
    /// A wrong hash from this epoch is let through, so that its first report shows the desync. From
    /// an earlier epoch it may come from turns that the server lost, and nobody is to blame.
    fn can_keep(&self, held: &Held, is_player: bool) -> bool {
        let behind = self.visible(is_player).0.checked_sub(held.tick.0);
        held.setup == self.setup_id
            && behind.is_some_and(|behind| behind <= self.ticks_in(LAG_TIME))
            && self
                .history
                .hash(held.tick, &self.world)
                .is_some_and(|hash| hash == held.hash || held.epoch == self.epoch)
    }

    fn occupy(&mut self, client: ClientId, claim: &Claim, hello: &Hello) {
        let is_new_in_lobby = self.is_new_in_lobby(claim);
        if is_new_in_lobby && claim.holder.by_open_invite {
            // A stranger is not to go by the name of whoever was here before.
            self.vacate(claim.seat);
        } else if is_new_in_lobby {
            self.seats[claim.seat].start_afresh();
        }
        let place = &mut self.seats[claim.seat];
        let is_new = place.note.holder != Some(claim.holder);
        let renamed = is_new && !hello.name.as_str().is_empty() && hello.name != place.note.name;
        place.client = Some(client);
        place.changed = true;
        place.restored = false;
        place.away = 0;
        place.is_passed_over = false;
        self.amend(claim.seat, |note| {
            note.holder = Some(claim.holder);
            note.tenure = claim.tenure;
            note.left = false;
            if is_new_in_lobby {
                note.first_tenure = claim.tenure;
            }
            if renamed {
                note.name = hello.name.clone();
            }
        });
        // After a power cut the seat would look free, and the open invite would give it to another.
        if is_new_in_lobby {
            self.store(Store::Sync);
        }
        if renamed {
            self.record_seat(claim.seat);
        }
    }

    /// The receipts come before any turn or end, so an order without one is known not to have applied.
    pub(crate) fn welcome(&mut self, client: ClientId, seat: Option<usize>) {
        let place = seat.map(|seat| &self.seats[seat]);
        let tenure = place.map_or(0, |place| place.note.tenure);
        let mut welcome = Welcome::new(place.map(|place| place.player), tenure, self.epoch);
        welcome.tick_limit = self.settings.tick_limit;
        welcome.next_sequence = place.map_or(0, |place| place.orders.next_sequence());
        welcome.delay = place.map_or(self.ticks_in(self.settings.spectator_delay), |_| 0);
        welcome.step = self.settings.step.map(Into::into);
        welcome.free_teams = self.settings.free_teams && self.first_tick == Tick(0);
        let receipts = place.into_iter().flat_map(|place| place.orders.receipts());
        let receipts: Vec<_> = receipts.cloned().collect();
        self.send(client, ServerMessage::Welcome(welcome));
        if !receipts.is_empty() {
            self.send(client, ServerMessage::Receipts(receipts));
        }
        let side = Side::of(&self.peers[&client]);
        let seats = self.seats.iter().map(|seat| seat.view_for(side)).collect();
        self.send(client, ServerMessage::Seats(seats));
        self.send(client, ServerMessage::Phase(self.phase_for(side)));
    }
}
