//! Calls a script's function, and lets the functions of `world` find the world meanwhile.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use mlua::{Function, Lua, Result};
use phalanx_sim::{Commands, Context, Entity, PlayerId, Random, SCRIPT_FAULT, Scripts};
use scoped_tls_hkt::scoped_thread_local;

use crate::declarations::Callback;
use crate::fault::{self, refuse};
use crate::locale::PlainLocale;
use crate::sandbox::Sandbox;
use crate::state::Bindings;
use crate::{MAIN_FILE, budget, limits};

/// A scripted game, as all its worlds and threads share it.
pub(crate) struct Program {
    pub scripts: Arc<Scripts>,
    /// It is set once the game's state has been registered.
    pub bindings: OnceLock<Bindings>,
}

/// Where the effects of a call go.
#[derive(Clone, Copy)]
pub(crate) enum Effects<'a> {
    /// The call may only read.
    None,
    Commands(&'a dyn LendCommands),
    /// The orders of the bot that has this seat.
    Orders(PlayerId, &'a RefCell<Vec<Vec<u8>>>),
}

/// Hides the lifetime of some [`Commands`].
pub(crate) trait LendCommands {
    fn lend(&self, work: &mut dyn FnMut(&mut Commands<'_>));
}

impl LendCommands for RefCell<&mut Commands<'_>> {
    fn lend(&self, work: &mut dyn FnMut(&mut Commands<'_>)) {
        work(&mut self.borrow_mut());
    }
}

/// A call that is under way.
pub(crate) struct Call<'a> {
    pub context: Context<'a>,
    pub bindings: &'a Bindings,
    pub effects: Effects<'a>,
    callback: &'a Callback,
    /// It keeps the random numbers of one tick's calls apart: the call's place among those of the step,
    /// or else the player or the kind that it is about.
    subject: Cell<u64>,
    random: RefCell<Option<Random>>,
    /// The bytes of state that it has written.
    written: Cell<u64>,
}

scoped_thread_local!(static CALL: for<'a> &'a Call<'a>);

thread_local! {
    static SANDBOXES: RefCell<Vec<(Weak<Program>, Rc<Sandbox>)>> = RefCell::default();
    static PRINTED: Cell<u32> = const { Cell::new(0) };
}

/// Does something with the call that is under way.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&Call<'_>) -> Result<T>) -> Result<T> {
    if !CALL.is_set() {
        return refuse("there is no world here; use it in a system, an order or another callback");
    }
    CALL.with(work)
}

/// What `print` does.
pub(crate) fn log(line: &str) {
    let line = line.replace(|it: char| it.is_control() && it != '\t', " ");
    let line = &line[..line.floor_char_boundary(4 * limits::TEXT_BYTES)];
    let printed = PRINTED.replace(PRINTED.get().saturating_add(1));
    let tick = with(|call| Ok(call.context.tick().0)).ok();
    if printed < limits::PRINTED_LINES {
        tracing::info!(target: "phalanx::script", tick, "{line}");
    } else if printed == limits::PRINTED_LINES {
        tracing::info!(target: "phalanx::script", tick, "this call's further lines are left out");
    }
}

impl Call<'_> {
    pub fn random_bits(&self) -> u64 {
        let new = || {
            // The callback's name has its line, and moving that must not change a match.
            let purpose = format!("script {} {}", self.callback.number, self.subject.get());
            self.context.random(Entity::NONE, &purpose)
        };
        self.random.borrow_mut().get_or_insert_with(new).bits()
    }

    /// Refuses, unless the call may change the world.
    pub fn require_writing(&self) -> Result<&dyn LendCommands> {
        match self.effects {
            Effects::Commands(commands) => Ok(commands),
            Effects::Orders(..) => refuse("a bot changes the world only by `world.order`"),
            Effects::None => refuse("this function may only read the world"),
        }
    }

    pub fn command<T>(&self, give: impl FnOnce(&mut Commands<'_>) -> T) -> Result<T> {
        budget::charge(limits::COMMAND_WORK)?;
        let mut give = Some(give);
        let mut result = None;
        let commands = self.require_writing()?;
        commands.lend(&mut |commands| result = give.take().map(|give| give(commands)));
        Ok(result.expect("the commands are lent once"))
    }

    pub fn count_written(&self, bytes: usize) -> Result<()> {
        self.written.set(self.written.get() + bytes as u64);
        budget::charge(bytes as u64)
    }
}

impl Program {
    /// This thread's sandbox of the scripts.
    #[inline]
    fn sandbox(self: &Arc<Self>) -> Result<Rc<Sandbox>> {
        let known = SANDBOXES.with_borrow(|all| {
            let known = all.iter().find(|it| it.0.as_ptr() == Arc::as_ptr(self));
            known.map(|it| it.1.clone())
        });
        known.map_or_else(|| self.load_sandbox(), Ok)
    }

    #[cold]
    fn load_sandbox(self: &Arc<Self>) -> Result<Rc<Sandbox>> {
        // The scripts have loaded once already, and have printed what they had to say.
        budget::begin(0, true);
        PRINTED.set(u32::MAX);
        let sandbox = Rc::new(Sandbox::load(&self.scripts)?.0);
        SANDBOXES.with_borrow_mut(|all| {
            all.retain(|(program, _)| program.strong_count() > 0);
            all.push((Arc::downgrade(self), sandbox.clone()));
        });
        Ok(sandbox)
    }

    /// Has `invoke` call a function that needs no world. The calls that are given one `work` share a budget.
    pub fn run_without_world<T>(
        self: &Arc<Self>,
        callback: &Callback,
        work: &AtomicU64,
        invoke: impl FnOnce(&Lua, &Function) -> Result<T>,
    ) -> std::result::Result<T, String> {
        let outcome = PlainLocale::enter().and_then(|_locale| {
            let sandbox = self.sandbox()?;
            budget::begin(work.load(Ordering::Relaxed), true);
            sandbox.limit_memory()?;
            PRINTED.set(0);
            let result = invoke(&sandbox.lua, &sandbox.callbacks[callback.number])?;
            work.store(budget::end()?.0, Ordering::Relaxed);
            Ok(result)
        });
        outcome.map_err(|error| fault::describe(&error, &callback.place))
    }

    /// [`run`](Self::run) for a function that may change the world.
    #[inline]
    pub fn run_with<T>(
        self: &Arc<Self>,
        callback: &Callback,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
        invoke: impl FnOnce(&Lua, &Function) -> Result<T>,
    ) -> T {
        let commands = RefCell::new(commands);
        self.run(callback, 0, context, Effects::Commands(&commands), invoke)
    }

    /// Has `invoke` call a function.
    ///
    /// # Panics
    /// If the script fails. No error may steer a match, since some differ between builds.
    #[inline]
    pub fn run<T>(
        self: &Arc<Self>,
        callback: &Callback,
        subject: u16,
        context: &Context<'_>,
        effects: Effects<'_>,
        invoke: impl FnOnce(&Lua, &Function) -> Result<T>,
    ) -> T {
        let call = Call {
            context: *context,
            bindings: self.bindings.get().expect("the game has been built"),
            effects,
            callback,
            subject: Cell::new(subject.into()),
            random: RefCell::new(None),
            written: Cell::new(0),
        };
        let outcome = PlainLocale::enter().and_then(|_locale| {
            let sandbox = self.sandbox()?;
            let function = &sandbox.callbacks[callback.number];
            call.metered(|| {
                sandbox.limit_memory()?;
                CALL.set(&call, || invoke(&sandbox.lua, function))
            })
        });
        outcome.unwrap_or_else(|error| {
            let cause = fault::describe(&error, &callback.place);
            let tick = context.tick();
            panic!(
                "{SCRIPT_FAULT}{cause}; in {}, at tick {tick}",
                callback.name
            )
        })
    }
}

/// Loads scripts for the first time, within the limits of a server.
pub(crate) fn load(
    scripts: &Arc<Scripts>,
) -> std::result::Result<crate::declarations::Declarations, String> {
    budget::begin(0, false);
    PRINTED.set(0);
    let loaded = PlainLocale::enter().and_then(|_locale| Ok(Sandbox::load(scripts)?.1));
    loaded.map_err(|error| fault::describe(&error, MAIN_FILE))
}

impl Call<'_> {
    /// The calls of a step share its budget. Any other has one of its own.
    #[inline]
    fn metered<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_of_step = matches!(self.effects, Effects::Commands(_));
        // Nothing that a script can call takes the meter.
        let mut meter = self.context.script_meter();
        let earlier = if is_of_step { meter.work } else { 0 };
        if is_of_step {
            self.subject.set(meter.calls);
            meter.calls += 1;
        }
        let began = budget::begin(earlier, meter.is_following);
        PRINTED.set(0);
        let result = run()?;
        let (work, ended) = budget::end()?;
        meter.count_call(self.callback.number, &self.callback.name, ended - began);
        if is_of_step {
            meter.work = work;
            meter.written += self.written.get();
        }
        if meter.written > limits::STATE_BYTES / 8 {
            meter.written = 0;
            self.check_size_of_state(meter.is_following)?;
        }
        Ok(result)
    }

    #[cold]
    fn check_size_of_state(&self, is_following: bool) -> Result<()> {
        let factor = if is_following {
            limits::FOLLOWER_FACTOR
        } else {
            1
        };
        if self.bindings.bytes_of_components(&self.context) <= limits::STATE_BYTES * factor {
            return Ok(());
        }
        let mebibytes = limits::STATE_BYTES >> 20;
        refuse(format!(
            "the scripts' components take more than the limit of {mebibytes} MiB"
        ))
    }
}
