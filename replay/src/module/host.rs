//! A module's outside: it puts requests to the sandbox, and trusts none of the answers.

use std::cell::RefCell;

use phalanx_protocol::limits::{SERVER_FRAME_BYTES, STATE_BYTES};
use phalanx_protocol::{EndReason, Entry, Look, PackedSetup, Receipt, Scene, Turn, View, codec};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::reflect::SmolStr;
use phalanx_sim::schema::GameSchema;
use phalanx_sim::state::Value;
use phalanx_sim::{Divergence, Entity, PlayerId, Runtime, Verdict};
use serde::de::DeserializeOwned;

use super::Module;
use super::interface::{ANSWERED, FAILED, MESSAGE_BYTES, Manifest, Request, Status, UNKNOWN};
use super::sandbox::{Code, Sandbox, failure};
use super::values::Values;
use crate::panics::printable;
use crate::simulation::Shown;
use crate::{
    Era, Figure, Items, RulesError, Ruleset, SetupSummary, Simulation, Spectator, StateSummary,
};

/// The most memory of one simulation. It holds several million units.
const SIMULATION_MEMORY: usize = 2 << 30;
/// The most memory for reading a setup, which takes 64 MiB at most, and orders.
const SETUP_MEMORY: usize = 512 << 20;

/// The most bytes in an answer that is decoded all at once: the figures of a few million units.
const DECODED_BYTES: usize = 256 << 20;

/// The most ids that a spectator keeps.
const SPECTATOR_IDS: usize = 1 << 26;

pub(super) fn manifest_of(code: &Code) -> Result<Manifest, RulesError> {
    Connection::new(code, &Runtime::default(), SETUP_MEMORY)?.ask(&Request::Manifest, &[])
}

/// A sandbox, which is of no more use once a call has ended halfway.
struct Connection(RefCell<Result<Sandbox, RulesError>>);

impl Connection {
    fn new(code: &Code, runtime: &Runtime, memory: usize) -> Result<Self, RulesError> {
        let sandbox = Sandbox::new(code, runtime, memory)?;
        Ok(Self(RefCell::new(Ok(sandbox))))
    }

    /// Gives `read` the answer while it still lies in the module's memory.
    fn read<T>(
        &self,
        request: &Request,
        tail: &[u8],
        read: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, RulesError> {
        let head = codec::encode(request, MESSAGE_BYTES).map_err(failure)?;
        let mut state = self.0.borrow_mut();
        let sandbox = state.as_mut().map_err(|error| error.clone())?;
        match sandbox.exchange(&head, tail) {
            Ok([ANSWERED, answer @ ..]) => read(answer).ok_or_else(nonsense),
            Ok([FAILED, error @ ..]) => Err(decode(error).map_or_else(nonsense, harmless)),
            Ok([UNKNOWN]) => Err(failure("is too old to know what it is asked")),
            Ok(_) => Err(nonsense()),
            Err(error) => {
                *state = Err(error.clone());
                Err(error)
            }
        }
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request, tail: &[u8]) -> Result<T, RulesError> {
        self.read(request, tail, decode)
    }

    /// The values of an answer, each of which `convert` accepts.
    fn values<T: 'static>(
        &self,
        request: &Request,
        tail: &[u8],
        convert: fn(Value) -> Option<T>,
    ) -> Result<Items<'static, T>, RulesError> {
        let values = self.read(request, tail, |answer| {
            Values::checked(answer.to_vec(), |value| convert(value).is_some())
        })?;
        Ok(Box::new(values.filter_map(convert)))
    }
}

fn decode<T: DeserializeOwned>(answer: &[u8]) -> Option<T> {
    codec::decode::<_, DECODED_BYTES>(answer).ok()
}

fn from_json<T: DeserializeOwned>(text: &[u8]) -> Option<T> {
    let fits = text.len() <= SERVER_FRAME_BYTES;
    fits.then(|| serde_json::from_slice(text).ok())?
}

fn nonsense() -> RulesError {
    failure("gives an answer that makes no sense")
}

