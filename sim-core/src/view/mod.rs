//! What one player may see of a world, for clients that don't simulate it.
//!
//! A game says what is shown with [`GameBuilder::show`](crate::GameBuilder::show) and its neighbours.
//! A [`ThinBot`] then plays on an [`Observation`], under ids of its client's own. Nothing here is
//! state, or changes a hash.

mod changes;
mod density;
mod events;
mod ids;
mod observation;
mod showing;
mod sight;
mod squad;
mod viewer;
mod viewpoint;
mod visible;

pub use changes::{Changes, Move, Sighting};
pub use density::Density;
pub use events::{EventRanks, EventSamples};
pub(crate) use observation::ThinBotType;
pub use observation::{Observation, ObservedEvent, ObservedKind, ObservedUnit, ThinBot};
pub(crate) use showing::Showing;
pub use showing::ShownTo;
pub use sight::Sight;
pub use squad::{Census, Squad};
pub use viewer::Viewer;
pub use viewpoint::{Area, Viewpoint};
pub use visible::VisibleSet;

/// A view's coordinates count in one over so many units. A unit's step between two views then
/// mostly fits a byte.
pub const SCALE: u32 = 32;
