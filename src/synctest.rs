//! Finds what makes a game nondeterministic, by playing one match in twins that must agree.
//!
//! A twin is a world that differs from the first, the reference, in one way that must not change a
//! hash: its threads, its kernel, a tuning key, or being restored from a snapshot at every tick.

mod coverage;
mod finding;
mod report;
mod source;
mod twin;
mod worlds;

use std::ops::ControlFlow;
use std::path::PathBuf;

use phalanx_replay::{StateSummary, catch};
use phalanx_sim::setup::Setup;
use phalanx_sim::{FunctionTime, Game, Kernel, Tick, World};

use coverage::Coverage;
pub use coverage::Untried;
pub use finding::{Finding, FindingKind};
#[cfg(all(feature = "cli", not(target_family = "wasm")))]
pub(crate) use report::describe_functions;
pub use report::{Report, SynctestError};
use source::Source;
pub use twin::Twin;
use worlds::TwinWorlds;

/// The match that the twins play.
#[derive(Clone, Debug)]
pub enum Subject {
    /// A new match, whose orders come from [`SynctestSettings::bots`].
    Setup(Box<Setup>),
    /// The replay at this path, with its own orders. Its hashes are compared too.
    Replay(PathBuf),
}

impl From<Setup> for Subject {
    fn from(setup: Setup) -> Self {
        Self::Setup(Box::new(setup))
    }
}

/// The flags of `phalanx synctest`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SynctestSettings {
    /// The most steps to compare. The default is a minute of a new match, or all of a replay.
    pub ticks: Option<u32>,
    /// One world gets to this tick, and the twins start from its state.
    pub from: Option<Tick>,
    /// The bots of a new match: none, one for all seats, or one for each.
    pub bots: Vec<String>,
    /// The threads of the parallel twin. The default is one a core, and at least 4.
    pub threads: Option<usize>,
    /// The reference's kernel. Each other that this processor has gets a twin.
    pub kernel: Kernel,
    /// Tuning keys and their values, for the reference and every twin that does not vary them.
    pub tuning: Vec<(String, String)>,
}

/// Follows a test, and may stop it. `()` is an observer that does nothing.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait Observer {
    /// An activity begins, `seeking` or `comparing`, which takes so many `steps` if that is known.
    fn on_start(&mut self, activity: &'static str, steps: Option<u32>) {}

    /// That activity has come to `world`. A break ends the test as [`SynctestError::Interrupted`].
    fn on_step(&mut self, step: u32, world: &World) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Observer for () {}

/// Plays `subject` in twins, and compares their hashes, events and verdicts after every tick.
///
/// ```
/// use phalanx::{Catalogue, Scenario, SynctestSettings};
///
/// let game = phalanx::game::standard();
/// let setup = Scenario::load("duel".as_ref(), &game, &Catalogue::standard())?.setup;
/// let mut settings = SynctestSettings::default();
/// settings.bots = vec!["rush".to_owned()];
/// settings.ticks = Some(10);
/// phalanx::synctest(&game, setup, &settings)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// [`SynctestError::Failed`] names the system and the field that part the twins. The other errors
/// say why the test could not be run.
pub fn synctest(
    game: &Game,
    subject: impl Into<Subject>,
    settings: &SynctestSettings,
) -> Result<Report, SynctestError> {
    synctest_with(game, subject.into(), settings, &mut ())
}

/// Runs [`synctest()`] under an `observer`.
pub fn synctest_with(
    game: &Game,
    subject: Subject,
    settings: &SynctestSettings,
    observer: &mut dyn Observer,
) -> Result<Report, SynctestError> {
    let twins = Twin::all(settings)?;
    let game = &match &subject {
        Subject::Setup(setup) => game.for_setup(setup)?,
        Subject::Replay(_) => game.host(),
    };
    let source = Source::open(game, subject, &settings.bots)?;
    let from = settings.from.unwrap_or(source.start());
    let steps = settings.ticks.or(source.default_steps());
    let mut test = Test {
        game,
        twins: &twins,
        observer,
        source,
        from,
        coverage: Coverage::default(),
        agreed: None,
        functions: Vec::new(),
    };
    let mut finding = None;
    let mut damage = None;
    match test.compare(steps) {
        Ok(()) => {}
        Err(Stop::Found(found)) => finding = Some(*found),
        Err(Stop::Error(SynctestError::Replay(error))) if error.is_wrong_replay() => {
            damage = Some(error);
        }
        Err(Stop::Error(SynctestError::Setup(error))) => {
            return Err(test.source.invalid_setup(error));
        }
        Err(Stop::Error(error)) => return Err(error),
    }
    let report = Report {
        from,
        agreed: test.agreed,
        functions: test.functions,
        untried: test.coverage.untried(&twins, from),
        finding,
        damage,
        mismatch: test.source.mismatch,
        twins,
    };
    match report.failure() {
        None => Ok(report),
        Some(_) => Err(SynctestError::Failed(Box::new(report))),
    }
}

/// What ends a test early.
enum Stop {
    Found(Box<Finding>),
    Error(SynctestError),
}

impl<E: Into<SynctestError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// A test under way.
struct Test<'a> {
    game: &'a Game,
    twins: &'a [Twin],
    observer: &'a mut dyn Observer,
    source: Source,
    from: Tick,
    coverage: Coverage,
    /// The last state that all twins share.
    agreed: Option<StateSummary>,
    functions: Vec<FunctionTime>,
}

impl Test<'_> {
    fn compare(&mut self, steps: Option<u32>) -> Result<(), Stop> {
        // At tick 0 each twin is made anew, so that the set-up is compared too.
        let is_late = self.from > Tick(0) || self.source.start() > Tick(0);
        let origin = is_late.then(|| self.seek()).transpose()?;
        let last = steps.map(|steps| self.from.after(steps));
        let end = last.into_iter().chain(self.source.end()).min();
        let length = end.map(|end| end.0.saturating_sub(self.from.0));
        self.observer.on_start("comparing", length);
        let mut worlds = TwinWorlds::start(self.twins, self.game, &self.source.setup, origin)?;
        loop {
            let world = worlds.reference();
            self.agreed = Some(StateSummary::of(world));
            self.functions = world.script_times();
            self.observe(world.tick().0 - self.from.0, world)?;
            let turn = self.source.next_turn(world)?;
            let Some(turn) = turn.filter(|_| Some(world.tick()) != last) else {
                return Ok(());
            };
            self.coverage.add_turn(&turn);
            worlds.step(&turn)?;
            worlds.iter().for_each(|it| self.coverage.add_step(it));
        }
    }

    /// Gets one world to the tick that the twins start from.
    fn seek(&mut self) -> Result<World, Stop> {
        let reference = &self.twins[0];
        self.observer.on_start("seeking", Some(self.from.0));
        let mut world = self.source.world_near(self.game, reference, self.from)?;
        while world.tick() < self.from {
            let Some(turn) = self.source.next_turn(&world)? else {
                return Err(self.source.no_tick(self.from, world.tick()).into());
            };
            catch(|| turn.apply(&mut world))
                .map_err(|message| Stop::panic(turn.tick, reference, None, message))?;
            self.observe(turn.tick.0, &world)?;
        }
        Ok(world)
    }

    fn observe(&mut self, step: u32, world: &World) -> Result<(), SynctestError> {
        let flow = self.observer.on_step(step, world);
        flow.continue_value().ok_or(SynctestError::Interrupted)
    }
}
