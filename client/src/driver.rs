//! Moves messages between a client's logic and its source, for `Session` and `Client` alike.

use std::time::Instant;

use crate::{ClientError, Event, Logic, Outage, Source, SourceEvent};

/// The most messages that are handed to the logic before it takes its next step.
const MESSAGES_PER_STEP: usize = 4096;

pub(crate) struct Driver<L, S: ?Sized> {
    pub(crate) logic: L,
    pub(crate) source: Box<S>,
    /// What has cut the logic off from its match. It waits until the logic has used all that came before.
    failure: Option<ClientError>,
}

impl<L: Logic, S: Source + ?Sized> Driver<L, S> {
    pub(crate) fn new(logic: L, source: Box<S>) -> Self {
        Self {
            logic,
            source,
            failure: None,
        }
    }

    /// Receives what has arrived, lets the logic do one piece of work, and sends what it has to say.
    pub(crate) fn step(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.failure.is_none() {
            self.failure = self.receive_all(now).err();
        }
        let event = self.logic.advance(now)?;
        self.flush();
        Ok(event)
    }

    /// Reports the failure, for an owner whose logic has run out of work. After the end none matters.
    pub(crate) fn check(&mut self) -> Result<(), ClientError> {
        match self.failure.take() {
            Some(failure) if self.logic.end().is_none() => Err(failure),
            _ => Ok(()),
        }
    }

    fn receive_all(&mut self, now: Instant) -> Result<(), ClientError> {
        for _ in 0..MESSAGES_PER_STEP {
            if self.logic.is_full() || !self.receive(now)? {
                break;
            }
        }
        Ok(())
    }

    /// Hands the logic one event of the source, and returns whether there was one.
    pub(crate) fn receive(&mut self, now: Instant) -> Result<bool, ClientError> {
        let received = self.source.receive(now, self.logic.needs_server())?;
        match received {
            Some(SourceEvent::Connected) => self.logic.handle_connected(now),
            Some(SourceEvent::Message(message)) => self.logic.handle_message(now, message)?,
            Some(SourceEvent::Disconnected) => self.logic.handle_disconnected(),
            None => return Ok(false),
        }
        Ok(true)
    }

    /// Sends what the logic has to say. What the source has no room for stays with the logic.
    pub(crate) fn flush(&mut self) {
        while self.source.can_send()
            && let Some(message) = self.logic.poll_transmit()
        {
            if let Err(error) = self.source.send(message) {
                self.failure.get_or_insert(error);
            }
        }
    }

    /// Tells the server that the client leaves.
    pub(crate) fn leave(&mut self) {
        self.logic.leave();
        self.flush();
    }

    /// The source's outage, unless the logic has all of the match and so does not miss the server.
    pub(crate) fn outage(&self) -> Option<&Outage> {
        self.source.outage().filter(|_| self.logic.needs_server())
    }
}
