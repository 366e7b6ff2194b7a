//! Cuts a client's streams into messages for its match.

use std::future::pending;
use std::time::Duration;

use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, HELLO_BYTES};
use phalanx_protocol::{Dismissal, Encoding, FrameReader, Lane};
use quinn::{Connection, RecvStream};
use tokio::time::{sleep, timeout};

use crate::gateway::{FINAL_READ_TIME, FirstMessage, InboundSender};

/// How long the start of a hello that is too long is waited for, to answer in its encoding.
const PEEK_TIME: Duration = Duration::from_millis(200);

/// Reads the frames of one of a client's streams.
pub(super) struct Reader {
    stream: RecvStream,
    frames: FrameReader,
}

/// Forwards both streams until the main one ends or either is at fault, and then says which.
pub(super) async fn forward(
    connection: &Connection,
    main: Reader,
    encoding: Encoding,
    sender: InboundSender,
) {
    let bulk = async {
        if let Ok(stream) = connection.accept_uni().await {
            let reader = Reader::new(stream);
            reader.forward(Lane::Bulk, encoding, &sender).await?;
        }
        pending().await
    };
    let outcome = tokio::select! {
        ended = main.forward(Lane::Main, encoding, &sender) => ended,
        ended = bulk => ended,
        () = async { connection.closed().await; sleep(FINAL_READ_TIME).await } => Ok(()),
    };
    sender.end(outcome);
}

impl Reader {
    pub(super) fn new(stream: RecvStream) -> Self {
        Self {
            stream,
            frames: FrameReader::default(),
        }
    }

    /// The first message, or `None` if the stream or the connection ends before it.
    pub(super) async fn first_message(&mut self) -> Option<FirstMessage> {
        let mut length = [0; size_of::<u32>()];
        self.stream.read_exact(&mut length).await.ok()?;
        self.frames.push(&length);
        loop {
            match self.frames.next_frame(HELLO_BYTES) {
                Ok(Some(payload)) => return Some(FirstMessage::read(payload)),
                Ok(None) => self.fill(HELLO_BYTES).await?,
                Err(too_long) => {
                    let start = timeout(PEEK_TIME, self.stream.read_chunk(HELLO_BYTES, true)).await;
                    let encoding = match start {
                        Ok(Ok(Some(chunk))) => Encoding::of_hello(&chunk.bytes),
                        _ => Encoding::default(),
                    };
                    let hello = Err(too_long.into());
                    return Some(FirstMessage { encoding, hello });
                }
            }
        }
    }

    async fn forward(
        mut self,
        lane: Lane,
        encoding: Encoding,
        sender: &InboundSender,
    ) -> Result<(), Dismissal> {
        let mut limiter = sender.limiter(lane);
        loop {
            while let Some(payload) = self.frames.next_frame(CLIENT_FRAME_BYTES)? {
                let message = encoding.decode_client(payload)?;
                if message.lane() != lane {
                    return Err(Dismissal::violation("a message came on the wrong stream"));
                }
                if !sender.send(message, limiter.reserve(payload.len()).await) {
                    return Ok(());
                }
            }
            if self.fill(CLIENT_FRAME_BYTES).await.is_none() {
                return Ok(());
            }
        }
    }

    /// Reads up to `most` bytes. Gives `None` once the stream or the connection has ended.
    async fn fill(&mut self, most: usize) -> Option<()> {
        let chunk = self.stream.read_chunk(most, true).await.ok()??;
        self.frames.push(&chunk.bytes);
        Some(())
    }
}
