//! Orders: the one way in which players change the world.
//!
//! An order's bytes are its type's position among the game's orders, its units, and its own fields.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::selection::{self, Run};
use super::{FromBytes, Game, GameBuilder, Parse};
use crate::reflect::{SmolStr, field_names_of};
use crate::schema::TypeInfo;
use crate::setup::Setup;
use crate::state::{DecodeError, Reader, Value, append, decode, encode};
use crate::{Commands, Context, Entity, PlayerId, State, limits};

/// Something that a player can tell its units. A scenario writes it as its struct: `Move(to: (3, 4))`.
///
/// ```
/// use phalanx_sim::reflect::Deserialize;
/// use phalanx_sim::{Commands, Context, Entity, Game, Issued, Order, OrderError, State, Vec2};
///
/// #[derive(Clone, State, Deserialize)]
/// struct Walk {
///     to: Vec2,
/// }
///
/// impl Order for Walk {
///     const NAME: &'static str = "Walk";
///
///     fn apply(
///         &self,
///         issued: Issued<'_>,
///         _: &Context<'_>,
///         commands: &mut Commands<'_>,
///     ) -> Result<(), OrderError> {
///         for &unit in issued.units {
///             commands.move_to(unit, self.to);
///         }
///         Ok(())
///     }
/// }
///
/// let game = Game::builder("stroll", 1).order::<Walk>().build()?;
/// let bytes = game.order(Entity::from_id(0), &Walk { to: Vec2::int(3, 4) });
/// assert_eq!(game.order_name(&bytes), Ok("Walk"));
/// # Ok::<(), phalanx_sim::GameError>(())
/// ```
pub trait Order: State + DeserializeOwned {
    /// Its name in scenarios, which must be the struct's.
    const NAME: &'static str;

    /// Checks what can be known without the state. A scenario order that fails is an error in its
    /// scenario, and a player's is refused.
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
    /// The bytes of this order for some units, ready to send.
    pub fn given_to(self, units: impl IntoIterator<Item = Entity>) -> Vec<u8> {
        let mut bytes = Vec::new();
        append(&mut bytes, &self.order);
        selection::write(&mut bytes, units);
        bytes.extend(self.fields);
        bytes
    }
}

type Check = Box<dyn Fn(&[u8], Option<&Setup>) -> Result<(), OrderError> + Send + Sync>;
type Apply = Box<
    dyn Fn(&[u8], Issued<'_>, &Context<'_>, &mut Commands<'_>) -> Result<(), OrderError>
        + Send
        + Sync,
>;
type Rewrite = Box<
    dyn Fn(&[u8], &mut dyn FnMut(Entity) -> Entity) -> Result<Vec<u8>, OrderError> + Send + Sync,
>;

/// A registered order, as functions over its encoded fields.
pub(crate) struct OrderType {
    /// The [`Order`] that leads to it, unless it is found only by its name.
    pub rust_type: Option<TypeId>,
    pub name: SmolStr,
    pub info: TypeInfo,
    pub field_names: Vec<SmolStr>,
    pub parse: Parse,
    /// Without a setup, it checks only that the fields decode.
    pub check: Check,
    pub describe: FromBytes<Result<Value, OrderError>>,
    pub apply: Apply,
    pub rewrite: Rewrite,
    /// Whether a later order of its name takes its place.
    pub gives_way: bool,
}

impl GameBuilder {
    /// An order that players and scenarios can give.
    pub fn order<O: Order>(self) -> Self {
        let mut builder = self.declare_order(O::NAME, O::check, O::apply);
        let order = builder.registry.orders.last_mut();
        order.expect("one was just declared").rust_type = Some(TypeId::of::<O>());
        builder
    }

    /// An order that is found by its name and not by its type, so that `T` can hold the fields of
    /// other orders too. The closures do what [`Order::check`] and [`Order::apply`] do.
    /// [`Game::order_from_json`] makes its bytes.
    pub fn declare_order<T: State + DeserializeOwned>(
        self,
        name: &str,
        check: impl Fn(&T, &Setup) -> Result<(), String> + Send + Sync + 'static,
        apply: impl Fn(&T, Issued<'_>, &Context<'_>, &mut Commands<'_>) -> Result<(), OrderError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let read = Arc::new(move |fields: &[u8], setup: Option<&Setup>| {
            let order: T = decode(fields)?;
            match setup.map(|setup| check(&order, setup)) {
                Some(Err(reason)) => Err(OrderError::Refused(reason.into())),
                _ => Ok(order),
            }
        });
        let read_to_check = read.clone();
        self.add_order(OrderType {
            gives_way: false,
            rust_type: None,
            name: SmolStr::new(name),
            info: TypeInfo::of::<T>(),
            field_names: field_names_of::<T>()
                .iter()
                .copied()
                .map(SmolStr::new_static)
                .collect(),
            parse: Box::new(|from| {
                erased_serde::deserialize::<T>(from).map(|order| encode(&order))
            }),
            check: Box::new(move |fields, setup| read_to_check(fields, setup).map(drop)),
            describe: Box::new(|fields| Ok(Value::of(&decode::<T>(fields)?))),
            apply: Box::new(move |fields, issued, context, commands| {
                let order = read(fields, Some(context.setup()))?;
                apply(&order, issued, context, commands)
            }),
            rewrite: Box::new(|fields, map| {
                let mut order: T = decode(fields)?;
                order.rewrite(map);
                Ok(encode(&order))
            }),
        })
    }

    pub(crate) fn add_order(mut self, new: OrderType) -> Self {
        let orders = &mut self.registry.orders;
        orders.retain(|order| !(order.gives_way && order.name == new.name));
        orders.push(new);
        self
    }

    /// Takes out an order, which frees its name for another.
    pub fn without_order<O: Order>(self) -> Self {
        self.without_order_named(O::NAME)
    }

    /// [`without_order`](Self::without_order) for the order of this name.
    pub fn without_order_named(mut self, name: &str) -> Self {
        let orders = &mut self.registry.orders;
        let Some(index) = orders.iter().position(|order| order.name == name) else {
            return self.mistaken(format!("there is no order {name:?}"));
        };
        orders.remove(index);
        self
    }
}

impl Game {
    /// The bytes of an order for these units, ready to send.
    ///
    /// # Panics
    /// If the game has no such order.
    pub fn order<O: Order>(&self, units: impl IntoIterator<Item = Entity>, order: &O) -> Vec<u8> {
        self.action(order).given_to(units)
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

    /// An order without its units, for a setup's [scenario orders](crate::setup::Setup::orders).
    ///
    /// # Panics
    /// If the game has no such order.
    pub fn action<O: Order>(&self, order: &O) -> Action {
        let is_it = |known: &OrderType| known.rust_type == Some(TypeId::of::<O>());
        let Some(number) = self.0.orders.iter().position(is_it) else {
            let order = type_name::<O>();
            panic!("{order} is no order of the game {}", self.name());
        };
        Action {
            order: number as u16,
            fields: encode(order),
        }
    }

    /// The orders that it has.
    pub fn order_names(&self) -> impl Iterator<Item = &str> {
        self.0.orders.iter().map(|order| &*order.name)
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
        let order = self.0.orders.get(usize::from(number));
        order.ok_or(OrderError::Unknown(number))
    }

    pub(crate) fn check_action(&self, action: &Action, setup: &Setup) -> Result<(), String> {
        let checked = self
            .order_type(action.order)
            .and_then(|order| (order.check)(&action.fields, Some(setup)));
        checked.map_err(|error| error.to_string())
    }
}
