//! Rules modules: one version of one game on one version of the engine, frozen as WebAssembly.
//!
//! A replay is orders, so it plays only under its own rules. A later build keeps those as a module,
//! and plays the replay in a sandbox.

#[doc(hidden)]
pub mod guest;
#[cfg(feature = "modules")]
mod host;
mod interface;
#[cfg(feature = "modules")]
mod sandbox;
mod values;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use phalanx_protocol::{PackedSetup, PackedState, Rules, codec};
use phalanx_sim::schema::GameSchema;
use phalanx_sim::{Game, Runtime};

use crate::{RulesError, Ruleset, schema_bytes};
use interface::Manifest;

const MAGIC: &[u8; 8] = b"PHALANXM";

/// The version of a module's file, and of the requests that it answers.
const INTERFACE_VERSION: u32 = 1;

/// The most bytes in a module's file, and in its WebAssembly. The standard game takes a tenth.
const MOST_BYTES: usize = 64 << 20;

/// A rules module that has been read. Clones are cheap.
#[derive(Clone)]
pub struct Module(Arc<Contents>);

struct Contents {
    rules: Rules,
    schema: GameSchema,
    #[cfg_attr(not(feature = "modules"), expect(dead_code))]
    wasm: PackedState,
    /// The code is checked and translated when it is first needed, since a save needs only the schema.
    #[cfg(feature = "modules")]
    code: std::sync::OnceLock<Result<sandbox::Code, String>>,
}

impl Module {
    /// Reads a module's file. None of its code runs yet.
    ///
    /// # Errors
    ///
    /// If the bytes are no module, are damaged, or need a later version of Phalanx.
    pub fn read(file: &[u8]) -> Result<Self, RulesError> {
        let refuse = |cause: &str| RulesError::Module(cause.to_owned());
        let damaged = || refuse("the rules module is damaged");
        let rest = file.strip_prefix(MAGIC);
        let rest = rest.ok_or_else(|| refuse("this is not a Phalanx rules module"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if version != INTERFACE_VERSION {
            return Err(RulesError::Module(format!(
                "the rules module has interface version {version}, and this build runs version \
                 {INTERFACE_VERSION}; use a later Phalanx"
            )));
        }
        let (checksum, payload) = rest.split_first_chunk().ok_or_else(damaged)?;
        if *checksum != crc32fast::hash(payload).to_le_bytes() {
            return Err(damaged());
        }
        let (manifest, wasm): (Manifest, PackedState) =
            codec::decode::<_, MOST_BYTES>(payload).map_err(|_| damaged())?;
        Ok(Self(Arc::new(Contents {
            rules: manifest.rules,
            schema: schema_bytes::unpack(manifest.schema).map_err(RulesError::Module)?,
            wasm,
            #[cfg(feature = "modules")]
            code: std::sync::OnceLock::new(),
        })))
    }

    /// The file of the module whose WebAssembly was built with [`export_module!`](crate::export_module).
    ///
    /// # Errors
    ///
    /// If the code is no such module, imports anything, or fails to build its game.
    #[cfg(feature = "modules")]
    pub fn pack(wasm: &[u8]) -> Result<Vec<u8>, RulesError> {
        let code = sandbox::Code::compile(wasm).map_err(RulesError::Module)?;
        let manifest = host::manifest_of(&code)?;
        let payload = codec::encode(&(manifest, PackedState::pack_tightly(wasm)), MOST_BYTES)
            .map_err(|error| RulesError::Module(format!("the module is too large: {error}")))?;
        let version = INTERFACE_VERSION.to_le_bytes();
        let checksum = crc32fast::hash(&payload).to_le_bytes();
        Ok([MAGIC.as_slice(), &version, &checksum, &payload].concat())
    }

    /// The modules that `game` [carries](Game::with_module).
    ///
    /// # Errors
    ///
    /// As [`read`](Self::read).
    pub fn all_of(game: &Game) -> Result<Vec<Self>, RulesError> {
        /// By the address and the length of the file, which is never freed.
        static READ: Mutex<BTreeMap<(usize, usize), Module>> = Mutex::new(BTreeMap::new());
        let mut known = READ.lock().unwrap_or_else(PoisonError::into_inner);
        let read_once = |file: &[u8]| {
            let key = (file.as_ptr().addr(), file.len());
            let module = known.get(&key).cloned();
            let module = module.map_or_else(|| Self::read(file), Ok)?;
            known.insert(key, module.clone());
            Ok(module)
        };
        game.modules().map(read_once).collect()
    }

    /// The game and the versions that it plays.
    pub fn rules(&self) -> &Rules {
        &self.0.rules
    }

    /// The layout of that game's setups, states and orders.
    pub fn schema(&self) -> &GameSchema {
        &self.0.schema
    }

    /// Its rules for the match that starts from `setup`. Of `runtime` it heeds only the supervisor.
    ///
    /// # Errors
    ///
    /// If its code cannot be run, or cannot read the setup.
    #[cfg(feature = "modules")]
    pub fn ruleset(
        &self,
        setup: &PackedSetup,
        runtime: &Runtime,
    ) -> Result<Box<dyn Ruleset>, RulesError> {
        let code = self.0.code.get_or_init(|| {
            let wasm = self.0.wasm.unpack(MOST_BYTES);
            sandbox::Code::compile(&wasm.map_err(|_| "the rules module is damaged")?)
        });
        let code = code.as_ref().map_err(|it| RulesError::Module(it.clone()))?;
        let ruleset = host::ModuleRuleset::open(self, code, setup, runtime)?;
        Ok(Box::new(ruleset))
    }

    /// Refuses, since this build cannot run modules.
    #[cfg(not(feature = "modules"))]
    pub fn ruleset(&self, _: &PackedSetup, _: &Runtime) -> Result<Box<dyn Ruleset>, RulesError> {
        Err(RulesError::Module(format!(
            "it takes the rules module of {} to play this, and this build lacks the feature \
             `modules`",
            self.rules()
        )))
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Module({})", self.rules())
    }
}
