//! What a game's `migrate` hook can ask for.

use std::sync::Arc;

use crate::reflect::{SmolStr, ValueType};
use crate::schema::{GameSchema, Part, TypeSource};
use crate::setup::Setup;
use crate::state::{DecodeError, LayoutId, Layouts, decode, encode};
use crate::{Commands, Context, Entity, GameBuilder, State};

pub(super) type Describe = fn(&mut Layouts) -> LayoutId;
pub(super) type Convert = Box<dyn Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync>;
type Visit = Box<
    dyn Fn(&Context<'_>, &mut Commands<'_>, Entity, &[u8]) -> Result<(), DecodeError> + Send + Sync,
>;
type UpdateWorld = Box<dyn Fn(&Context<'_>, &mut Commands<'_>) + Send + Sync>;
type UpdateSetup = Box<dyn Fn(&mut Setup) -> Result<(), String> + Send + Sync>;

/// The values of a part, as a type of the hook's own.
pub(super) struct Input {
    /// The sorts of part that the name may be of.
    pub parts: Vec<Part>,
    pub name: String,
    /// Without one, the values come as they are.
    pub layout: Option<Describe>,
}

pub(super) enum Step {
    /// With the layout of its result.
    Convert(Input, TypeSource, Convert),
    ForEach(Input, Visit),
    UpdateSetup(UpdateSetup),
    UpdateWorld(UpdateWorld),
}

/// What has to be done to one save, beyond loading it by names. See [`GameBuilder::migrate`].
///
/// Steps take old values as Rust types, which are filled by names like any other. Steps for one
/// part form a chain: each gets what the last conversion gave. So the step for version 2 stays as
/// it is when version 3 comes.
pub struct Steps {
    pub(super) stored_version: u32,
    pub(super) stored_schema: GameSchema,
    pub(super) steps: Vec<Step>,
}

impl Steps {
    /// The version of the game that stored the save.
    pub fn stored_version(&self) -> u32 {
        self.stored_version
    }

    /// Converts every stored value of a part. An error refuses the save, and is shown as the reason.
    pub fn convert<Old: State, New: State>(
        &mut self,
        part: Part,
        name: &str,
        convert: impl Fn(Old) -> Result<New, String> + Send + Sync + 'static,
    ) {
        let convert = move |bytes: &[u8]| {
            let old = decode(bytes).map_err(|error| error.to_string())?;
            convert(old).map(|new| encode(&new))
        };
        let input = Input::of::<Old>(&[part], name);
        let step = Step::Convert(input, TypeSource::Rust(New::layout), Box::new(convert));
        self.steps.push(step);
    }

    /// The layout of what was stored.
    pub fn stored_schema(&self) -> &GameSchema {
        &self.stored_schema
    }

    /// [`convert`](Self::convert) without Rust types: from a value's bytes as they were stored, to those of a new type.
    pub fn convert_bytes(
        &mut self,
        part: Part,
        name: &str,
        new_type: &Arc<ValueType>,
        convert: impl Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync + 'static,
    ) {
        let input = Input {
            parts: vec![part],
            name: name.into(),
            layout: None,
        };
        let result = TypeSource::Described(new_type.clone());
        self.steps
            .push(Step::Convert(input, result, Box::new(convert)));
    }

    /// Calls `visit` with every stored value of a component or a resource, once the world is
    /// loaded, so that it can move data elsewhere. A resource comes with [`Entity::NONE`].
    ///
    /// `Old` needs only the fields that are wanted. Those are not reported as dropped.
    pub fn for_each<Old: State>(
        &mut self,
        name: &str,
        visit: impl Fn(&Context<'_>, &mut Commands<'_>, Entity, Old) + Send + Sync + 'static,
    ) {
        let visit: Visit = Box::new(move |context, commands, entity, bytes| {
            decode(bytes).map(|old| visit(context, commands, entity, old))
        });
        let input = Input::of::<Old>(&[Part::Component, Part::Resource], name);
        self.steps.push(Step::ForEach(input, visit));
    }

    /// Changes the migrated setup before it is checked. An error refuses the save. The state names
    /// kinds by position, so add a kind only at the end.
    pub fn update_setup(
        &mut self,
        update: impl Fn(&mut Setup) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.steps.push(Step::UpdateSetup(Box::new(update)));
    }

    /// Changes the loaded world, for example to give its units a new component. It runs alone, may
    /// touch all state, and its commands apply before the next step. One that fails refuses the save.
    pub fn update_world(
        &mut self,
        update: impl Fn(&Context<'_>, &mut Commands<'_>) + Send + Sync + 'static,
    ) {
        self.steps.push(Step::UpdateWorld(Box::new(update)));
    }
}

impl Input {
    fn of<T: State>(parts: &[Part], name: &str) -> Self {
        Self {
            parts: parts.into(),
            name: name.into(),
            layout: Some(T::layout),
        }
    }
}

impl std::fmt::Debug for Steps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let count = self.steps.len();
        write!(f, "Steps({count} from version {})", self.stored_version)
    }
}

impl GameBuilder {
    /// A hook that says what a save needs beyond loading by names. Like a system, it must be
    /// deterministic. Several hooks add their steps in the order of registration.
    ///
    /// ```
    /// use phalanx_sim::{Fx, Game, State, schema::Part};
    ///
    /// #[derive(Clone, State)]
    /// struct Fuel(Fx);
    ///
    /// Game::builder("convoy", 2)
    ///     .component::<Fuel>("fuel")
    ///     .migrate(|steps| {
    ///         if steps.stored_version() < 2 {
    ///             steps.convert(Part::Component, "fuel", |tenths: u16| {
    ///                 Ok(Fuel(Fx::ratio(tenths.into(), 10)))
    ///             });
    ///         }
    ///     })
    ///     .build()?;
    /// # Ok::<(), phalanx_sim::GameError>(())
    /// ```
    pub fn migrate(mut self, hook: impl Fn(&mut Steps) + Send + Sync + 'static) -> Self {
        self.registry.migrations.push(Box::new(hook));
        self
    }

    /// Says that a part was once called `former`, as `#[state(renamed_from = "former")]` on its
    /// type does. Use it where the type is not yours, or backs several parts.
    pub fn renamed(mut self, part: Part, former: &str, name: &str) -> Self {
        let name = SmolStr::new(name);
        self.registry
            .renames
            .push((part, SmolStr::new(former), name.clone()));
        self.defer(move |registry| {
            let exists = registry
                .parts()
                .any(|it| it.part == part && it.name == name);
            let missing = || format!("there is no {part} {name:?} to have been renamed");
            exists.then_some(()).ok_or_else(missing)
        })
    }
}
