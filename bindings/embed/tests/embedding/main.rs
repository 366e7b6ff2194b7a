//! A match as a binding drives it, by a virtual clock.

mod background;
mod frames;
mod local;
mod reading;
mod replays;
