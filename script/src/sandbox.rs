//! A Lua state in which a game's scripts have loaded, and can neither reach out nor remember.
//!
//! Scripts get none of Lua's own globals, but a table that the files in `lua/` fill. Once they have
//! loaded, every table that they still reach is frozen, and no function that they reach assigns to
//! an upvalue. So any sandbox of the same scripts does for any call, and none is ever saved.

mod bytecode;
mod hexadecimal;
mod lint;
mod math;
mod operators;
mod patterns;

use std::cell::Cell;
use std::sync::Arc;

use mlua::chunk::ChunkMode;
use mlua::{Function, HookTriggers, IntoLua, Lua, LuaOptions, LuaString, MultiValue};
use mlua::{Result, StdLib, Table, Value, VmState};
use phalanx_sim::Scripts;

use crate::declarations::{self, Declarations};
use crate::fault::{cause, place_in_script, refuse, unknown};
use crate::values::Text;
use crate::{MAIN_FILE, budget, call, limits, world};
use patterns::Capture;

/// The name of the host's own code in a traceback.
pub(crate) const PRELUDE_NAME: &str = "phalanx";

/// Each file builds on those before it.
const PRELUDE: [&str; 4] = [
    include_str!("../lua/tables.lua"),
    include_str!("../lua/strings.lua"),
    include_str!("../lua/operators.lua"),
    include_str!("../lua/environment.lua"),
];

/// A game's scripts, loaded.
pub(crate) struct Sandbox {
    /// The functions that they have declared, by their numbers.
    pub callbacks: Vec<Function>,
    pub lua: Lua,
    /// The limit of memory that its allocator was last given.
    most_memory: Cell<usize>,
}

impl Sandbox {
    /// Runs the scripts' main file. It must be within a [budget](budget::begin).
    pub fn load(scripts: &Arc<Scripts>) -> Result<(Self, Declarations)> {
        let lua = new_state()?;
        let env = lua.create_table()?;
        env.set("math", math::library(&lua)?)?;
        env.set("game", declarations::library(&lua, scripts)?)?;
        env.set("world", world::library(&lua)?)?;
        let private = private_library(&lua, scripts, &env)?;
        for code in PRELUDE {
            let chunk = lua.load(code).set_name(format!("={PRELUDE_NAME}"));
            chunk.call::<()>((&env, &private))?;
        }
        let explain = |_: &Lua, (_, name): (Value, Value)| {
            let name = name.as_string().map(LuaString::to_string_lossy);
            name.and_then(|name| lint::absence(&name))
                .map_or(Ok(()), refuse)
        };
        let explaining = lua.create_table_from([("__index", lua.create_function(explain)?)])?;
        env.set_metatable(Some(explaining))?;

        let main = MAIN_FILE.trim_end_matches(".lua");
        env.get::<Function>("require")?.call::<()>(main)?;
        let (declared, callbacks) = declarations::finish(&lua)?;
        forget_explanations(&env)?;
        let freeze: Function = private.get("freeze")?;
        lint::check(&freeze.call(callbacks.clone())?)?;
        budget::charge_time()?;
        let sandbox = Self {
            callbacks,
            lua,
            most_memory: Cell::new(budget::most_memory()),
        };
        Ok((sandbox, declared))
    }

    /// Holds it to the memory of the call that has [begun](budget::begin).
    #[inline]
    pub fn limit_memory(&self) -> Result<()> {
        let most = budget::most_memory();
        if self.most_memory.replace(most) != most {
            self.lua.set_memory_limit(limits::MEMORY_SLACK * most)?;
        }
        Ok(())
    }
}

/// The host's metatable is none that a script has set, and freezing knows only those.
fn forget_explanations(env: &Table) -> Result<()> {
    let is_hosts = |meta: &Table| meta.raw_get::<Value>(2).is_ok_and(|it| it.is_nil());
    env.set_metatable(env.metatable().filter(|meta| !is_hosts(meta)))
}

#[expect(unsafe_code, reason = "freezing needs the debug library")]
fn new_state() -> Result<Lua> {
    #[cfg(target_family = "wasm")]
    crate::wasm::panic_at_errors();
    let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::DEBUG;
    // SAFETY: Only the prelude has the real globals. It uses `debug` to read upvalues and to set the
    // metatables of tables, strings, nil and booleans, and hands none of its functions to a script.
    let lua = unsafe { Lua::unsafe_new_with(libraries, LuaOptions::default()) };
    lua.set_memory_limit(limits::MEMORY_SLACK * budget::most_memory())?;
    let triggers = HookTriggers::new().every_nth_instruction(budget::STRIDE);
    lua.set_hook(triggers, |lua, _| match budget::charge_stride(lua) {
        Ok(()) => Ok(VmState::Continue),
        Err(error) => refuse(format!("{}: {}", place_in_script(lua), cause(&error))),
    })?;
    Ok(lua)
}

