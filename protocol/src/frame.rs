//! Cuts a byte stream into frames: a 32-bit little-endian length, then that many bytes.

use serde::Serialize;

use crate::codec::{self, WireError};

const LENGTH_BYTES: usize = size_of::<u32>();

pub(crate) fn encode(message: &impl Serialize, limit: usize) -> Result<Vec<u8>, WireError> {
    let payload = codec::encode(message, limit)?;
    let length = u32::try_from(payload.len()).expect("every limit fits in 32 bits");
    Ok([&length.to_le_bytes(), payload.as_slice()].concat())
}

/// Collects the pieces in which a stream arrives and gives out whole frames.
///
/// Its memory follows the bytes that have arrived, never the length that a frame announces.
#[derive(Debug, Default)]
pub struct FrameReader {
    buffer: Vec<u8>,
    consumed: usize,
}

impl FrameReader {
    /// Adds the next piece of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.consumed);
        self.consumed = 0;
        self.buffer.extend_from_slice(bytes);
    }

    /// Takes the payload of the next frame, if all of it has arrived.
    ///
    /// # Errors
    /// As soon as the frame announces more than `limit` bytes. The stream is then of no more use.
    pub fn next_frame(&mut self, limit: usize) -> Result<Option<&[u8]>, WireError> {
        let Some((length, rest)) = self.buffer[self.consumed..].split_first_chunk() else {
            return Ok(None);
        };
        let length = u32::from_le_bytes(*length) as usize;
        WireError::check_length(length, limit)?;
        let payload = rest.get(..length);
        if payload.is_some() {
            self.consumed += LENGTH_BYTES + length;
        }
        Ok(payload)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_frame_that_is_too_long_is_refused_before_its_payload_arrives() {
        let mut frames = FrameReader::default();
        frames.push(&101_u32.to_le_bytes());
        assert_eq!(frames.next_frame(101), Ok(None));
        let too_long = WireError::TooLong {
            bytes: 101,
            limit: 100,
        };
        assert_eq!(frames.next_frame(100), Err(too_long));
    }

    proptest! {
        #[test]
        fn frames_come_out_whole_however_the_stream_is_cut(
            messages in vec(vec(any::<u8>(), 0..300), 0..8),
            piece in 1_usize..400,
        ) {
            let stream: Vec<u8> = messages.iter().flat_map(|m| encode(m, 512).unwrap()).collect();
            let mut frames = FrameReader::default();
            let mut received = Vec::new();
            for piece in stream.chunks(piece) {
                frames.push(piece);
                while let Some(payload) = frames.next_frame(512).unwrap() {
                    received.push(codec::decode::<Vec<u8>, 512>(payload).unwrap());
                }
            }
            prop_assert_eq!(received, messages);
        }
    }
}
