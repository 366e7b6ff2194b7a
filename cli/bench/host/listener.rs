//! Clients that cost the server what real ones do, but take each hash from the next turn.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use phalanx_client::{ClientError, Connection};
use phalanx_protocol::limits::REPORT_HASHES;
use phalanx_protocol::{ClientMessage, Hello, Invite, Report, Request, ServerMessage};
use phalanx_sim::Game;
use tokio::runtime::Handle;

/// The time between two reports, as for a replica.
const REPORT_PERIOD: Duration = Duration::from_millis(100);

/// Real clients do not report in step, so each period is cut into this many parts.
const SHIFTS: usize = 20;

pub(super) struct Listener {
    connection: Connection,
    report: Report,
}

impl Listener {
    pub(super) fn join(
        tokio: &Handle,
        invite: &Invite,
        game: &Game,
        segmentation_offload: bool,
    ) -> Result<Self, ClientError> {
        let mut connection = Connection::open(tokio, invite, segmentation_offload)?;
        let hello = Hello::replica(game, invite.token, invite.token.secret);
        connection.send(&ClientMessage::Hello(hello))?;
        connection.send(&ClientMessage::Request(Request::Ready(true)))?;
        Ok(Self {
            connection,
            report: Report::default(),
        })
    }

    fn answer(&mut self) -> Result<(), ClientError> {
        let report = &mut self.report;
        while report.hashes.len() < REPORT_HASHES
            && let Some(message) = self.connection.receive(Duration::ZERO)?
        {
            match message {
                ServerMessage::Dismissed(dismissal) => {
                    return Err(ClientError::Dismissed(dismissal));
                }
                ServerMessage::Transfer(transfer) => {
                    enter(report, transfer.round);
                    report.first = transfer.tick;
                    report.received = transfer.tick;
                }
                ServerMessage::Chunk { round, bytes } if round >= report.round => {
                    enter(report, round);
                    report.loaded += bytes.len() as u64;
                }
                ServerMessage::Turn(turn) if turn.follows(report.received) => {
                    report.received = turn.tick;
                    report.hashes.push(turn.previous_hash);
                }
                _ => {}
            }
        }
        let message = ClientMessage::Report(report.clone());
        report.first = report.received;
        report.hashes.clear();
        self.connection.send(&message)
    }
}

/// A chunk may overtake its transfer, so either may begin a round.
fn enter(report: &mut Report, round: u32) {
    if round != report.round {
        *report = Report {
            round,
            ..Report::default()
        };
    }
}

/// Answers for every listener that has `joined`, until that channel closes.
pub(super) fn answer_all(joined: Receiver<Listener>) -> Result<(), ClientError> {
    let mut listeners = Vec::new();
    let mut due = Instant::now();
    for shift in (0..SHIFTS).cycle() {
        loop {
            match joined.try_recv() {
                Ok(listener) => listeners.push(listener),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
        }
        for listener in listeners.iter_mut().skip(shift).step_by(SHIFTS) {
            listener.answer()?;
        }

        let now = Instant::now();
        due = (due + REPORT_PERIOD / SHIFTS as u32).max(now);
        thread::sleep(due - now);
    }
    Ok(())
}
