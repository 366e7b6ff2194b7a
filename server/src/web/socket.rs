//! The two halves of a WebSocket: payloads from the client, and its outbox to it.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use miniz_oxide::deflate::compress_to_vec;
use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, HELLO_BYTES};
use phalanx_protocol::{Dismissal, Encoding};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, sink};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::meter::{Meter, Metered, OVERDRAWN, READ_BYTES};
use crate::gateway::{FirstMessage, InboundLimiter, LINGER, Queued, Queues};
use crate::limits::IDLE_TIME;

/// The most that the head of a client's frame takes.
const HEAD_BYTES: usize = 14;

/// What a message may take on the wire beyond its own limit: the heads of its fragments.
const FRAMING_BYTES: usize = 512;

/// A larger message is sent in fragments, so that no connection copies all of it, and pings pass.
pub(super) const FRAGMENT_BYTES: usize = 32 << 10;

/// A message of up to so many bytes is not worth compressing.
const PLAIN_BYTES: usize = 2 << 10;

/// The fastest level of compression. A view's JSON is so repetitive that more gains little.
const DEFLATE_LEVEL: u8 = 1;

/// The period of the pings that measure a round trip, and keep a quiet connection and its proxy awake.
const PING_PERIOD: Duration = Duration::from_secs(2);

/// What is read and dropped after the close, so that no reset overtakes the last message.
const DRAIN_BYTES: u64 = 2 << 20;

type Socket = WebSocketStream<Metered>;

pub(super) struct Reader {
    messages: SplitStream<Socket>,
    meter: Arc<Meter>,
    /// This limits pings, pongs and needless fragments, which reach no match and still take time.
    overhead: InboundLimiter,
    /// The bytes on the wire that messages and the overhead have been charged for.
    charged: u64,
}

pub(super) struct Writer {
    sink: SplitSink<Socket, Message>,
    meter: Arc<Meter>,
    ping_due: Instant,
    /// Whether the client has asked for large messages in compressed pieces.
    deflates: bool,
}

pub(super) async fn open(stream: Upgraded, meter: &Arc<Meter>, deflates: bool) -> (Reader, Writer) {
    let limits = WebSocketConfig::default()
        .read_buffer_size(READ_BYTES)
        .write_buffer_size(FRAGMENT_BYTES)
        .max_frame_size(Some(CLIENT_FRAME_BYTES))
        .max_message_size(Some(CLIENT_FRAME_BYTES));
    let stream = Metered::new(stream, meter.clone());
    let socket = Socket::from_raw_socket(stream, Role::Server, Some(limits)).await;
    let (sink, messages) = socket.split();
    let reader = Reader {
        messages,
        meter: meter.clone(),
        overhead: InboundLimiter::default(),
        charged: 0,
    };
    let writer = Writer {
        sink,
        meter: meter.clone(),
        ping_due: Instant::now(),
        deflates,
    };
    (reader, writer)
}

/// Sends the close frame, and reads on until the client has closed too. It may wait forever.
pub(super) async fn close(reader: Reader, mut writer: Writer, reason: &'static str) {
    let frame = CloseFrame {
        code: CloseCode::Normal,
        reason: reason.into(),
    };
    // This fails if the client has closed first, or is gone.
    let _ = writer.sink.send(Message::Close(Some(frame))).await;
    let reunited = reader.messages.reunite(writer.sink);
    let mut socket = reunited.expect("they are one socket's halves");
    let stream = &mut socket.get_mut().stream;
    let _ = stream.shutdown().await;
    let _ = copy(&mut stream.take(DRAIN_BYTES), &mut sink()).await;
}

impl Reader {
    /// The first message, or `None` if the connection ends before it.
    pub(super) async fn first_message(&mut self) -> Option<FirstMessage> {
        let mut first = match self.next_within(HELLO_BYTES).await.transpose()? {
            Ok(payload) => FirstMessage::read(&payload),
            Err(fault) => FirstMessage {
                encoding: Encoding::default(),
                hello: Err(fault),
            },
        };
        let first_type = self.meter.read().first_byte.map(|byte| (byte & 0xf).into());
        if first.hello.is_err() && first_type == Some(OpCode::Data(Data::Text)) {
            first.encoding = Encoding::Json;
        }
        Some(first)
    }

    /// The next message's payload, or `None` once the connection has ended or fallen silent.
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>, Dismissal> {
        self.next_within(CLIENT_FRAME_BYTES).await
    }

