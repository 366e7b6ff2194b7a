//! The standard game, played through scenarios and orders alone.

mod bots;
mod combat;
mod economy;
mod fields;
mod orders;
mod patrols;
mod projectiles;
mod restored;
mod table;
mod victory;
