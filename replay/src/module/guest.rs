//! A module's inside: it answers requests with the native rules that it was compiled with.

use std::cell::RefCell;

use phalanx_protocol::{EndReason, Rules, codec};
use phalanx_sim::state::Value;
use phalanx_sim::{Divergence, Game, Runtime};
use serde::Serialize;

use super::interface::{ANSWERED, FAILED, MESSAGE_BYTES, Manifest, Request, Status, UNKNOWN};
use super::values;
use crate::ruleset::Native;
use crate::{RulesError, Ruleset, Simulation, Spectator, schema_bytes};

/// Makes this crate's binary a rules module of a game, when it is built for wasm32 by
/// `phalanx module export`. It does nothing on other targets.
///
/// ```
/// fn game() -> phalanx_sim::Game {
///     phalanx_game::builder("skirmishes", 1).build().unwrap()
/// }
///
/// phalanx_replay::export_module!(game());
/// ```
#[macro_export]
macro_rules! export_module {
    ($game:expr) => {
        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code, reason = "an export needs its exact name")]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn phalanx_request(length: u32) -> u32 {
                $crate::module::guest::make_room(length)
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_answer(head_length: u32) -> u64 {
                $crate::module::guest::answer(head_length, || $game)
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_panic() -> u64 {
                $crate::module::guest::last_panic()
            }
        };
    };
}

thread_local! {
    /// The request, and then its answer.
    static MESSAGE: RefCell<Vec<u8>> = RefCell::default();
    static PANIC: RefCell<String> = RefCell::default();
    static GUEST: RefCell<Option<Guest>> = RefCell::default();
}

/// Gives the address at which the host is to write a request of this length.
pub fn make_room(length: u32) -> u32 {
    MESSAGE.set(vec![0; length as usize]);
    MESSAGE.with_borrow_mut(|message| message.as_mut_ptr().expose_provenance() as u32)
}

/// Answers the request, whose plain bytes begin at `head_length`. Gives where the answer lies.
pub fn answer(head_length: u32, game: impl FnOnce() -> Game) -> u64 {
    let request = MESSAGE.take();
    let (head, tail) = request.split_at(head_length as usize);
    let answer = GUEST.with_borrow_mut(|guest| {
        let guest = guest.get_or_insert_with(|| {
            std::panic::set_hook(Box::new(|panic| {
                PANIC.set(panic.payload_as_str().unwrap_or_default().to_owned());
            }));
            Guest::new(game())
        });
        guest.answer(head, tail)
    });
    MESSAGE.set(answer);
    MESSAGE.with_borrow(|answer| place_of(answer))
}

/// Gives where the message of the panic lies that has ended the last call.
pub fn last_panic() -> u64 {
    PANIC.with_borrow(|message| place_of(message.as_bytes()))
}

/// The address in the high half, and the length in the low.
fn place_of(bytes: &[u8]) -> u64 {
    (bytes.as_ptr().expose_provenance() as u64) << 32 | bytes.len() as u64
}

/// A game, and the one match that it has been asked to play.
pub struct Guest {
    game: Game,
    ruleset: Option<Box<dyn Ruleset>>,
    simulation: Option<Box<dyn Simulation>>,
    spectator: Spectator,
}

impl Guest {
    /// A guest that has no match yet.
    pub fn new(game: Game) -> Self {
        Self {
            game,
            ruleset: None,
            simulation: None,
            spectator: Spectator::default(),
        }
    }

    /// The answer to a request and to the plain bytes that follow it.
    pub fn answer(&mut self, request: &[u8], tail: &[u8]) -> Vec<u8> {
        let Ok(request) = codec::decode::<_, MESSAGE_BYTES>(request) else {
            return vec![UNKNOWN];
        };
        let (mark, mut answer) = match self.serve(request, tail) {
            Ok(answer) => (ANSWERED, answer),
            Err(error) => (FAILED, encode(&error).unwrap_or_default()),
        };
        answer.reserve_exact(1);
        answer.insert(0, mark);
        answer
    }

