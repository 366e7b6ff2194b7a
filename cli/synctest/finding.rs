//! What ends a test early, in words and as JSON.

use std::fmt;

use phalanx_sim::{Blame, Divergence, Effect, RestoreError, Stage, Tick, World};
use serde_json::{Value, json};

use super::plan::{Plan, Way};
use crate::cli::console::Fields;
use crate::cli::differences::{Differences, MOST_DIFFERENCES};
use crate::cli::failure::Failure;

const SIDES: [&str; 2] = ["in_reference", "in_twin"];

pub(super) enum Stop {
    Found(Box<Finding>),
    Failed(Failure),
}

impl From<Box<Finding>> for Stop {
    fn from(finding: Box<Finding>) -> Self {
        Self::Found(finding)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// A fault in the game or the engine.
pub(super) struct Finding {
    tick: Tick,
    twin: String,
    way: Way,
    stage: Option<Stage>,
    differences: Vec<Divergence>,
    kind: Kind,
}

enum Kind {
    Difference {
        effect: Option<Effect>,
        /// What differs once the step is over.
        consequences: Vec<Divergence>,
        /// The later twins that differ from the reference too.
        also: Vec<String>,
    },
    Panic(String),
    Restore(String),
}

impl Finding {
    pub(super) fn difference(
        [reference, twin]: [&World; 2],
        plan: &Plan,
        also: &[&Plan],
        blame: &Blame,
    ) -> Box<Self> {
        let kind = Kind::Difference {
            effect: blame.effect,
            consequences: reference.diff(twin, MOST_DIFFERENCES),
            also: also.iter().map(|plan| plan.name.clone()).collect(),
        };
        let stage = Some(blame.stage);
        Self::new(twin.tick(), plan, stage, &blame.differences, kind)
    }

    pub(super) fn panic(
        tick: Tick,
        plan: &Plan,
        stage: Option<Stage>,
        message: String,
    ) -> Box<Self> {
        Self::new(tick, plan, stage, &[], Kind::Panic(message))
    }

    /// `lost` is how the snapshot's state differs from the world that it was taken of.
    pub(super) fn restore(
        tick: Tick,
        plan: &Plan,
        error: &RestoreError,
        lost: &[Divergence],
    ) -> Box<Self> {
        Self::new(tick, plan, None, lost, Kind::Restore(error.to_string()))
    }

    fn new(
        tick: Tick,
        plan: &Plan,
        stage: Option<Stage>,
        differences: &[Divergence],
        kind: Kind,
    ) -> Box<Self> {
        Box::new(Self {
            tick,
            twin: plan.name.clone(),
            way: plan.way,
            stage,
            differences: differences.to_vec(),
            kind,
        })
    }

    /// One line that can stand alone.
    pub(super) fn headline(&self) -> String {
        let Self { tick, twin, .. } = self;
        let stage = self
            .stage
            .map_or(String::new(), |stage| format!(" in {stage}"));
        let what = match &self.kind {
            Kind::Difference { .. } => format!("first differs{stage}"),
            Kind::Panic(message) => format!("panics{stage}: {message}"),
            Kind::Restore(error) => format!("cannot be restored: {error}"),
        };
        let place = self.differences.first().map(|first| match first.entity {
            Some(entity) => format!(", at entity {entity}, field {}", first.field),
            None => format!(", at field {}", first.field),
        });
        let place = place.unwrap_or_default();
        format!("at tick {tick} the twin {twin:?} {what}{place}")
    }

    pub(super) fn fields(&self) -> Value {
        let system = self.stage.and_then(|stage| match stage {
            Stage::System(name) | Stage::SetUp(name) => Some(name),
            _ => None,
        });
        let common = json!({
            "first_bad_tick": self.tick.0,
            "twin": self.twin,
            "stage": self.stage.map(Stage::kind),
            "system": system,
            "culprit": self.stage.map(|stage| stage.to_string()),
        });
        let own = match &self.kind {
            Kind::Difference {
                effect,
                consequences,
                also,
            } => json!({
                "finding": "difference",
                "effect": effect.map(|effect| words(effect).0),
                "other_twins": also,
                "consequences": Differences::new(consequences, SIDES).list(),
            }),
            Kind::Panic(message) => json!({ "finding": "panic", "message": message }),
            Kind::Restore(error) => json!({ "finding": "restore", "message": error }),
        };
        let differences = Differences::new(&self.differences, SIDES).fields();
        let fields = Fields::of(common).and(differences).and(own);
        fields.and(json!({ "hint": self.hint() })).into()
    }

    /// The usual cause, by how the first twin that parted differs from the reference.
    fn hint(&self) -> &'static str {
        let is_engine = matches!(
            self.stage,
            Some(Stage::CrowdStep | Stage::Contacts | Stage::Flush | Stage::Hash)
        );
        match (&self.kind, self.way) {
            _ if is_engine => {
                "This stage is the engine's own. Please report it, with this command."
            }
            (Kind::Restore(_), _) => {
                "Look for a hand-written State whose read does not give back what its visit shows."
            }
            (_, Way::Reference) => "The game panics by itself, without any twin's help.",
            (_, Way::Repeat) => {
                "Two equal twins differ. Look for a hash map's order, a clock, other random numbers, \
                 an address, a static or a thread-local."
            }
            (_, Way::Threads) => {
                "Look for a thread's id, a thread-local, or a lock or an atomic that parallel work shares."
            }
            (_, Way::Restored) => {
                "Look for state that a snapshot lacks: a thread-local, a prepared value that changes, \
                 or a field that a hand-written State skips."
            }
            (_, Way::Kernel | Way::Index | Way::Sleep) => {
                "Look for a query's test that has an effect. If another run names another twin, look \
                 for a clock or a hash map."
            }
        }
    }
}

/// Its name in JSON, and the heading of what it caused.
fn words(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::Write => ("write", "What it wrote:"),
        Effect::Event => ("event", "The events that it emitted:"),
        _ => ("command", "What its commands did:"),
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headline = self.headline();
        write!(f, "A{}.", &headline[1..])?;
        let table = Differences::new(&self.differences, SIDES);
        match &self.kind {
            Kind::Difference {
                effect,
                consequences,
                also,
            } => {
                let heading = effect.map_or("Right after it:", |effect| words(effect).1);
                write!(f, "\n{heading}\n{table}")?;
                if consequences.is_empty() {
                    write!(f, "\nThe states are still equal at the end of the tick.")?;
                } else if *consequences != self.differences {
                    let table = Differences::new(consequences, SIDES);
                    write!(f, "\nAt the end of the tick:\n{table}")?;
                }
                match &also[..] {
                    [] => write!(f, "\nNo other twin differs.")?,
                    also => write!(f, "\nThese differ too: {}.", also.join(", "))?,
                }
            }
            Kind::Restore(_) if !table.is_empty() => {
                write!(f, "\nWhat its snapshot changes:\n{table}")?;
            }
            Kind::Restore(_) | Kind::Panic(_) => {}
        }
        write!(f, "\n{}", self.hint())
    }
}
