//! Counts what a world's scripts have used. None of it is state. Work and time differ between builds
//! and machines, so an overrun may end a match, and never steer it.

use std::ops::DerefMut;
use std::time::Duration;

use crate::entity::{lock, own_mutex};
use crate::reflect::SmolStr;
use crate::{Context, World};

/// What a world's scripts have used. A script engine keeps it up to date.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScriptMeter {
    /// Whether the world only [follows](crate::Runtime::following) a match, and so allows more.
    pub is_following: bool,
    /// The work of the present step, in the script engine's own measure.
    pub work: u64,
    /// The bytes of state that scripts have written since their total was last looked at.
    pub written: u64,
    /// The calls of the present step. Unlike the rest, it is the same in every build.
    pub calls: u64,
    /// The number of the function that was called last in the present step.
    last_function: Option<usize>,
    /// By the script engine's own numbers.
    functions: Vec<FunctionTime>,
}

/// The time that one function of a script has taken in a world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionTime {
    /// What the function is, and where.
    pub name: SmolStr,
    /// How often it was called.
    pub calls: u64,
    /// The time of all calls.
    pub total: Duration,
    /// The time of those in the last step.
    pub last_step: Duration,
}

impl ScriptMeter {
    pub(crate) fn new(is_following: bool) -> Self {
        Self {
            is_following,
            // Those before the first step share its tick, and must not share its numbers.
            calls: 1 << 63,
            ..Self::default()
        }
    }

    /// Counts one call of the function with this number.
    #[inline]
    pub fn count_call(&mut self, number: usize, name: &SmolStr, time: Duration) {
        if number >= self.functions.len() {
            self.functions.resize(number + 1, FunctionTime::default());
        }
        let function = &mut self.functions[number];
        if function.calls == 0 {
            function.name = name.clone();
        }
        function.calls += 1;
        self.last_function = Some(number);
        function.total += time;
        function.last_step += time;
    }

    pub(crate) fn begin_step(&mut self) {
        self.work = 0;
        self.calls = 0;
        self.last_function = None;
        for function in &mut self.functions {
            function.last_step = Duration::ZERO;
        }
    }

    pub(crate) fn last_function(&self) -> Option<SmolStr> {
        Some(self.functions[self.last_function?].name.clone())
    }

    pub(crate) fn slowest_of_last_step(&self) -> Option<FunctionTime> {
        let slowest = self.functions.iter().max_by_key(|it| it.last_step);
        slowest.filter(|it| !it.last_step.is_zero()).cloned()
    }
}

impl<'a> Context<'a> {
    /// For a script engine: what this world's scripts have used. No rule may depend on their work or time.
    #[inline]
    pub fn script_meter(&self) -> impl DerefMut<Target = ScriptMeter> + use<'a> {
        lock(&self.core.script_meter)
    }
}

impl World {
    /// The functions of its scripts that have been called, the dearest first.
    pub fn script_times(&self) -> Vec<FunctionTime> {
        let mut functions = lock(&self.core.script_meter).functions.clone();
        functions.retain(|it| it.calls > 0);
        functions.sort_by_key(|it| std::cmp::Reverse(it.total));
        functions
    }

    /// Holds a world that has [followed](crate::Runtime::following) a match to the limits of one that leads it.
    pub fn lead(&mut self) {
        own_mutex(&mut self.core.script_meter).is_following = false;
    }
}
