//! Measures the stream under a WebSocket, and bounds what one message may take of it.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::Instant;

use crate::gateway::ConnectionMeter;
use crate::{ConnectionStats, locked};

/// How a read fails beyond its [allowance](Meter::allow).
pub(super) const OVERDRAWN: ErrorKind = ErrorKind::QuotaExceeded;

/// What is read from a WebSocket at a time. Each keeps a buffer of this size.
pub(super) const READ_BYTES: usize = 4 << 10;

/// One WebSocket's traffic and round trip, which its reader, its writer and the host share.
pub(super) struct Meter {
    address: SocketAddr,
    opened: Instant,
    readings: Mutex<Readings>,
}

#[derive(Clone, Copy)]
pub(super) struct Readings {
    sent_bytes: u64,
    pub(super) received_bytes: u64,
    /// The first byte that came, which has the type of the first message.
    pub(super) first_byte: Option<u8>,
    /// When the client last sent something, or took what had had to wait for it.
    pub(super) last_active: Instant,
    round_trip: Option<Duration>,
    allowance: usize,
}

impl Meter {
    pub(super) fn new(address: SocketAddr) -> Arc<Self> {
        let opened = Instant::now();
        let readings = Mutex::new(Readings {
            sent_bytes: 0,
            received_bytes: 0,
            first_byte: None,
            last_active: opened,
            round_trip: None,
            allowance: 0,
        });
        Arc::new(Self {
            address,
            opened,
            readings,
        })
    }

    pub(super) fn read(&self) -> Readings {
        *locked(&self.readings)
    }

    /// Lets so many more bytes be read. The WebSocket's own limit is fixed for its life, and does not
    /// count empty fragments.
    pub(super) fn allow(&self, bytes: usize) {
        locked(&self.readings).allowance = bytes;
    }

    /// The payload of a ping that is sent now.
    pub(super) fn ping(&self) -> Bytes {
        let micros = self.opened.elapsed().as_micros() as u64;
        Bytes::copy_from_slice(&micros.to_le_bytes())
    }

    /// A client that makes up its pongs falsifies only its own round trip.
    pub(super) fn record_pong(&self, payload: &[u8]) {
        let Ok(micros) = payload.try_into().map(u64::from_le_bytes) else {
            return;
        };
        let sent = Duration::from_micros(micros);
        if let Some(took) = self.opened.elapsed().checked_sub(sent) {
            let round_trip = &mut locked(&self.readings).round_trip;
            *round_trip = Some(round_trip.map_or(took, |before| (3 * before + took) / 4));
        }
    }
}

impl ConnectionMeter for Meter {
    fn stats(&self) -> ConnectionStats {
        let readings = self.read();
        ConnectionStats {
            address: self.address,
            round_trip: readings.round_trip.unwrap_or_default(),
            loss: 0.0,
            sent_bytes: readings.sent_bytes,
            received_bytes: readings.received_bytes,
        }
    }
}

/// A stream that reports to a [`Meter`].
pub(super) struct Metered {
    pub(super) stream: TokioIo<Upgraded>,
    meter: Arc<Meter>,
    is_blocked: bool,
}

impl Metered {
    pub(super) fn new(stream: Upgraded, meter: Arc<Meter>) -> Self {
        Self {
            stream: TokioIo::new(stream),
            meter,
            is_blocked: false,
        }
    }
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let allowance = self.meter.read().allowance;
        if allowance == 0 {
            return Poll::Ready(Err(OVERDRAWN.into()));
        }
        let most = allowance.min(READ_BYTES).min(buffer.remaining());
        let mut part = ReadBuf::new(buffer.initialize_unfilled_to(most));
        ready!(Pin::new(&mut self.stream).poll_read(context, &mut part))?;
        let bytes = part.filled().len();
        let mut readings = locked(&self.meter.readings);
        readings.first_byte = readings.first_byte.or(part.filled().first().copied());
        readings.received_bytes += bytes as u64;
        readings.allowance -= bytes;
        readings.last_active = Instant::now();
        buffer.advance(bytes);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Metered {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        let was_blocked = std::mem::replace(&mut self.is_blocked, written.is_pending());
        if let Poll::Ready(Ok(bytes)) = written {
            let mut readings = locked(&self.meter.readings);
            readings.sent_bytes += bytes as u64;
            if was_blocked {
                readings.last_active = Instant::now();
            }
        }
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
