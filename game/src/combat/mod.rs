//! Fighting: choosing targets, shots, projectiles and damage.

pub(crate) mod damage;
pub(crate) mod fighter;
pub(crate) mod projectile;
mod shot;
mod targeting;

pub use damage::Health;
pub use fighter::Fighter;
pub use projectile::Projectile;