    async fn next_within(&mut self, limit: usize) -> Result<Option<Bytes>, Dismissal> {
        let too_long =
            || Dismissal::violation(format!("a message is more than the limit of {limit} bytes"));
        loop {
            // A large message may come in fragments of a few kilobytes each.
            self.meter.allow(limit + limit / 64 + FRAMING_BYTES);
            let message = match self.next_unless_idle().await {
                Some(Ok(message)) => message,
                Some(Err(Error::Capacity(_))) => return Err(too_long()),
                Some(Err(Error::Io(error))) if error.kind() == OVERDRAWN => return Err(too_long()),
                Some(Err(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake))) => {
                    return Ok(None);
                }
                Some(Err(Error::Protocol(cause))) => {
                    return Err(Dismissal::violation(cause.to_string()));
                }
                Some(Err(Error::Utf8(_))) => {
                    return Err(Dismissal::violation("a text is no UTF-8"));
                }
                Some(Err(_)) | None => return Ok(None),
            };
            if let Message::Pong(payload) = &message {
                self.meter.record_pong(payload);
            }
            let is_data = message.is_text() || message.is_binary();
            self.charge_overhead(message.len(), is_data).await;
            if is_data && message.len() > limit {
                return Err(too_long());
            } else if is_data {
                return Ok(Some(message.into_data()));
            }
        }
    }

    /// Gives `None` after [`IDLE_TIME`] of silence, which counts only while the server is reading.
    async fn next_unless_idle(&mut self) -> Option<Result<Message, Error>> {
        let mut since = Instant::now();
        loop {
            if let Ok(next) = timeout_at(since + IDLE_TIME, self.messages.next()).await {
                return next;
            }
            since = Some(self.meter.read().last_active).filter(|&active| active > since)?;
        }
    }

    async fn charge_overhead(&mut self, bytes: usize, is_data: bool) {
        let received = self.meter.read().received_bytes;
        let explained = received.min(self.charged + (HEAD_BYTES + bytes) as u64);
        // The last read may have brought the next messages too.
        self.charged = explained.max(received.saturating_sub(READ_BYTES as u64));
        if !is_data || self.charged > explained {
            self.overhead
                .throttle((self.charged - explained) as usize)
                .await;
        }
    }
}

impl Writer {
    /// Writes until the outbox has been dropped, and for a short while the rest of it.
    pub(super) async fn write(&mut self, queues: Queues, encoding: Encoding) -> Result<(), Error> {
        let kind = match encoding {
            Encoding::Json => Data::Text,
            _ => Data::Binary,
        };
        tokio::select! {
            written = self.drain(queues.main, queues.bulk, kind) => written,
            () = async { let _ = queues.released.await; sleep(LINGER).await } => Ok(()),
        }
    }

    async fn drain(
        &mut self,
        mut main: UnboundedReceiver<Queued>,
        mut bulk: UnboundedReceiver<Queued>,
        kind: Data,
    ) -> Result<(), Error> {
        loop {
            self.ping_if_due().await?;
            if main.is_empty() && bulk.is_empty() {
                self.sink.flush().await?;
            }
            let (message, _permit) = tokio::select! {
                biased;
                next = main.recv() => match next {
                    Some(next) => next,
                    None => return Ok(()),
                },
                Some(next) = bulk.recv() => next,
                () = sleep_until(self.ping_due) => continue,
            };
            let payload = message.payload().chain(message.tail);
            if self.deflates && kind == Data::Text && payload.remaining() > PLAIN_BYTES {
                self.write_deflated(payload).await?;
            } else {
                self.write_fragments(payload, kind).await?;
            }
        }
    }

    /// Each piece is a message, since a browser tells a page nothing of a fragment. So the page can
    /// tell a slow link from a dead one.
    async fn write_deflated(&mut self, mut rest: impl Buf) -> Result<(), Error> {
        while rest.has_remaining() {
            let plain = rest.copy_to_bytes(rest.remaining().min(FRAGMENT_BYTES));
            let mut piece = vec![u8::from(!rest.has_remaining())];
            piece.extend(compress_to_vec(&plain, DEFLATE_LEVEL));
            self.sink.feed(Message::Binary(piece.into())).await?;
            self.ping_if_due().await?;
            // This thread carries every match's turns too.
            yield_now().await;
        }
        Ok(())
    }

    async fn write_fragments(&mut self, mut rest: impl Buf, mut kind: Data) -> Result<(), Error> {
        loop {
            let fragment = rest.copy_to_bytes(rest.remaining().min(FRAGMENT_BYTES));
            let is_last = !rest.has_remaining();
            let frame = Frame::message(fragment, OpCode::Data(kind), is_last);
            self.sink.feed(Message::Frame(frame)).await?;
            if is_last {
                return Ok(());
            }
            kind = Data::Continue;
            self.ping_if_due().await?;
        }
    }

    async fn ping_if_due(&mut self) -> Result<(), Error> {
        let now = Instant::now();
        if now >= self.ping_due {
            self.ping_due = now + PING_PERIOD;
            self.sink.feed(Message::Ping(self.meter.ping())).await?;
        }
        Ok(())
    }
}
