//! A simulated client: a driver of the real replica, and a player who keeps count of every order.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use phalanx_client::{ClientError, Event, Replica, ReplicaSettings};
use phalanx_game::orders::Move;
use phalanx_protocol::{Audience, ClientMessage, Dismissal, Receipt, Request, Secret, Token};
use phalanx_sim::{Fx, Runtime, StateHash, Tick, Vec2};

use super::link::{Link, Path};
use super::{Simulation, server};

pub struct Client {
    pub replica: Replica,
    pub token: Token,
    pub is_spectator: bool,
    pub corrupt: Option<Tick>,
    pub path: Path,
    pub link: Option<usize>,
    pub connections: u32,
    pub is_blamed: bool,
    /// Whether it got a snapshot for being behind before it was blamed.
    pub has_lagged: bool,
    /// It has not started, or is frozen, until then.
    pub idle_until: Instant,
    /// What a piece of work takes it.
    pub slowness: Duration,
    busy_until: Instant,
    next_connect: Instant,
    pub exit: Option<Exit>,
    pub has_resigned: bool,
    /// By sequence number. No two have the same bytes.
    pub orders: BTreeMap<u32, (Vec<u8>, Vec<Receipt>)>,
    pub computed: Vec<(Tick, StateHash)>,
}

#[derive(Debug)]
pub enum Exit {
    Finished,
    /// Its process was killed, and another took over.
    Killed,
    Failed(ClientError),
}

impl Client {
    pub fn is_done(&self) -> bool {
        self.exit.is_some()
    }
}

impl Simulation {
    pub(super) fn invite_clients(&mut self) {
        let tokens = self.server.hosted.as_ref().unwrap().tokens();
        for own in tokens.seats.into_iter().flatten() {
            self.add_client(tokens.open.unwrap_or(own), false);
        }
        for _ in 0..self.rng.below(3) {
            self.add_client(tokens.spectator, true);
        }
    }

    pub(super) fn add_client(&mut self, token: Token, is_spectator: bool) {
        let rng = &mut self.rng;
        let mut settings = ReplicaSettings::default();
        let last = self.server.settings.tick_limit.unwrap().0;
        let first = self.server.first_tick.0;
        let ticks = [
            first,
            last,
            first + rng.below((last - first) as usize) as u32,
        ];
        settings.corrupt = rng.percent(40).then(|| Tick(ticks[rng.below(12).min(2)]));
        settings.team = (!is_spectator && rng.percent(30)).then(|| rng.below(2) as u16);
        let path = Path {
            delay: Duration::from_millis(5) + rng.time(Duration::from_millis(250)),
            loss_percent: [0, 2, 10, 25][rng.below(4)],
            cut_until: self.now,
        };
        let login = Secret((self.clients.len() as u128).to_le_bytes());
        let replica = Replica::new(&self.game, &Runtime::default(), token, login, &settings);
        let client = Client {
            replica: replica.unwrap(),
            token,
            is_spectator,
            corrupt: settings.corrupt,
            path,
            link: None,
            connections: 0,
            is_blamed: false,
            has_lagged: false,
            idle_until: self.after_up_to(if is_spectator { 60 } else { 2 }),
            slowness: Duration::ZERO,
            busy_until: self.now,
            next_connect: self.now,
            exit: None,
            has_resigned: false,
            orders: BTreeMap::new(),
            computed: Vec::new(),
        };
        self.clients.push(client);
    }

    pub(super) fn run_client(&mut self, number: usize) {
        if self.clients[number].is_done() || self.now < self.clients[number].idle_until {
            return;
        }
        let worked = self.receive(number).and_then(|()| self.work(number));
        match worked {
            Ok(()) => self.play(number),
            Err(ClientError::Dismissed(dismissal)) if dismissal.is_temporary() => {
                self.disconnect(number);
            }
            Err(error) => self.clients[number].exit = Some(Exit::Failed(error)),
        }
        let client = &mut self.clients[number];
        while let Some(message) = client.replica.poll_transmit() {
            let message = ClientMessage::decode(&message.to_frame().unwrap()[4..]).unwrap();
            let link = &mut self.links[client.link.expect("it speaks only when connected")];
            link.up.send(
                &mut self.rng,
                self.now,
                client.path,
                message.lane(),
                message,
            );
        }
        if let Some(link) = client.link.filter(|_| client.is_done()) {
            let link = &mut self.links[link];
            link.sever(&mut self.rng, link.up.drained(self.now));
        }
    }

