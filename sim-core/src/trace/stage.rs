//! The parts of a step that can be told apart when two worlds differ.

use std::fmt;

use crate::PlayerId;
use crate::reflect::SmolStr;

/// A part of a step, or of making a world. It displays as words, such as `the system "fly"`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Whatever came before the step.
    Start,
    /// Placing the scenario's obstacles and units.
    Placement,
    /// The set-up of the system with this name.
    SetUp(SmolStr),
    /// An order.
    Order {
        /// Its name, unless its bytes are no order.
        name: Option<SmolStr>,
        /// Its sender, unless the scenario or the game gave it.
        player: Option<PlayerId>,
    },
    /// The callbacks for this player's forfeit.
    Forfeit(PlayerId),
    /// The system with this name.
    System(SmolStr),
    /// The hooks of the component with this name.
    Hooks(SmolStr),
    /// The game's callbacks for contacts.
    ContactCallbacks,
    /// The game's function for the verdict.
    Verdict,
    /// The engine's movement, index update and path work.
    CrowdStep,
    /// The engine's search for contacts.
    Contacts,
    /// The engine, applying commands.
    Flush,
    /// The engine, hashing the state.
    Hash,
}

impl Stage {
    /// One word for its sort, such as `system` or `crowd_step`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Placement => "placement",
            Self::SetUp(_) => "set_up",
            Self::Order { .. } => "order",
            Self::Forfeit(_) => "forfeit",
            Self::System(_) => "system",
            Self::Hooks(_) => "hooks",
            Self::ContactCallbacks => "contact_callbacks",
            Self::Verdict => "verdict",
            Self::CrowdStep => "crowd_step",
            Self::Contacts => "contacts",
            Self::Flush => "flush",
            Self::Hash => "hash",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("an earlier step"),
            Self::Placement => f.write_str("the placing of the scenario's units"),
            Self::SetUp(name) => write!(f, "the set-up of the system {name:?}"),
            Self::Order { name, player } => {
                match name {
                    Some(name) => write!(f, "the order {name:?}")?,
                    None => f.write_str("a malformed order")?,
                }
                match player {
                    Some(player) => write!(f, " of player {player}"),
                    None => f.write_str(" of the script"),
                }
            }
            Self::Forfeit(player) => write!(f, "the forfeit of player {player}"),
            Self::System(name) => write!(f, "the system {name:?}"),
            Self::Hooks(name) => write!(f, "the hooks of {name:?}"),
            Self::ContactCallbacks => f.write_str("the contact callbacks"),
            Self::Verdict => f.write_str("the game's verdict"),
            Self::CrowdStep => f.write_str("the engine's crowd step"),
            Self::Contacts => f.write_str("the engine's search for contacts"),
            Self::Flush => f.write_str("the engine's flush of commands"),
            Self::Hash => f.write_str("the engine's hashing"),
        }
    }
}
