//! Fighting: choosing targets, shots, projectiles and damage.

pub(crate) mod damage;
pub(crate) mod fighter;
pub(crate) mod projectile;
mod shot;
mod targeting;
