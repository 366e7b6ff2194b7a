//! What one player may see of a world, for clients that don't simulate it.
//!
//! A game says what is shown with [`GameBuilder::show`](crate::GameBuilder::show) and its neighbours.
//! A [`ThinBot`] then plays on an [`Observation`], under ids of its client's own. Serving views
//! changes no state.
//!
//! | To serve views | Use |
//! |---|---|
//! | To one client | A [`Viewer`], which gives the [`Changes`] since its last view |
//! | To many | A [`Viewpoint`] for each seat. Clients with one viewport share its [`VisibleSet`]. |
//! | From another thread | A [`Frozen`] copy of the world |
//! | With selections that the server keeps | A [`Squad`] |

mod changes;
mod density;
mod events;
mod frozen;
mod ids;
mod observation;
mod presentation;
mod remembered;
mod sight;
mod squad;
mod unit_details;
mod view_rules;
mod viewer;
mod viewpoint;
mod visible;

pub use changes::{Changes, Move, Sighting};
pub use density::Density;
pub use events::{EventRanks, EventSamples};
pub use frozen::Frozen;
pub use observation::{Observation, ObservedEvent, ObservedKind, ObservedUnit, ThinBot};
pub use presentation::{Bar, BarLength, Button, COUNTERS, Figure, Look, Presentation, Whose};
pub use remembered::Remembered;
pub use sight::Sight;
pub use squad::{Census, Squad};
pub use unit_details::{FACING, SHAPES, SIGHT};
pub use view_rules::ShownTo;
pub(crate) use view_rules::ViewRules;
pub use viewer::Viewer;
pub use viewpoint::{Area, Viewpoint};
pub use visible::VisibleSet;

/// A view's coordinates count in one over so many world units. A unit's step between two views then
/// mostly fits a byte.
pub const SCALE: u32 = 32;
