//! One view for many clients, encoded once although each has a number of its own.

use std::sync::OnceLock;

use bytes::Bytes;
use phalanx_protocol::{Encoding, ServerMessage, View, WireError};

/// A view without its number.
#[derive(Debug)]
pub struct SharedView {
    message: ServerMessage,
    bincode: OnceLock<Result<Bytes, WireError>>,
    json: OnceLock<Result<Bytes, WireError>>,
}

impl SharedView {
    pub(super) fn new(view: View) -> Self {
        Self {
            message: ServerMessage::View(Box::new(view)),
            bincode: OnceLock::new(),
            json: OnceLock::new(),
        }
    }

    pub(super) fn view(&self) -> &View {
        match &self.message {
            ServerMessage::View(view) => view,
            _ => unreachable!("it was made of a view"),
        }
    }

    /// The message for a client whose next view has this number. It copies the whole view.
    pub fn numbered(&self, number: u32) -> ServerMessage {
        let mut view = self.view().clone();
        view.number = number;
        ServerMessage::View(Box::new(view))
    }

    /// What follows [`Encoding::view_head`] in the payload for any client. Only the first call
    /// for an encoding takes time.
    pub fn tail(&self, encoding: Encoding) -> &Result<Bytes, WireError> {
        let known = match encoding {
            Encoding::Json => &self.json,
            _ => &self.bincode,
        };
        known.get_or_init(|| {
            let payload = Bytes::from(encoding.encode_server(&self.message)?);
            Ok(payload.slice(encoding.view_head(self.view().number).len()..))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_and_the_shared_tail_are_the_payload_of_the_numbered_view() {
        let mut view = View::default();
        view.gone = vec![3, 300];
        let shared = SharedView::new(view);
        for encoding in [Encoding::Bincode, Encoding::Json] {
            for number in [1, 250, 251, 70_000, u32::MAX] {
                let tail = shared.tail(encoding).as_ref().unwrap();
                let joined = [&encoding.view_head(number), &tail[..]].concat();
                assert_eq!(Ok(joined), encoding.encode_server(&shared.numbered(number)));
            }
        }
    }
}
