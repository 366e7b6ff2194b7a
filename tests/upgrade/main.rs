//! A real server, started on the data folder of an older one.

mod clients;
mod matches;
mod server;
