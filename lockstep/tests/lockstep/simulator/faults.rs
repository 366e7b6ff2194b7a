//! What goes wrong, and how often.

use std::time::Duration;

use phalanx_lockstep::Command;

use super::Simulation;
use super::client::Exit;

/// A client gives up a silent connection after this.
const SILENCE: Duration = Duration::from_secs(3);

impl Simulation {
    pub(super) fn inject_faults(&mut self) {
        if self.server.hosted.is_some() && !self.server.is_closed {
            self.inject_server_fault();
        }
        for client in 0..self.clients.len() {
            if !self.clients[client].is_done() {
                self.inject_client_fault(client);
            }
        }
    }

    fn inject_server_fault(&mut self) {
        let now = self.now;
        if self.rng.every(20) {
            self.server.crash = Some((self.rng.below(8), self.rng.percent(50)));
        } else if self.rng.every(120) {
            self.count("suspension");
            self.drive(|hosted| hosted.handle_command(now, Command::Suspend).unwrap());
        } else if self.rng.every(90) {
            self.count("frozen server");
            self.server.idle_until = self.after_up_to(8);
        } else if self.rng.every(120) {
            self.server.held_until = Some(self.after_up_to(10));
            self.drive(|hosted| drop(hosted.handle_command(now, Command::Pause)));
        }
    }

    fn inject_client_fault(&mut self, number: usize) {
        let until = self.after_up_to(55);
        let link = self.clients[number].link;
        let client = &mut self.clients[number];
        let (fault, severs) = if self.rng.every(60) {
            client.path.cut_until = until;
            ("partition", until > self.now + SILENCE)
        } else if self.rng.every(60) {
            client.idle_until = until;
            ("freeze", false)
        } else if self.rng.every(30) {
            ("reset", true)
        } else if self.rng.every(60) {
            client.slowness = Duration::from_millis([0, 60, 300][self.rng.below(3)]);
            ("slow processor", false)
        } else if self.rng.every(120) && self.may_be_succeeded(number) {
            let client = &mut self.clients[number];
            client.exit = Some(Exit::Killed);
            let token = client.token;
            let is_spectator = client.is_spectator;
            self.add_client(token, is_spectator);
            ("killed client", true)
        } else {
            return;
        };
        if let Some(link) = link.filter(|_| severs) {
            self.links[link].sever(&mut self.rng, self.now);
        }
        self.count(fault);
    }

    /// By the open invite, a successor might rightly take the seat of another who is away. And the
    /// hello of one that was never answered might yet arrive, and rightly be the later login.
    fn may_be_succeeded(&self, number: usize) -> bool {
        let client = &self.clients[number];
        client.is_spectator
            || (!self.server.settings.open_invite && client.replica.player().is_some())
    }
}
