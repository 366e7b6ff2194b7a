//! Fighting: choosing targets, getting in range, shots, projectiles and damage.

mod alarm;
mod approach;
mod conduct;
pub(crate) mod damage;
mod fan;
pub(crate) mod fighter;
pub(crate) mod projectile;
mod shot;
mod splash;
mod targeting;
mod volley;
