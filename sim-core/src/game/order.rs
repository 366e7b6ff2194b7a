//! Orders: the one way in which players change the world.
//!
//! An order's bytes are its type's position among the game's orders, its units, and its own fields.

use std::any::{TypeId, type_name};

use serde::de::DeserializeOwned;

use super::selection::{self, Run};
use super::{Game, Parser};
use crate::setup::Setup;
use crate::state::{DecodeError, Reader, Value, append, decode, encode};
use crate::{Commands, Context, Entity, PlayerId, State, limits};

/// Something that a player can tell its units. A scenario writes it as its struct: `Move(to: (3, 4))`.
pub trait Order: State + DeserializeOwned {
    /// Its name in scenarios, which must be the struct's.
    const NAME: &'static str;

    /// Checks what can be known without the state. A scripted order that fails is an error in its
    /// scenario, and a player's is refused.
    ///
    /// # Errors
    /// With a message that says what is wrong.
    fn check(&self, setup: &Setup) -> Result<(), String> {
        let _ = setup;
        Ok(())
    }

    /// Carries it out, on one thread, at the start of a step.
    ///
    /// # Errors
    /// With the reason, for the sender, if it doesn't apply. Refuse before acting: an error undoes nothing.
    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError>;
}

/// Who gave an order, and to whom.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Issued<'a> {
    /// The sender.
    pub player: PlayerId,
    /// Those of the units named that are alive and the sender's, in order.
    pub units: &'a [Entity],
}

/// Why an order did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// It has more bytes than [`limits::ORDER_BYTES`].
    #[error("an order of {0} bytes is over the limit of {most}", most = limits::ORDER_BYTES)]
    TooLarge(usize),
    /// Its bytes are no order.
    #[error("a malformed order: {0}")]
    Malformed(#[from] DecodeError),
    /// The game has no order with this number.
    #[error("the game has no order number {0}")]
    Unknown(u16),
    /// The match has no such seat.
    #[error("there is no player {0}")]
    NoSuchPlayer(PlayerId),
    /// All the units that it names are dead or someone else's.
    #[error("none of the units is alive and the sender's")]
    NoUnits,
    /// The game's rules forbid it.
    #[error("{0}")]
    Refused(std::borrow::Cow<'static, str>),
}

/// An order without its units, as a scenario holds it.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub struct Action {
    pub(crate) order: u16,
    pub(crate) fields: Vec<u8>,
}

impl Action {
    pub(crate) fn given_to(self, units: impl IntoIterator<Item = Entity>) -> Vec<u8> {
        let mut bytes = Vec::new();
        append(&mut bytes, &self.order);
        selection::write(&mut bytes, units);
        bytes.extend(self.fields);
        bytes
    }
}

type Apply = fn(&[u8], Issued<'_>, &Context<'_>, &mut Commands<'_>) -> Result<(), OrderError>;

type Rewrite = fn(&[u8], &mut dyn FnMut(Entity) -> Entity) -> Result<Vec<u8>, OrderError>;

pub(crate) struct OrderType {
    id: TypeId,
    pub name: &'static str,
    field_names: &'static [&'static str],
    parse: fn(Parser<'_, '_>) -> Result<Vec<u8>, erased_serde::Error>,
    check: fn(&[u8], Option<&Setup>) -> Result<(), OrderError>,
    describe: fn(&[u8]) -> Result<Value, OrderError>,
    pub apply: Apply,
    rewrite: Rewrite,
}

impl OrderType {
    pub(super) fn of<O: Order>() -> Self {
        Self {
            id: TypeId::of::<O>(),
            name: O::NAME,
            field_names: super::field_names::of::<O>(),
            parse: |from| erased_serde::deserialize::<O>(from).map(|order| encode(&order)),
            check: |fields, setup| checked::<O>(fields, setup).map(drop),
            describe: |fields| checked::<O>(fields, None).map(|order| Value::of(&order)),
            apply: |fields, issued, context, commands| {
                checked::<O>(fields, Some(context.setup()))?.apply(issued, context, commands)
            },
            rewrite: |fields, map| {
                let mut order: O = decode(fields)?;
                order.rewrite(map);
                Ok(encode(&order))
            },
        }
    }
}

fn checked<O: Order>(fields: &[u8], setup: Option<&Setup>) -> Result<O, OrderError> {
    let order: O = decode(fields)?;
    let verdict = setup.map_or(Ok(()), |setup| order.check(setup));
    verdict
        .map(|()| order)
        .map_err(|message| OrderError::Refused(message.into()))
}

impl Game {
    /// The bytes of an order for these units, ready to send.
    ///
    /// # Panics
    /// If the game has no such order.
    pub fn order<O: Order>(&self, units: impl IntoIterator<Item = Entity>, order: &O) -> Vec<u8> {
        self.action(order).given_to(units)
    }

    /// The same for an order's name, and its fields in JSON. One without any takes `null` or `{}`.
    ///
    /// # Errors
    /// If there is no such order, or its fields have the wrong form.
    // No part of the API: it is public only for `phalanx-server`.
    #[doc(hidden)]
    pub fn order_from_json(
        &self,
        units: impl IntoIterator<Item = Entity>,
        name: &str,
        fields: &str,
    ) -> Result<Vec<u8>, OrderError> {
        let parse = |text| {
            let mut json = serde_json::Deserializer::from_str(text);
            let action = self.parse_action(
                name,
                &mut <dyn erased_serde::Deserializer>::erase(&mut json),
            );
            let action = action.map_err(|error| error.to_string())?;
            json.end()
                .map(|()| action)
                .map_err(|error| error.to_string())
        };
        let action = match fields.trim() {
            "null" | "{}" => parse("null").or_else(|_| parse("{}")),
            _ => parse(fields),
        };
        let action = action.map_err(|cause| OrderError::Refused(cause.into()))?;
        Ok(action.given_to(units))
    }

