//! The only place that touches the file system.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::limits::MIB;

/// Reads a whole file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    check_size(size, limit)?;
    // A pipe states no size, and a file may grow.
    let mut bytes = Vec::with_capacity(size);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len(), limit)?;
    Ok(bytes)
}

pub(crate) fn check_size(size: usize, limit: usize) -> io::Result<()> {
    if size <= limit {
        return Ok(());
    }
    let cause = format!("it is larger than the limit of {} MiB", limit / MIB);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, cause))
}
