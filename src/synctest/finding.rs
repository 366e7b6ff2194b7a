//! A fault that a test has found, and how it is put into words.

use std::fmt;

use phalanx_replay::Differences;
use phalanx_sim::trace::{Effect, Stage};
use phalanx_sim::{Divergence, RestoreError, Tick};

use super::Stop;
use super::twin::{Twin, Variation};

pub(super) const SIDES: [&str; 2] = ["in_reference", "in_twin"];

/// A fault in the game or the engine. It displays with its fields and a hint at the cause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The first tick that is wrong.
    pub tick: Tick,
    /// The name of the first twin that shows the fault.
    pub twin: String,
    /// The part of the step that has the fault, if that is known.
    pub stage: Option<Stage>,
    /// How that twin differs from the reference right after the stage.
    pub differences: Differences,
    /// How the fault shows.
    pub kind: FindingKind,
    variation: Variation,
}

/// How a [`Finding`] shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum FindingKind {
    /// The twin differs from the reference.
    Difference {
        /// By what means the stage did that, if it is the game's code.
        effect: Option<Effect>,
        /// What differs once the step is over.
        consequences: Differences,
        /// The later twins that differ from the reference too.
        other_twins: Vec<String>,
    },
    /// The twin panics with this message.
    Panic(String),
    /// The twin's snapshot cannot be restored, for this reason.
    Restore(RestoreError),
}

impl Stop {
    pub(super) fn panic(tick: Tick, twin: &Twin, stage: Option<Stage>, message: String) -> Self {
        Self::found(tick, twin, stage, Vec::new(), FindingKind::Panic(message))
    }

    pub(super) fn found(
        tick: Tick,
        twin: &Twin,
        stage: Option<Stage>,
        differences: Vec<Divergence>,
        kind: FindingKind,
    ) -> Self {
        Self::Found(Box::new(Finding {
            tick,
            twin: twin.name.clone(),
            stage,
            differences: Differences::new(differences, SIDES),
            kind,
            variation: twin.variation,
        }))
    }
}

impl Finding {
    /// The name of the system that has the fault, if it is a system.
    pub fn system(&self) -> Option<&str> {
        match self.stage.as_ref()? {
            Stage::System(name) | Stage::SetUp(name) => Some(name),
            _ => None,
        }
    }

    /// The finding in one line that can stand alone.
    pub fn headline(&self) -> String {
        let Self { tick, twin, .. } = self;
        let stage = self
            .stage
            .clone()
            .map_or(String::new(), |stage| format!(" in {stage}"));
        let what = match &self.kind {
            FindingKind::Difference { .. } => format!("first differs{stage}"),
            FindingKind::Panic(message) => format!("panics{stage}: {message}"),
            FindingKind::Restore(error) => format!("cannot be restored: {error}"),
        };
        let field = match self.differences.fields.first() {
            Some(first) => match first.entity {
                Some(entity) => format!(", at entity {entity}, field {}", first.field),
                None => format!(", at field {}", first.field),
            },
            None => String::new(),
        };
        format!("at tick {tick} the twin {twin:?} {what}{field}")
    }

    /// The usual cause of such a fault, going by how the twin differs from the reference.
    pub fn hint(&self) -> &'static str {
        let is_engine = matches!(
            self.stage,
            Some(Stage::CrowdStep | Stage::Contacts | Stage::Flush | Stage::Hash)
        );
        match (&self.kind, self.variation) {
            _ if is_engine => {
                "This stage is the engine's own. Please report it, with this command."
            }
            (FindingKind::Restore(_), _) => {
                "Look for a hand-written State whose read does not give back what its visit shows."
            }
            (_, Variation::Reference) => "The game panics by itself, without any twin's help.",
            (_, Variation::Repeat) => {
                "Two equal twins differ. Look for a hash map's order, a clock, other random numbers, \
                 an address, a static or a thread-local."
            }
            (_, Variation::Threads) => {
                "Look for a thread's id, a thread-local, or a lock or an atomic that parallel work shares."
            }
            (_, Variation::Restored) => {
                "Look for state that a snapshot lacks: a thread-local, a prepared value that changes, \
                 or a field that a hand-written State skips."
            }
            (_, Variation::Engine) => {
                "Look for a query's test that has an effect. If another run names another twin, look \
                 for a clock or a hash map."
            }
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "A{}.", &self.headline()[1..])?;
        let differences = &self.differences;
        match &self.kind {
            FindingKind::Difference {
                effect,
                consequences,
                other_twins,
            } => {
                let heading = match effect {
                    None => "Right after it:",
                    Some(Effect::Write) => "What it wrote:",
                    Some(Effect::Event) => "The events that it emitted:",
                    Some(_) => "What its commands did:",
                };
                write!(f, "\n{heading}\n{differences}")?;
                if consequences.fields.is_empty() {
                    write!(f, "\nThe states are still equal at the end of the tick.")?;
                } else if consequences != differences {
                    write!(f, "\nAt the end of the tick:\n{consequences}")?;
                }
                match &other_twins[..] {
                    [] => write!(f, "\nNo other twin differs.")?,
                    names => write!(f, "\nThese differ too: {}.", names.join(", "))?,
                }
            }
            FindingKind::Restore(_) if !differences.fields.is_empty() => {
                write!(f, "\nWhat its snapshot changes:\n{differences}")?;
            }
            FindingKind::Restore(_) | FindingKind::Panic(_) => {}
        }
        write!(f, "\n{}", self.hint())
    }
}