    /// The runs of units that an order names, and the rest of it with `map` applied to its entities.
    pub(crate) fn rewrite_order(
        &self,
        bytes: &[u8],
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(Vec<Run>, Action), OrderError> {
        let mut runs = Vec::new();
        let (known, fields) = self.open_order(bytes, |run| runs.push(run))?;
        let action = Action {
            order: u16::read(&mut Reader::new(bytes))?,
            fields: (known.rewrite)(fields, map)?,
        };
        Ok((runs, action))
    }

    /// An order for a setup's script.
    ///
    /// # Panics
    /// If the game has no such order.
    pub fn action<O: Order>(&self, order: &O) -> Action {
        let Some(number) = self
            .0
            .orders
            .iter()
            .position(|known| known.id == TypeId::of::<O>())
        else {
            panic!(
                "{} is no order of the game {}",
                type_name::<O>(),
                self.name()
            );
        };
        Action {
            order: number as u16,
            fields: encode(order),
        }
    }

    /// The orders that it has.
    pub fn order_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.orders.iter().map(|order| order.name)
    }

    /// The fields of the order of that name, as a text format calls them.
    // No part of the API: it is public only for `phalanx-protocol`.
    #[doc(hidden)]
    pub fn order_fields(&self, name: &str) -> &'static [&'static str] {
        let order = self.0.orders.iter().find(|order| order.name == name);
        order.map_or(&[], |order| order.field_names)
    }

    /// Reads the order of that name from a text format.
    ///
    /// # Errors
    /// If there is no such order, or its fields have the wrong form.
    // No part of the API: it is public only for `phalanx-config`.
    #[doc(hidden)]
    pub fn parse_action(
        &self,
        name: &str,
        from: &mut dyn erased_serde::Deserializer<'_>,
    ) -> Result<Action, erased_serde::Error> {
        let unknown = || serde::de::Error::custom(format!("there is no order {name:?}"));
        let number = self
            .order_names()
            .position(|known| known == name)
            .ok_or_else(unknown)?;
        Ok(Action {
            order: number as u16,
            fields: (self.0.orders[number].parse)(from)?,
        })
    }

    /// Checks an order's form and size, as a server does before relaying it. Its meaning is checked
    /// in the simulation, where all replicas agree on it.
    ///
    /// Returns how many units it names, whether or not they exist. Carrying it out takes time in
    /// proportion to that, up to [`World::nameable_units`](crate::World::nameable_units).
    ///
    /// # Errors
    /// If the bytes are no order of this game.
    // No part of the API: it is public only for the other Phalanx crates.
    #[doc(hidden)]
    pub fn check_order(&self, bytes: &[u8]) -> Result<u32, OrderError> {
        // Runs never overlap and end within `limits::INDICES`, so the sum cannot overflow.
        let mut units = 0;
        let (order, fields) = self.open_order(bytes, |run| units += run.length)?;
        (order.check)(fields, None).map(|()| units)
    }

    /// The name of the order in these bytes.
    ///
    /// # Errors
    /// If they do not begin as an order of this game.
    // No part of the API: it is public only for the command line.
    #[doc(hidden)]
    pub fn order_name(&self, bytes: &[u8]) -> Result<&'static str, OrderError> {
        Ok(self.open_order(bytes, drop)?.0.name)
    }

    /// A record of the order's `name`, its `fields`, how many `units` it names, and the `first` ids.
    ///
    /// # Errors
    /// If the bytes are no order of this game.
    // No part of the API: it is public only for the command line.
    #[doc(hidden)]
    pub fn describe_order(&self, bytes: &[u8]) -> Result<Value, OrderError> {
        const FIRST: usize = 8;
        let mut units = 0;
        let mut first = Vec::new();
        let (order, fields) = self.open_order(bytes, |run| {
            units += run.length;
            first.extend(run.entities(u32::MAX).take(FIRST - first.len()));
        })?;
        Ok(Value::Record(vec![
            ("name", Value::Text(order.name.into())),
            ("fields", (order.describe)(fields)?),
            ("units", Value::of(&units)),
            ("first", Value::of(&first)),
        ]))
    }

    /// Gives each run of units to `each`, and returns the order's type and fields.
    pub(crate) fn open_order<'a>(
        &self,
        bytes: &'a [u8],
        each: impl FnMut(Run),
    ) -> Result<(&OrderType, &'a [u8]), OrderError> {
        if bytes.len() > limits::ORDER_BYTES {
            return Err(OrderError::TooLarge(bytes.len()));
        }
        let mut reader = Reader::new(bytes);
        let order = self.order_type(u16::read(&mut reader)?)?;
        selection::read(&mut reader, each)?;
        Ok((order, reader.rest()))
    }

    pub(crate) fn order_type(&self, number: u16) -> Result<&OrderType, OrderError> {
        self.0
            .orders
            .get(usize::from(number))
            .ok_or(OrderError::Unknown(number))
    }

    pub(crate) fn check_action(&self, action: &Action, setup: &Setup) -> Result<(), String> {
        let checked = self
            .order_type(action.order)
            .and_then(|order| (order.check)(&action.fields, Some(setup)));
        checked.map_err(|error| error.to_string())
    }
}