    fn receive(&mut self, number: usize) -> Result<(), ClientError> {
        let client = &mut self.clients[number];
        let now = self.now;
        if let Some(link) = client.link.map(|link| &mut self.links[link]) {
            while let Some(message) = link.down.receive(now) {
                client.replica.handle_message(now, message)?;
            }
            if link.client_notices.is_some_and(|then| now >= then) {
                self.disconnect(number);
            }
        } else if client.replica.needs_server()
            && now >= client.next_connect.max(client.path.cut_until)
        {
            if self.server.is_closed {
                return Err(ClientError::Dismissed(Dismissal::NoMatch));
            }
            if self.server.hosted.is_some() {
                client.link = Some(self.links.len());
                client.connections += 1;
                client.replica.handle_connected(now);
                self.links.push(Link::new(number));
            }
        }
        Ok(())
    }

    fn disconnect(&mut self, number: usize) {
        let next_connect = self.after_up_to(2);
        let client = &mut self.clients[number];
        if let Some(link) = client.link.take() {
            self.links[link].sever(&mut self.rng, self.now);
        }
        client.replica.handle_disconnected();
        client.next_connect = next_connect;
    }

    fn work(&mut self, number: usize) -> Result<(), ClientError> {
        let client = &mut self.clients[number];
        let now = self.now;
        while now >= client.busy_until
            && let Some(event) = client.replica.advance(now)?
        {
            for receipt in event.receipts() {
                let order = client.orders.get_mut(&receipt.sequence);
                order
                    .expect("a receipt is for an order")
                    .1
                    .push(receipt.clone());
            }
            match event {
                Event::Tick(tick) | Event::Loaded(tick) => {
                    client
                        .computed
                        .push((tick, client.replica.world().unwrap().hash()));
                    client.busy_until = now + client.slowness;
                }
                Event::Ended { .. } => {
                    client.replica.leave();
                    client.exit = Some(Exit::Finished);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A player acts whether or not there is a connection.
    fn play(&mut self, number: usize) {
        let client = &mut self.clients[number];
        let rng = &mut self.rng;
        let (Some(world), None) = (client.replica.world(), &client.exit) else {
            return;
        };
        if let Some(player) = client.replica.player().filter(|_| rng.percent(5)) {
            let own = world.bodies().filter(|body| body.player() == player);
            let units: Vec<_> = own.map(|body| body.entity()).collect();
            // Now and then more than the seat's queue holds.
            for _ in 0..if rng.below(1500) == 0 { 700 } else { 1 } {
                let mark = Fx::from_bits((number << 14 | client.orders.len()) as i32);
                let x = Fx::int(2 + rng.below(44) as i32);
                let y = Fx::ONE + mark;
                let bytes = self.game.order(units.clone(), &Move::to(Vec2 { x, y }));
                if let Ok(sequence) = client.replica.order(bytes.clone()) {
                    assert!(
                        client
                            .orders
                            .insert(sequence, (bytes, Vec::new()))
                            .is_none()
                    );
                }
            }
        }
        let request = match rng.below(6000) {
            0..=1 => Request::Pause,
            2..=40 => Request::Resume,
            41..=50 => Request::Chat(Audience::All, "gg".parse().unwrap()),
            51 if rng.percent(20) && client.computed.len() as u32 > server::TICK_RATE => {
                client.has_resigned = true;
                Request::Resign
            }
            _ => return,
        };
        client.replica.request(request);
    }
}
