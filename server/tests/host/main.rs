//! Many matches in one `Host`, through the library.

#[cfg(feature = "agones")]
mod agones;
mod creating;
#[cfg(unix)]
mod full_disk;
mod isolation;
mod memory;
mod restart;
mod retention;
mod rig;
mod stuck;
mod traps;
