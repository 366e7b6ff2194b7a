//! Runs a module's code, which nobody vouches for: it gets no imports, and limited memory and work.

use phalanx_sim::Runtime;
use wasmi::{
    CompilationMode, Config, Engine, Instance, Memory, Store, StoreLimits, StoreLimitsBuilder,
    TrapCode, TypedFunc, TypedResumableCall, WasmParams, WasmResults,
};

use crate::RulesError;

/// The most entries in the table of functions. The standard game has about a thousand.
const TABLE_ENTRIES: usize = 1 << 20;

/// How deep calls may nest. Lua allows 200 calls within its C, of several functions each.
const CALL_DEPTH: usize = 10_000;

/// The work that one call may take, in fuel, of which a second burns about a billion.
const CALL_FUEL: u64 = 30_000_000_000;
/// The work of a tick or of a start grows with the world, so each byte of memory adds this much.
/// Placing or dumping a crowd takes a fifth of it.
const FUEL_PER_BYTE: u64 = 1000;
/// Between two portions of so much fuel, the supervisor is asked whether to go on.
const PORTION: u64 = 20_000_000;

/// WebAssembly that has been checked. Clones share the translation, which is made as it first runs.
#[derive(Clone)]
pub(super) struct Code(wasmi::Module);

impl Code {
    pub(super) fn compile(wasm: &[u8]) -> Result<Self, String> {
        let mut config = Config::default();
        config
            .consume_fuel(true)
            .set_max_recursion_depth(CALL_DEPTH)
            // A branch out of a block with many results translates to thousands of times its bytes.
            .wasm_multi_value(false)
            // Its results may differ between processors.
            .wasm_relaxed_simd(false)
            .allow_start_fn(false)
            .ignore_custom_sections(true)
            .compilation_mode(CompilationMode::Eager);
        let module = wasmi::Module::new(&Engine::new(&config), wasm)
            .map_err(|error| format!("the rules module's code is invalid: {error}"))?;
        if let Some(import) = module.imports().next() {
            return Err(format!(
                "the rules module imports {:?} from {:?}, and a module may reach nothing outside",
                import.name(),
                import.module()
            ));
        }
        Ok(Self(module))
    }
}

/// One running copy of a module.
pub(super) struct Sandbox {
    store: Store<StoreLimits>,
    memory: Memory,
    make_room: TypedFunc<u32, u32>,
    answer: TypedFunc<u32, u64>,
    last_panic: TypedFunc<(), u64>,
    runtime: Runtime,
    /// The memory that the supervisor has been told of.
    claimed: usize,
}

impl Sandbox {
    pub(super) fn new(code: &Code, runtime: &Runtime, memory: usize) -> Result<Self, RulesError> {
        let limits = StoreLimitsBuilder::new()
            .memories(1)
            .memory_size(memory)
            .tables(1)
            .table_elements(TABLE_ENTRIES)
            .trap_on_grow_failure(true);
        let mut store = Store::new(code.0.engine(), limits.build());
        store.limiter(|limits| limits);
        let instance = Instance::new(&mut store, &code.0, &[])
            .map_err(|error| failure(format_args!("cannot be started: {error}")))?;
        let lacks_exports =
            || failure("lacks its exports; build it with `phalanx::export_module!`");
        let memory = instance.get_memory(&store, "memory");
        let make_room = instance.get_typed_func(&store, "phalanx_request");
        let answer = instance.get_typed_func(&store, "phalanx_answer");
        let last_panic = instance.get_typed_func(&store, "phalanx_panic");
        Ok(Self {
            memory: memory.ok_or_else(lacks_exports)?,
            make_room: make_room.map_err(|_| lacks_exports())?,
            answer: answer.map_err(|_| lacks_exports())?,
            last_panic: last_panic.map_err(|_| lacks_exports())?,
            store,
            runtime: runtime.clone(),
            claimed: 0,
        })
    }

    /// Hands over a request and the plain bytes that follow it, and gives the answer.
    pub(super) fn exchange(&mut self, head: &[u8], tail: &[u8]) -> Result<&[u8], RulesError> {
        let length = u32::try_from(head.len() + tail.len()).map_err(|_| out_of_memory())?;
        let address = self.call(self.make_room, length)? as usize;
        let memory = self.memory.data_mut(&mut self.store);
        let room = memory
            .get_mut(address..)
            .and_then(|it| it.get_mut(..length as usize));
        let (for_head, for_tail) = room.ok_or_else(outside)?.split_at_mut(head.len());
        for_head.copy_from_slice(head);
        for_tail.copy_from_slice(tail);
        match self.call(self.answer, head.len() as u32) {
            Ok(place) => self.bytes_at(place),
            Err(RulesError::Panic(_)) => Err(RulesError::Panic(self.panic_message()?)),
            Err(error) => Err(error),
        }
    }

    fn panic_message(&mut self) -> Result<String, RulesError> {
        let place = self.call(self.last_panic, ())?;
        let message = self.bytes_at(place)?;
        let start = &message[..message.len().min(4 * crate::panics::MESSAGE_CHARACTERS)];
        Ok(crate::panics::printable(&String::from_utf8_lossy(start)))
    }

    fn bytes_at(&self, place: u64) -> Result<&[u8], RulesError> {
        let address = (place >> 32) as usize;
        let length = place as u32 as usize;
        let from_there = self.memory.data(&self.store).get(address..);
        from_there
            .and_then(|it| it.get(..length))
            .ok_or_else(outside)
    }

    /// Runs a function to its end, a portion of fuel at a time.
    fn call<P: WasmParams, R: WasmResults>(
        &mut self,
        function: TypedFunc<P, R>,
        parameters: P,
    ) -> Result<R, RulesError> {
        let mut given = PORTION;
        self.store.set_fuel(PORTION).map_err(trapped)?;
        let mut call = function.call_resumable(&mut self.store, parameters);
        loop {
            let bytes = self.memory.data_size(&self.store);
            self.runtime.supervise((bytes - self.claimed) as u64);
            self.claimed = bytes;
            let paused = match call.map_err(trapped)? {
                TypedResumableCall::Finished(results) => return Ok(results),
                TypedResumableCall::OutOfFuel(paused) => paused,
                TypedResumableCall::HostTrap(_) => unreachable!("a module imports nothing"),
            };
            let portion = PORTION.max(paused.required_fuel());
            given = given.saturating_add(portion);
            if given > CALL_FUEL + FUEL_PER_BYTE * bytes as u64 {
                return Err(failure("has not answered within its limit of work"));
            }
            self.store.set_fuel(portion).map_err(trapped)?;
            call = paused.resume(&mut self.store);
        }
    }
}

/// A panic in Rust ends in the instruction `unreachable`.
fn trapped(error: wasmi::Error) -> RulesError {
    match error.as_trap_code() {
        Some(TrapCode::UnreachableCodeReached) => RulesError::Panic(String::new()),
        Some(TrapCode::GrowthOperationLimited) => out_of_memory(),
        _ => failure(format_args!("has failed: {error}")),
    }
}

fn out_of_memory() -> RulesError {
    failure("has reached its limit of memory")
}

fn outside() -> RulesError {
    failure("points outside its memory")
}

pub(super) fn failure(what: impl std::fmt::Display) -> RulesError {
    RulesError::Module(format!("the rules module {what}"))
}
