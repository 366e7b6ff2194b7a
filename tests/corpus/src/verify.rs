//! Plays one replay from its start and again by stretches, and compares hashes and keyframes' bytes.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Cursor;

use phalanx_protocol::WireError;
use phalanx_replay::{Playback, Reader, Record, ReplayError, Stretches};
use phalanx_sim::{Kernel, Runtime, StateHash, Tick};

/// A replay that this build reproduces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verified {
    /// How many steps it has.
    pub steps: u32,
    /// How many keyframes it has.
    pub keyframes: usize,
    /// The hash of its last tick.
    pub hash: StateHash,
    /// The kernel that was asked for.
    pub kernel: Kernel,
    /// The pairs that the crowd step tried. They depend on the width of the kernel that ran.
    pub candidates: u64,
}

/// Why a replay does not verify.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// It is damaged, or simulates to another hash or verdict.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// It is sound from its start, but not when it is played from a keyframe.
    #[error("played by stretches: {0}")]
    Stretch(Box<Self>),
    /// It is of none of the corpus's games.
    #[error("the corpus has no game {0:?}")]
    Game(String),
    /// A keyframe cannot be unpacked.
    #[error("the keyframe of tick {0}: {1}")]
    Unpack(Tick, WireError),
    /// A state has its keyframe's hash, but other bytes.
    #[error("tick {tick} encodes to other bytes than its keyframe has, from byte {offset} on")]
    Bytes {
        /// The keyframe's tick.
        tick: Tick,
        /// The first byte of the unpacked state that differs.
        offset: usize,
    },
    /// It would pass with less than the whole check.
    #[error("the replay has no {0}; record it again")]
    Lacks(&'static str),
    /// Its stretches leave out steps, or repeat some.
    #[error("the replay has {0} steps, but its stretches have {1}")]
    Steps(u32, u32),
}

/// The unpacked states.
type Keyframes = BTreeMap<Tick, Vec<u8>>;

/// Verifies the bytes of a replay's file.
///
/// Each keyframe is compared with a world that came from the start, with one that came from the
/// keyframe before it, and with the one that is restored from it.
///
/// # Errors
///
/// With the first thing that is wrong.
pub fn verify(file: &[u8], runtime: &Runtime) -> Result<Verified, Fault> {
    let reader = Reader::open(file)?;
    let name = &reader.header().rules.game;
    let game = crate::game_named(name).ok_or_else(|| Fault::Game(name.clone()))?;
    let keyframes = keyframes(reader)?;

    let mut whole = Playback::open(Cursor::new(file), &game, runtime)?;
    let (steps, candidates) = play(&mut whole, &keyframes)?;
    let hash = whole.end().ok_or(Fault::Lacks("end"))?.hash;

    let mut in_stretches = 0;
    for stretch in Stretches::of(Reader::open(file)?) {
        let played = Playback::open_stretch(Cursor::new(file), &game, runtime, stretch)
            .map_err(Fault::from)
            .and_then(|mut playback| play(&mut playback, &keyframes));
        in_stretches += played.map_err(|fault| Fault::Stretch(fault.into()))?.0;
    }
    if in_stretches != steps {
        return Err(Fault::Steps(steps, in_stretches));
    }
    Ok(Verified {
        steps,
        keyframes: keyframes.len(),
        hash,
        kernel: runtime.kernel(),
        candidates,
    })
}

fn keyframes(mut reader: Reader<&[u8]>) -> Result<Keyframes, Fault> {
    let mut keyframes = Keyframes::new();
    while let Some(record) = reader.next_record()? {
        if let Record::Keyframe(keyframe) = record {
            let state = keyframe.state.unpack(usize::MAX);
            let state = state.map_err(|error| Fault::Unpack(keyframe.tick, error))?;
            keyframes.insert(keyframe.tick, state);
        }
    }
    if keyframes.is_empty() {
        return Err(Fault::Lacks("keyframe"));
    }
    Ok(keyframes)
}

/// Returns the steps that it took, and their candidates.
fn play(
    playback: &mut Playback<Cursor<&[u8]>>,
    keyframes: &Keyframes,
) -> Result<(u32, u64), Fault> {
    let mut steps = 0;
    let mut candidates = 0;
    loop {
        // The hash is checked first, since a wrong hash says more than wrong bytes.
        playback.check()?;
        let tick = playback.tick();
        if let Some(recorded) = keyframes.get(&tick) {
            let encoded = playback.simulation().state().map_err(ReplayError::from)?;
            if encoded != *recorded {
                let alike = encoded.iter().zip(recorded).take_while(|(a, b)| a == b);
                let offset = alike.count();
                return Err(Fault::Bytes { tick, offset });
            }
        }
        if !playback.advance()? {
            return Ok((steps, candidates));
        }
        steps += 1;
        let world = playback
            .world()
            .ok_or(Fault::Lacks("rules of this build"))?;
        candidates += world.diagnostics().crowd.candidates;
    }
}

impl fmt::Display for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} steps and {} keyframes to hash {}, on {} with the {} kernel",
            self.steps,
            self.keyframes,
            self.hash,
            std::env::consts::ARCH,
            self.kernel,
        )
    }
}
