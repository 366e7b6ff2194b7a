//! What may be part of the state, and the one walk over it that gives its hash, bytes and dump.

mod codec;
mod hash;
mod impls;
mod layout;
mod value;

pub(crate) use codec::Writer;
pub use codec::{DecodeError, Reader, append, decode, encode};
pub(crate) use hash::hash_of;
#[doc(hidden)]
pub use layout::{DeclaredField, DeclaredRecord, DefaultOf, NoDefault};
pub(crate) use layout::{Layout, Notes, Record};
pub use layout::{LayoutId, Layouts};
pub use value::{Difference, Value};

use crate::{Entity, Fx};

/// A type that can be part of the simulation's state. Derive it.
///
/// The hash, the snapshot and the dump all come from [`visit`](Self::visit), so they can't
/// disagree about which fields there are.
///
/// ```
/// use phalanx_sim::state::{Value, decode, encode};
/// use phalanx_sim::{State, Tick};
///
/// #[derive(Clone, Debug, PartialEq, State)]
/// struct Shield {
///     charge: u16,
///     ready: Tick,
/// }
///
/// let shield = Shield { charge: 40, ready: Tick(90) };
/// assert_eq!(Value::of(&shield).to_string(), r#"{"charge":40,"ready":90}"#);
/// assert_eq!(decode(&encode(&shield)), Ok(shield));
/// ```
///
/// Floats and `usize` differ between machines, so they are no `State`:
///
/// ```compile_fail,E0277
/// #[derive(Clone, phalanx_sim::State)]
/// struct Fuel(f32);
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Clone, phalanx_sim::State)]
/// struct Cargo(usize);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be part of the state",
    note = "derive `State`; use `Fx` for floats, `u32` for `usize` and `BTreeMap` for `HashMap`"
)]
pub trait State: Clone + Send + Sync + 'static {
    /// The version of the layout. It tells of a change where no [`layout`](Self::layout) does: in a
    /// hand-written type, or in a save without a schema.
    const VERSION: u32 = 1;

    /// The names under which it has been registered before, as a component, an order or the like.
    const RENAMED_FROM: &'static [&'static str] = &[];

    /// Shows every field to the visitor.
    fn visit<V: Visitor>(&self, visitor: &mut V);

    /// Reads what [`encode`] wrote.
    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError>;

    /// Passes every entity held through `map`.
    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let _ = map;
    }

    /// Describes its bytes, so that a later version of the game can load them by names.
    ///
    /// Without this, a hand-written type is opaque: it loads only where it stood before, and only
    /// while its [`VERSION`](Self::VERSION) is the same. One that has the bytes of another type can
    /// say so with `Other::layout(layouts)`.
    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.opaque::<Self>()
    }
}

/// Receives a walk over a [`State`]. Only [`unsigned`](Self::unsigned) carries information; the
/// other functions reduce to it or give the shape.
pub trait Visitor {
    /// A number that fits so many bits.
    fn unsigned(&mut self, value: u64, bits: u32);

    /// A signed number that fits so many bits.
    #[inline(always)]
    fn signed(&mut self, value: i64, bits: u32) {
        self.unsigned(value as u64 & (u64::MAX >> (64 - bits)), bits);
    }

    /// A fixed-point number.
    #[inline(always)]
    fn fixed(&mut self, value: Fx) {
        self.signed(value.wide(), 32);
    }

    /// A truth value.
    #[inline(always)]
    fn boolean(&mut self, value: bool) {
        self.unsigned(value.into(), 8);
    }

    /// A string.
    fn text(&mut self, value: &str) {
        self.unsigned(value.len() as u64, 32);
        value.bytes().for_each(|byte| self.unsigned(byte.into(), 8));
    }

    /// An option. If it is present, its value follows.
    #[inline(always)]
    fn optional(&mut self, present: bool) {
        self.unsigned(present.into(), 8);
    }

    /// Opens a list of so many values.
    #[inline(always)]
    fn list(&mut self, length: u32) {
        self.unsigned(length.into(), 32);
    }

    /// Opens a variant of an enum, followed by at most one value.
    #[inline(always)]
    fn variant(&mut self, index: u8, _name: &str) {
        self.unsigned(index.into(), 8);
    }

    /// Opens a record of named values.
    #[inline(always)]
    fn record(&mut self) {}

    /// Names the next value of a record.
    #[inline(always)]
    fn field(&mut self, _name: &str) {}

    /// Closes the innermost list, variant or record.
    #[inline(always)]
    fn end(&mut self) {}

    /// Offers a value as its bytes. If they are taken, no walk over it follows.
    #[doc(hidden)]
    #[inline(always)]
    fn takes_bytes(&mut self, _bytes: &[u8]) -> bool {
        false
    }
}

macro_rules! forward {
    ($($function:ident($($name:ident: $type:ty),*);)*) => {$(
        fn $function(&mut self, $($name: $type),*) {
            (**self).$function($($name),*);
        }
    )*};
}

impl Visitor for &mut dyn Visitor {
    forward! {
        unsigned(value: u64, bits: u32);
        signed(value: i64, bits: u32);
        fixed(value: Fx);
        boolean(value: bool);
        text(value: &str);
        optional(present: bool);
        list(length: u32);
        variant(index: u8, name: &str);
        record();
        field(name: &str);
        end();
    }
}
