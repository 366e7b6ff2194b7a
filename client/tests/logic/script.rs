//! Speaks to a client's logic as a server would, in JSON and on a clock of its own.

use std::time::{Duration, Instant};

use phalanx_client::{ClientError, Event, Logic};
use phalanx_protocol::{Encoding, MatchId, Secret, Token};
use serde_json::{Value, json};

pub const TOKEN: Token = Token {
    match_id: MatchId(1),
    secret: Secret([1; 16]),
};
pub const LOGIN: Secret = Secret([2; 16]);

pub struct Script<L> {
    pub logic: L,
    now: Instant,
}

pub fn hash(number: u64) -> String {
    format!("{number:016x}")
}

pub fn welcome(player: Option<u16>, epoch: u64, next_sequence: u32) -> Value {
    json!({ "Welcome": {
        "player": player, "tenure": 1, "epoch": hash(epoch), "next_sequence": next_sequence,
        "delay": 0, "free_teams": false,
    } })
}

pub fn end(tick: u32, number: u64) -> Value {
    json!({ "End": { "tick": tick, "hash": hash(number), "reason": "TickLimit" } })
}

impl<L: Logic> Script<L> {
    pub fn new(logic: L) -> Self {
        let now = Instant::now();
        Self { logic, now }
    }

    /// Gives the hello's fields.
    pub fn connect(&mut self) -> Value {
        self.logic.handle_connected(self.now);
        self.heard().remove(0)["Hello"].take()
    }

    /// Hands the message over, and no more.
    pub fn deliver(&mut self, message: &Value) -> Result<(), ClientError> {
        let message = Encoding::Json.decode_server(message.to_string().as_bytes())?;
        self.logic.handle_message(self.now, message)
    }

    /// Hands it over and has it worked off.
    pub fn tell(&mut self, message: &Value) -> Result<Vec<Event>, ClientError> {
        self.deliver(message)?;
        self.pass(Duration::ZERO)
    }

    pub fn pass(&mut self, time: Duration) -> Result<Vec<Event>, ClientError> {
        self.now += time;
        std::iter::from_fn(|| self.logic.advance(self.now).transpose()).collect()
    }

    /// What the client has said since the last call.
    pub fn heard(&mut self) -> Vec<Value> {
        let said = std::iter::from_fn(|| self.logic.poll_transmit());
        said.map(|it| serde_json::to_value(it).unwrap()).collect()
    }
}
