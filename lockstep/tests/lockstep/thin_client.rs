//! A thin client made of nothing but the protocol's page, so that it checks the server by itself.

use std::collections::BTreeMap;
use std::time::Duration;

use phalanx_config::{Catalogue, Scenario};
use phalanx_lockstep::MatchSettings;
use phalanx_protocol::{
    ClientMessage, Encoding, Hello, Json, Mode, Request, Secret, ServerMessage, Token, View,
};
use phalanx_sim::view::Sighting;
use serde_json::{Value, json};

use crate::harness::{Harness, settings};

/// What a client's views add up to.
#[derive(Debug, Default, PartialEq)]
pub struct Screen {
    pub units: BTreeMap<u32, (Sighting, BTreeMap<String, Value>)>,
    pub status: Value,
}

impl Screen {
    pub fn apply(&mut self, view: &View) {
        if view.complete {
            self.units.clear();
        }
        for id in &view.gone {
            self.units.remove(id).expect("only a known unit goes");
        }
        for &unit in &view.units {
            self.units.insert(unit.id, (unit, BTreeMap::new()));
        }
        for step in view.moves().unwrap() {
            let (unit, _) = self.units.get_mut(&step.id).unwrap();
            unit.x += step.x;
            unit.y += step.y;
        }
        for detail in &view.details {
            for id in &detail.ids {
                let (_, details) = self.units.get_mut(id).unwrap();
                match detail.value.parse().unwrap() {
                    Value::Null => details.remove(&detail.name),
                    value => details.insert(detail.name.clone(), value),
                };
            }
        }
        if let Some(status) = &view.status {
            self.status = status.parse().unwrap();
        }
    }

    pub fn ids_of(&self, player: u16) -> Vec<u32> {
        let units = self.units.values().map(|(unit, _)| unit);
        let own = units.filter(|unit| unit.player.0 == player);
        own.map(|unit| unit.id).collect()
    }
}

impl Harness {
    /// A lobby of the standard game.
    pub fn of_scenario(text: &str, change: impl FnOnce(&mut MatchSettings)) -> Self {
        let game = phalanx_game::standard();
        let mut settings = settings(None);
        let scenario = Scenario::parse("test", text.as_bytes(), &game, &Catalogue::standard());
        change(&mut settings);
        Self::with(game, scenario.unwrap().setup, settings)
    }

    pub fn hello_as(&self, mode: Mode, token: Token) -> Hello {
        Hello::new(mode, token, self.hello(token).login)
    }

    pub fn enter(&mut self, mode: Mode, token: Token) -> usize {
        self.connect(ClientMessage::Hello(self.hello_as(mode, token)))
    }

    /// Seats a thin client that is ready, and says nothing by itself.
    pub fn seat_thin(&mut self, player: usize) -> usize {
        let client = self.enter(Mode::Thin, self.seat_token(player));
        self.request(client, Request::Ready(true));
        client
    }

    /// Seats an interactive thin client, whose login is its seat's number.
    pub fn seat_interactive(&mut self, player: usize) -> usize {
        let login = Secret([0xa0 + player as u8; 16]);
        let hello = Hello::new(Mode::Thin, self.seat_token(player), login);
        let client = self.connect(ClientMessage::Hello(hello));
        self.send_json(client, json!({ "Interactive": {} }));
        client
    }

    pub fn send_json(&mut self, client: usize, message: Value) {
        let message = Encoding::Json.decode_client(message.to_string().as_bytes());
        self.send(client, message.unwrap());
    }

    pub fn views(&self, client: usize) -> Vec<&View> {
        let received = self.clients[client].received.iter();
        let views = received.filter_map(|message| match message {
            ServerMessage::View(view) => Some(&**view),
            _ => None,
        });
        views.collect()
    }

    pub fn last_view(&self, client: usize) -> &View {
        self.views(client).last().expect("it has had a view")
    }

    pub fn screen(&self, client: usize) -> Screen {
        let mut screen = Screen::default();
        self.views(client)
            .iter()
            .for_each(|view| screen.apply(view));
        screen
    }

    pub fn answer(&mut self, client: usize) {
        let view = self.views(client).len() as u32;
        self.send(client, ClientMessage::Seen { view, answered: 0 });
    }

    /// These clients answer each view at once.
    pub fn play(&mut self, ticks: u32, clients: &[usize]) {
        for _ in 0..ticks {
            clients.iter().for_each(|&client| self.answer(client));
            self.advance(1);
        }
    }

    /// Answers the views so far, and lets some time pass while no tick is due.
    pub fn answer_and_wait(&mut self, client: usize) {
        self.answer(client);
        self.wait(Duration::from_millis(300));
    }

    pub fn send_command(
        &mut self,
        client: usize,
        sequence: u32,
        name: &str,
        units: &[u32],
        fields: Value,
    ) {
        let command = ClientMessage::Command {
            sequence,
            name: name.to_owned(),
            units: units.to_vec(),
            fields: Json::from(&fields),
        };
        self.send(client, command);
    }
}
