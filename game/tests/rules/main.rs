//! The standard game, played through scenarios and orders alone.

mod alterations;
mod bots;
mod combat;
mod economy;
mod fields;
mod formations;
mod orders;
mod patrols;
mod projectiles;
mod restored;
mod table;
mod terrain;
mod victory;