/// A module's own error, short and safe to print.
fn harmless(error: RulesError) -> RulesError {
    match error {
        RulesError::Unpack(cause) => RulesError::Unpack(printable(&cause)),
        RulesError::Setup(cause) => RulesError::Setup(printable(&cause)),
        RulesError::State(cause) => RulesError::State(printable(&cause)),
        RulesError::Migration(cause) => RulesError::Migration(printable(&cause)),
        RulesError::Panic(cause) | RulesError::Module(cause) => {
            failure(format_args!("refuses: {}", printable(&cause)))
        }
    }
}

/// The rules of a module, for one setup. Each of its simulations has a sandbox of its own.
pub(super) struct ModuleRuleset {
    module: Module,
    code: Code,
    setup: PackedSetup,
    runtime: Runtime,
    summary: SetupSummary,
    connection: Connection,
}

impl ModuleRuleset {
    pub(super) fn open(
        module: &Module,
        code: &Code,
        setup: &PackedSetup,
        runtime: &Runtime,
    ) -> Result<Self, RulesError> {
        let connection = Connection::new(code, runtime, SETUP_MEMORY)?;
        Ok(Self {
            module: module.clone(),
            code: code.clone(),
            setup: setup.clone(),
            runtime: runtime.clone(),
            summary: connection.ask(&Request::Open(setup.clone()), &[])?,
            connection,
        })
    }

    fn simulation(
        &self,
        request: &Request,
        state: &[u8],
    ) -> Result<Box<dyn Simulation>, RulesError> {
        let connection = Connection::new(&self.code, &self.runtime, SIMULATION_MEMORY)?;
        connection.ask::<SetupSummary>(&Request::Open(self.setup.clone()), &[])?;
        let status = connection.ask(request, state)?;
        Ok(Box::new(ModuleSimulation { connection, status }))
    }
}

impl Ruleset for ModuleRuleset {
    fn schema(&self) -> &GameSchema {
        self.module.schema()
    }

    fn summary(&self) -> SetupSummary {
        self.summary
    }

    fn describe_setup(&self, with_own_fields: bool) -> Result<Value, RulesError> {
        let request = Request::DescribeSetup { with_own_fields };
        let mut values = self.connection.values(&request, &[], Some)?;
        values.next().ok_or_else(nonsense)
    }

    fn describe_order(&self, order: &[u8]) -> Result<Option<Value>, RulesError> {
        let mut values = self
            .connection
            .values(&Request::DescribeOrder, order, Some)?;
        Ok(values.next())
    }

    fn order_name(&self, order: &[u8]) -> Result<Option<String>, RulesError> {
        let name: Option<String> = self.connection.ask(&Request::OrderName, order)?;
        Ok(name.as_deref().map(printable))
    }

    fn start(&self) -> Result<Box<dyn Simulation>, RulesError> {
        self.simulation(&Request::Start, &[])
    }

    fn restore(&self, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError> {
        self.simulation(&Request::Restore, state)
    }

    fn migrate(&self, from: &Era, state: &[u8]) -> Result<Box<dyn Simulation>, RulesError> {
        self.simulation(&Request::Migrate(Box::new(from.clone())), state)
    }
}

struct ModuleSimulation {
    connection: Connection,
    status: Status,
}

impl ModuleSimulation {
    fn diff(
        &self,
        setup: Option<PackedSetup>,
        state: &[u8],
        most: usize,
    ) -> Result<Vec<Divergence>, RulesError> {
        let request = Request::Diff {
            setup,
            most: most.try_into().unwrap_or(u32::MAX),
        };
        let found = self.connection.values(&request, state, divergence)?;
        Ok(found.take(most).collect())
    }

    /// Tells the module of a spectator that has been restarted.
    fn introduce(&self, spectator: &mut Spectator) -> Result<(), RulesError> {
        if !matches!(spectator.shown, Shown::InModule) {
            let request = Request::Spectate {
                fog: spectator.fog,
                ids: spectator.ids.clone(),
            };
            self.connection.ask::<()>(&request, &[])?;
            spectator.shown = Shown::InModule;
        }
        Ok(())
    }
}

impl Simulation for ModuleSimulation {
    fn summary(&self) -> StateSummary {
        self.status.summary
    }

    fn verdict(&self) -> Option<Verdict> {
        match &self.status.end {
            Some(EndReason::Verdict(verdict)) => Some(verdict.clone()),
            _ => None,
        }
    }