/// What the prelude needs of the host.
fn private_library(lua: &Lua, scripts: &Arc<Scripts>, env: &Table) -> Result<Table> {
    let private = lua.create_table()?;
    let scripts = scripts.clone();
    let env = env.clone();
    let compile = move |lua: &Lua, Text(path)| compile(lua, &scripts, &path, &env);
    let fail = |_: &Lua, message: LuaString| refuse::<()>(message.to_string_lossy());
    let hexadecimal = |_: &Lua, text: LuaString| Ok(hexadecimal::float(&text.to_string_lossy()));
    let power = |_: &Lua, (base, exponent)| Ok(libm::pow(base, exponent));
    let log = |_: &Lua, line: LuaString| {
        call::log(&line.to_string_lossy());
        Ok(())
    };
    private.set("LONGEST_STRING", limits::STRING_BYTES)?;
    private.set(
        "charge",
        lua.create_function(|_, work| budget::charge(work))?,
    )?;
    private.set("compile", lua.create_function(compile)?)?;
    private.set("fail", lua.create_function(fail)?)?;
    private.set("hexadecimal", lua.create_function(hexadecimal)?)?;
    private.set("log", lua.create_function(log)?)?;
    private.set("path_of", lua.create_function(path_of)?)?;
    private.set("power", lua.create_function(power)?)?;
    private.set("search", lua.create_function(search)?)?;
    world::add_private(lua, &private)?;
    Ok(private)
}

fn path_of(_: &Lua, Text(module): Text) -> Result<String> {
    if module.ends_with(".lua") || module.starts_with(['.', '/']) {
        return refuse(
            "name a file from the game's folder and without its ending, as in `require(\"rules.life\")`",
        );
    }
    Ok(format!("{}.lua", module.replace('.', "/")))
}

fn compile(lua: &Lua, scripts: &Scripts, path: &str, env: &Table) -> Result<Function> {
    let Some(bytes) = scripts.0.get(path) else {
        let files = scripts.0.keys().filter(|it| it.ends_with(".lua"));
        return refuse(unknown("file", path, files.map(String::as_str)));
    };
    let Ok(source) = str::from_utf8(bytes) else {
        return refuse(format!("{path} is not UTF-8"));
    };
    if source.len() > limits::SCRIPT_BYTES {
        let kibibytes = limits::SCRIPT_BYTES >> 10;
        return refuse(format!(
            "{path} is larger than the limit of {kibibytes} KiB; split it, and `require` its parts"
        ));
    }
    let compile = |text: &str| {
        let chunk = lua.load(text).set_name(format!("@{path}"));
        let chunk = chunk.set_mode(ChunkMode::Text).set_environment(env.clone());
        chunk.into_function()
    };
    // As it is first, so that a message quotes what the author wrote.
    compile(source)?;
    budget::charge_time()?;
    let most = limits::STRING_BYTES;
    if let Some(line) = operators::line_of_long_token(source, most) {
        return refuse(format!(
            "{path}:{line}: a literal is longer than the limit of {most} bytes"
        ));
    }
    compile(&operators::rewrite(source))
}

/// Gives what `string.find` does. Positions count from 1.
fn search(
    lua: &Lua,
    (subject, pattern, start, except): (LuaString, LuaString, i64, Option<usize>),
) -> Result<MultiValue> {
    let subject = subject.as_bytes();
    let start = usize::try_from(start - 1).unwrap_or(usize::MAX);
    let Some((found, captures)) = patterns::search(&subject, &pattern.as_bytes(), start, except)?
    else {
        return Ok(MultiValue::from_iter([Value::Nil]));
    };
    let ends = [found.start + 1, found.end].map(|it| it.into_lua(lua));
    let captures = captures.into_iter().map(|capture| match capture {
        Capture::Text(range) => lua.create_string(&subject[range]).map(Value::String),
        Capture::Position(at) | Capture::Open(at) => (at + 1).into_lua(lua),
    });
    ends.into_iter().chain(captures).collect()
}
