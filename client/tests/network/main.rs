//! Real servers and clients over QUIC, on links that are cut, mended, lossy or moved.

mod joining;
mod player;
mod relay;
mod returning;
mod sessions;
mod site;
