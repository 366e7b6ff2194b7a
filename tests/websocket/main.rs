//! The public HTTP side and the commands that serve the page, through the binary.

mod caller;
mod finished;
mod limits;
mod modes;
mod page;
mod play;
mod quic;
mod server;
mod viewer;