    fn serve(&mut self, request: Request, tail: &[u8]) -> Result<Vec<u8>, RulesError> {
        match request {
            Request::Manifest => encode(&Manifest {
                rules: Rules::of(&self.game),
                schema: schema_bytes::pack(self.game.schema()),
            }),
            Request::Open(setup) => {
                let ruleset = Native::boxed(&self.game, &setup, &Runtime::default())?;
                encode(&self.ruleset.insert(ruleset).summary())
            }
            Request::DescribeSetup { with_own_fields } => {
                let setup = self.ruleset()?.describe_setup(with_own_fields)?;
                Ok(values::encode([setup]))
            }
            Request::DescribeOrder => Ok(values::encode(self.ruleset()?.describe_order(tail)?)),
            Request::OrderName => encode(&self.ruleset()?.order_name(tail)?),
            Request::Start => self.adopt(self.ruleset()?.start()?),
            Request::Restore => self.adopt(self.ruleset()?.restore(tail)?),
            Request::Migrate(from) => self.adopt(self.ruleset()?.migrate(&from, tail)?),
            request => self.serve_from_the_match(request, tail),
        }
    }

    fn serve_from_the_match(
        &mut self,
        request: Request,
        tail: &[u8],
    ) -> Result<Vec<u8>, RulesError> {
        let simulation = self.simulation.as_deref_mut();
        let simulation = simulation.ok_or_else(|| refusal("there is no match"))?;
        let spectator = &mut self.spectator;
        match request {
            Request::TakeTurn(turn) => {
                simulation.take_turn(&turn)?;
                status(simulation)
            }
            Request::Receipts(turn) => encode(&simulation.receipts(&turn)?),
            Request::State => simulation.state(),
            Request::Records { with_rest } => Ok(values::encode(simulation.records(with_rest)?)),
            Request::RecordsOf(entities) => Ok(values::encode(simulation.records_of(&entities)?)),
            Request::Events => {
                let events = simulation.named_events()?;
                Ok(values::encode(events.map(|it| Value::Record(vec![it]))))
            }
            Request::Diff { setup, most } => {
                let found = match setup {
                    None => simulation.diff_state(tail, most as usize)?,
                    Some(setup) => simulation.diff_match(&setup, tail, most as usize)?,
                };
                Ok(values::encode(found.into_iter().map(as_value)))
            }
            Request::Scene => serde_json::to_vec(&simulation.scene()?).map_err(refusal),
            Request::Teams => encode(&simulation.teams()?),
            Request::Figures => encode(&Vec::from_iter(simulation.figures()?)),
            Request::Spectate { fog, ids } => {
                spectator.restart(fog);
                spectator.ids = ids;
                Ok(Vec::new())
            }
            Request::NoteEvents => simulation.note_events(spectator).map(|()| Vec::new()),
            Request::Show(look) => {
                let known = spectator.ids.len();
                let look = serde_json::from_str(&look).map_err(refusal)?;
                let view = simulation.show(spectator, look)?;
                let view = serde_json::to_string(&view).map_err(refusal)?;
                encode(&(view, &spectator.ids[known..]))
            }
            _ => unreachable!("the other requests need no match"),
        }
    }

    fn ruleset(&self) -> Result<&dyn Ruleset, RulesError> {
        let ruleset = self.ruleset.as_deref();
        ruleset.ok_or_else(|| refusal("there is no setup"))
    }

    fn adopt(&mut self, simulation: Box<dyn Simulation>) -> Result<Vec<u8>, RulesError> {
        status(self.simulation.insert(simulation).as_ref())
    }
}

fn status(simulation: &dyn Simulation) -> Result<Vec<u8>, RulesError> {
    encode(&Status {
        summary: simulation.summary(),
        end: simulation.verdict().map(EndReason::Verdict),
    })
}

fn as_value(found: Divergence) -> Value {
    let entity = Value::of(&found.entity);
    Value::List(vec![
        entity,
        Value::Text(found.field),
        found.left,
        found.right,
    ])
}

fn encode(answer: &impl Serialize) -> Result<Vec<u8>, RulesError> {
    codec::encode(answer, MESSAGE_BYTES).map_err(refusal)
}

fn refusal(cause: impl ToString) -> RulesError {
    RulesError::Module(cause.to_string())
}
