//! A compiled game as the host of scripted ones, and what it offers them.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use phalanx_sim::reflect::{Role, ValueType};
use phalanx_sim::schema::Part;
use phalanx_sim::setup::Scope;
use phalanx_sim::{Context, Game, GameBuilder, GameError, PlayerId, State};

use crate::state::{Binding, Bindings, Offered, PlayerValue, Storage};

/// What scripts may do with a Rust type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// They may read it.
    Read,
    /// They may also set, add, remove and emit it. The game's systems and its
    /// [`check_restored`](GameBuilder::check_restored) must then take any value.
    Write,
}

struct Offer {
    permission: Permission,
    value_type: Option<Arc<ValueType>>,
    storage: Arc<dyn Storage>,
}

/// Makes a Rust game the host of games in Lua. A script that `extends` it gets all its parts, can read its
/// scenario fields and give its orders, and can use the state that is offered here.
///
/// ```
/// use phalanx_script::{Permission, ScriptHost};
/// use phalanx_sim::{Game, Scripts, State};
///
/// #[derive(Clone, State)]
/// struct Cargo {
///     crates: u32,
/// }
///
/// let host = ScriptHost::new(|| Game::builder("harbour", 1).component::<Cargo>("cargo"))
///     .offer::<Cargo>("cargo", Permission::Write)
///     .build()?;
///
/// let script = r#"
///     game.define({ name = "smugglers", version = 1, extends = true })
///     game.system("smuggle", function()
///         world.each("cargo", function(ship, cargo) cargo.crates = cargo.crates + 1 end)
///     end)
/// "#;
/// let game = host.with_scripts(&Scripts([("game.lua".into(), script.into())].into()))?;
/// assert_eq!(game.name(), "smugglers");
/// # Ok::<(), phalanx_sim::GameError>(())
/// ```
#[must_use]
pub struct ScriptHost {
    parts: Box<dyn Fn() -> GameBuilder + Send + Sync>,
    offers: BTreeMap<String, Offer>,
    player_values: BTreeMap<String, PlayerValue>,
}

impl ScriptHost {
    /// A host of the game whose parts this gives, anew for each scripted game.
    pub fn new(parts: impl Fn() -> GameBuilder + Send + Sync + 'static) -> Self {
        Self {
            parts: Box::new(parts),
            offers: BTreeMap::new(),
            player_values: BTreeMap::new(),
        }
    }

    /// Lets scripts use the component, resource or event of this name, which holds `T`s.
    pub fn offer<T: State>(mut self, name: &str, permission: Permission) -> Self {
        let offer = Offer {
            permission,
            value_type: ValueType::of::<T>(),
            storage: Arc::new(Offered::<T>(PhantomData)),
        };
        self.offers.insert(name.to_owned(), offer);
        self
    }

    /// Lets scripts read and set a number that the game keeps for each player, such as its funds.
    pub fn offer_player_value(
        mut self,
        name: &str,
        read: impl Fn(&Context<'_>, PlayerId) -> i64 + Send + Sync + 'static,
        write: impl Fn(&Context<'_>, PlayerId, i64) + Send + Sync + 'static,
    ) -> Self {
        let value = PlayerValue {
            read: Arc::new(read),
            write: Arc::new(write),
        };
        self.player_values.insert(name.to_owned(), value);
        self
    }

    /// The Rust game, which plays any setup that has scripts by those.
    ///
    /// # Errors
    /// If its parts don't fit together, or an offer names nothing of that type.
    ///
    /// # Panics
    /// On wasm32, if this crate was built without clang or wasi-libc.
    pub fn build(self) -> Result<Game, GameError> {
        // The compiler drops what follows, and with it every call of Lua.
        if cfg!(lacks_lua) {
            panic!(
                "a game that takes scripts needs clang and wasi-libc to build for wasm32, as from \
                 `apt install clang wasi-libc`, but {}",
                option_env!("WHY_LUA_IS_LACKING").unwrap_or_default()
            );
        }
        let game = (self.parts)().build()?;
        self.bindings(&game).map_err(GameError::new)?;
        Ok(game.with_script_loader(move |scripts| crate::register::game_of(&self, scripts)))
    }

    /// The game's parts, and what scripts can name of them.
    pub(crate) fn base(&self) -> Result<(GameBuilder, Bindings), String> {
        let game = (self.parts)().build().map_err(|error| error.to_string())?;
        Ok(((self.parts)(), self.bindings(&game)?))
    }

    fn bindings(&self, game: &Game) -> Result<Bindings, String> {
        let mut bindings = Bindings {
            player_values: self.player_values.clone(),
            ..Bindings::default()
        };
        for (name, offer) in &self.offers {
            bindings
                .tables
                .insert(name.clone(), offer.binding(game, name)?);
        }
        let scopes = [
            (Scope::Scenario, Part::ScenarioField),
            (Scope::Kind, Part::KindField),
        ];
        for (known, (scope, part)) in bindings.fields.iter_mut().zip(scopes) {
            let typed = |name: &str| {
                Some((
                    name.to_owned(),
                    game.schema().value_type(part, name)?.into(),
                ))
            };
            known.extend(game.field_names(scope).filter_map(typed));
        }
        Ok(bindings)
    }
}

impl Offer {
    fn binding(&self, game: &Game, name: &str) -> Result<Binding, String> {
        let refuse = |cause| format!("{name:?} is offered to scripts, but {cause}");
        let found = game.tables().find(|table| table.1 == name);
        let (table, _, role) = found.ok_or_else(|| refuse("the game has no such state"))?;
        let part = match role {
            Role::Component => Part::Component,
            Role::Resource => Part::Resource,
            _ => Part::Event,
        };
        let value_type = self.value_type.clone();
        let value_type =
            value_type.ok_or_else(|| refuse("its type is hand-written, or contains itself"))?;
        if game.schema().value_type(part, name).as_ref() != Some(&value_type) {
            return Err(refuse("it has another type"));
        }
        Ok(Binding {
            table,
            role,
            value_type,
            is_writable: self.permission == Permission::Write,
            is_timer: false,
            storage: self.storage.clone(),
        })
    }
}
