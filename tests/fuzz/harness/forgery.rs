//! What any forger can do: give a changed state its hash, and a changed record its checksums.

use phalanx_sim::{RestoreError, Runtime, StateHash, World, state};

/// A snapshot's bytes before and after its hash: the header, and the state.
pub fn parts(world: &World) -> (Vec<u8>, Vec<u8>) {
    let mut header = world.snapshot().encode();
    let hash = state::encode(&world.hash());
    let place = header
        .windows(hash.len())
        .position(|bytes| bytes == hash)
        .unwrap();
    let state = header.split_off(place).split_off(hash.len());
    (header, state)
}

/// The snapshot that holds `state`, for the game and setup of `like`. Its hash fits if it can be read at all.
pub fn snapshot(like: &World, header: &[u8], state: &[u8]) -> (StateHash, Vec<u8>) {
    let with = |hash| (hash, [header, &state::encode(&hash), state].concat());
    match restore(like, &Runtime::default(), &with(StateHash(0)).1) {
        Err(RestoreError::Hash { computed, .. }) => with(computed),
        _ => with(StateHash(0)),
    }
}

/// Restores with the game and setup of `like`.
pub fn restore(like: &World, runtime: &Runtime, bytes: &[u8]) -> Result<World, RestoreError> {
    World::restore(like.game(), like.setup().clone(), runtime, bytes)
}

/// Mends both checksums of every record of a replay.
pub fn reseal(file: &mut [u8]) {
    let mut rest = file.get_mut(12..).unwrap_or_default();
    while let Some((head, after)) = seal(rest, 5) {
        let length = u32::from_le_bytes(*head.first_chunk().unwrap());
        rest = seal(after, length as usize).map_or(&mut [], |(_, after)| after);
    }
}

/// Writes the checksum behind the first `length` bytes. Returns those, and what follows it.
fn seal(bytes: &mut [u8], length: usize) -> Option<(&[u8], &mut [u8])> {
    let (sealed, rest) = bytes.split_at_mut_checked(length)?;
    let (checksum, rest) = rest.split_first_chunk_mut()?;
    *checksum = crc32fast::hash(sealed).to_le_bytes();
    Some((sealed, rest))
}
