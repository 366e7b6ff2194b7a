//! The standard game, played through scenarios and orders alone.

mod alarms;
mod alterations;
mod approaches;
mod bots;
mod combat;
mod economy;
mod fields;
mod formations;
mod orders;
mod patrols;
mod projectiles;
mod restored;
mod sites;
mod table;
mod targets;
mod terrain;
mod victory;