    fn take_turn(&mut self, turn: &Turn) -> Result<(), RulesError> {
        let status: Status = self.connection.ask(&Request::TakeTurn(turn.clone()), &[])?;
        // Playback counts on the ticks to get anywhere.
        if status.summary.tick != turn.tick {
            return Err(nonsense());
        }
        self.status = status;
        Ok(())
    }

    fn receipts(&self, turn: &Turn) -> Result<Vec<(PlayerId, Receipt)>, RulesError> {
        let request = Request::Receipts(turn.clone());
        let receipts: Vec<(PlayerId, Receipt)> = self.connection.ask(&request, &[])?;
        let senders = turn.entries.iter().filter_map(|entry| match entry {
            Entry::Order { sequence, .. } => Some((entry.player(), *sequence)),
            _ => None,
        });
        let answered = receipts.iter().map(|(player, it)| (*player, it.sequence));
        answered
            .eq(senders)
            .then_some(receipts)
            .ok_or_else(nonsense)
    }

    fn state(&self) -> Result<Vec<u8>, RulesError> {
        let copy = |state: &[u8]| (state.len() <= STATE_BYTES).then(|| state.to_vec());
        self.connection.read(&Request::State, &[], copy)
    }

    fn records(&self, with_rest: bool) -> Result<Items<'_, Value>, RulesError> {
        let request = Request::Records { with_rest };
        self.connection.values(&request, &[], Some)
    }

    fn records_of(&self, entities: &[Entity]) -> Result<Items<'_, Value>, RulesError> {
        let request = Request::RecordsOf(entities.to_vec());
        self.connection.values(&request, &[], Some)
    }

    fn named_events(&self) -> Result<Items<'_, (SmolStr, Value)>, RulesError> {
        let event = |value| match value {
            Value::Record(mut fields) => fields.pop(),
            _ => None,
        };
        self.connection.values(&Request::Events, &[], event)
    }

    fn diff_state(&self, state: &[u8], most: usize) -> Result<Vec<Divergence>, RulesError> {
        self.diff(None, state, most)
    }

    fn diff_match(
        &self,
        setup: &PackedSetup,
        state: &[u8],
        most: usize,
    ) -> Result<Vec<Divergence>, RulesError> {
        self.diff(Some(setup.clone()), state, most)
    }

    fn scene(&self) -> Result<Scene, RulesError> {
        let is_sound = |scene: &Scene| scene.tick_rate > 0 && scene.map().is_ok();
        let scene = |answer: &[u8]| from_json(answer).filter(is_sound);
        self.connection.read(&Request::Scene, &[], scene)
    }

    fn teams(&self) -> Result<Vec<u16>, RulesError> {
        let fits = |teams: &Vec<u16>| teams.len() <= usize::from(PLAYERS);
        let teams = |answer: &[u8]| decode(answer).filter(fits);
        self.connection.read(&Request::Teams, &[], teams)
    }

    fn figures(&self) -> Result<Items<'_, Figure>, RulesError> {
        let figures: Vec<Figure> = self.connection.ask(&Request::Figures, &[])?;
        Ok(Box::new(figures.into_iter()))
    }

    fn note_events(&self, spectator: &mut Spectator) -> Result<(), RulesError> {
        self.introduce(spectator)?;
        self.connection.ask(&Request::NoteEvents, &[])
    }

    fn show(&self, spectator: &mut Spectator, look: Look) -> Result<View, RulesError> {
        self.introduce(spectator)?;
        let request = Request::Show(serde_json::to_string(&look).map_err(failure)?);
        let (view, new_ids): (String, Vec<Entity>) = self.connection.ask(&request, &[])?;
        let view = from_json(view.as_bytes()).filter(|view: &View| view.tick == self.tick());
        if spectator.ids.len() + new_ids.len() > SPECTATOR_IDS {
            return Err(nonsense());
        }
        spectator.ids.extend(new_ids);
        view.ok_or_else(nonsense)
    }
}

fn divergence(value: Value) -> Option<Divergence> {
    let Value::List(parts) = value else {
        return None;
    };
    let [entity, Value::Text(field), left, right] = <[Value; 4]>::try_from(parts).ok()? else {
        return None;
    };
    let entity = match entity {
        Value::Integer(id) => Some(Entity::from_id(id.try_into().ok()?)?),
        _ => None,
    };
    Some(Divergence::new(entity, field, left, right))
}
