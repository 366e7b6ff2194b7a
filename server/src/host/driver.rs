//! Joins a [`Match`] to its clients, its files and the clock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use phalanx_protocol::Dismissal;
use phalanx_replay::catch;

use super::clients::Clients;
use super::closing::Stop;
use super::entry::Entry;
use super::files::{Files, Logs};
use super::mailbox::{Mail, Mailbox};
use super::reports::Reports;
use super::supervisor::Supervisor;
use super::{MatchState, Shared, machine, match_thread, reload};
use crate::gateway::ClientEvent;
use crate::{ClientId, Command, Event, Job, Match, Output, post_game};

/// Mail gives way to a tick that is due once it has had this much time, and this many items. So
/// neither a flood starves the tick, nor an overloaded match its mail.
const MAIL_TIME: Duration = Duration::from_millis(2);
const MAIL_ITEMS: usize = 16;

/// How often the status of a busy match is published.
const STATUS_PERIOD: Duration = Duration::from_millis(200);
/// How long a status that is due waits for a wake-up that has another cause.
const STATUS_SLACK: Duration = Duration::from_millis(50);

/// Does the I/O of one live match. The loop that calls it is in [`match_thread`].
pub(super) struct Driver {
    shared: Arc<Shared>,
    entry: Arc<Entry>,
    pub(super) supervisor: Arc<Supervisor>,
    files: Files,
    reports: Reports,
    clients: Clients,
    mailbox: Arc<Mailbox>,
    unread: VecDeque<Mail>,
    status_due: Instant,
    stop: Option<Stop>,
}

impl Driver {
    /// Makes the match live. Clients are let in from now on, and are answered once it runs.
    pub(super) fn new(
        shared: &Arc<Shared>,
        entry: &Arc<Entry>,
        supervisor: Arc<Supervisor>,
        files: Files,
        hosted: &Match,
    ) -> Box<Self> {
        let mut driver = Self {
            supervisor,
            shared: shared.clone(),
            entry: entry.clone(),
            files,
            reports: Reports::of(&entry.folder),
            clients: Clients::default(),
            mailbox: Arc::default(),
            unread: VecDeque::new(),
            status_due: Instant::now(),
            stop: None,
        };
        driver.publish(hosted);
        let mut published = entry.lock();
        published.state = MatchState::Live;
        published.tick_rate = hosted.world().setup().tick_rate.into();
        published.mailbox = Some(driver.mailbox.clone());
        published.logs = Some(driver.files.logs.clone());
        Box::new(driver)
    }

    /// Tells the observer of the match, and executes the `early` outputs that its creation left.
    pub(super) fn start(&mut self, hosted: &mut Match, early: Vec<Output>) {
        self.shared.observer.opened(&self.entry.info());
        for output in early {
            self.execute(hosted, output);
        }
        self.execute_outputs(hosted);
        // An end or a suspension may have been asked for while the match had no mailbox.
        if self.entry.lock().is_end_wanted {
            self.command(hosted, Command::End);
        }
        if self.shared.registry.is_suspending(Duration::ZERO) {
            self.mailbox.post(Mail::Suspend);
        }
    }

    /// Reports the clients whose queues overflowed, and suspends a match whose backlog is too long.
    pub(super) fn enforce_limits(&mut self, hosted: &mut Match) {
        while self.stop.is_none()
            && let Some((client, dismissal)) = self.clients.pop_dropped()
        {
            hosted.handle_fault(Instant::now(), client, dismissal);
            self.execute_outputs(hosted);
        }
        if self.stop.is_none() && self.files.logs.exceed(self.shared.settings.backlog_bytes) {
            self.stop = Some(Stop::Backlog);
            self.suspend(hosted);
        }
    }

    /// When it is due, publishes the status, and ends a match that has outgrown its share of memory.
    pub(super) fn update_status(&mut self, hosted: &mut Match) {
        if Instant::now() < self.status_due {
            return;
        }
        let overdrawn = self.supervisor.memory.update(|_| hosted.memory());
        if let Some(cause) = overdrawn.filter(|_| hosted.end().is_none()) {
            tracing::error!(cause, "the match is ended");
            self.shared.counters.lock().cut_short_matches += 1;
            self.entry.lock().cut_short = Some(cause);
            self.command(hosted, Command::End);
        }
        self.publish(hosted);
    }

    /// Waits for mail or for the match's next timeout, and hands the match what has come.
    pub(super) fn read_mail(&mut self, hosted: &mut Match) {
        if self.stop.is_some() {
            return;
        }
        let status = self.status_due + STATUS_SLACK;
        let deadline = hosted.poll_timeout().map_or(status, |due| due.min(status));
        self.mailbox.collect(deadline, &mut self.unread);
        let enough = deadline.max(Instant::now() + MAIL_TIME);
        let mut read = 0;
        while self.stop.is_none()
            && (read < MAIL_ITEMS || Instant::now() < enough)
            && let Some(mail) = self.unread.pop_front()
        {
            self.dispatch(hosted, mail);
            self.execute_outputs(hosted);
            read += 1;
        }
        self.shared.heartbeat.yield_to_network();
    }

    /// Fails once the match has stopped, after publishing its last status.
    pub(super) fn check_running(&mut self, hosted: &Match) -> Result<(), Stop> {
        let Some(stop) = self.stop.take() else {
            return Ok(());
        };
        self.publish(hosted);
        Err(stop)
    }

    /// Has the match do what is due, and stores and sends the turn if that seals one.
    pub(super) fn handle_timeout(&mut self, hosted: &mut Match, now: Instant) {
        hosted.postpone_keyframes(self.files.logs.are_lagging());
        hosted.handle_timeout(now);
        self.execute_outputs(hosted);
    }

    /// Counts a tick that `took` so long, and executes what came of simulating it.
    pub(super) fn finish_tick(&mut self, hosted: &mut Match, took: Duration) {
        self.shared.counters.tick(took);
        self.shared.observer.ticked(hosted, took);
        self.execute_outputs(hosted);
    }

    /// Dismisses the remaining clients: for this reason, or else for that in the entry's state.
    pub(super) fn close(mut self, reason: Option<Dismissal>) -> Arc<Logs> {
        let mut published = self.entry.lock();
        published.mailbox = None;
        published.tokens = None;
        published.connections.clear();
        if let Some(status) = &mut published.status {
            status.clients = Vec::new();
        }
        drop(published);
        for mail in self.unread.drain(..).chain(self.mailbox.close()) {
            if let Mail::Client(client, ClientEvent::Opened(outbox)) = mail {
                self.clients.open(client, outbox);
            }
        }
        let dismissal = reason.or(self.entry.mailbox().err());
        self.clients
            .dismiss_all(dismissal.unwrap_or(Dismissal::NoMatch));
        self.files.logs.clone()
    }

    fn dispatch(&mut self, hosted: &mut Match, mail: Mail) {
        match mail {
            Mail::Client(client, event) => self.on_client_event(hosted, client, event),
            Mail::Command(command, reply) => {
                let outcome = hosted.handle_command(Instant::now(), command);
                self.execute_outputs(hosted);
                self.publish(hosted);
                // The caller may have given up.
                let _ = reply.send(outcome.map(|()| self.files.logs.clone()));
            }
            Mail::Done(Ok(done)) => hosted.handle_done(Instant::now(), done),
            Mail::Done(Err(panic)) => self.stop = Some(Stop::of_panic(panic)),
            Mail::Suspend => self.suspend(hosted),
            Mail::Reload(game, reply) => {
                let outcome = reload::try_out(hosted, &game);
                if outcome.is_ok() {
                    self.entry.lock().reloaded = Some(game);
                    self.stop = Some(Stop::Reload);
                    self.suspend(hosted);
                }
                let _ = reply.send(outcome);
            }
        }
    }

    fn on_client_event(&mut self, hosted: &mut Match, client: ClientId, event: ClientEvent) {
        let now = Instant::now();
        match event {
            ClientEvent::Opened(outbox) => self.clients.open(client, outbox),
            _ if !self.clients.has(client) => {}
            ClientEvent::Message(message, _permit) => hosted.handle_message(now, client, message),
            ClientEvent::Fault(dismissal) => hosted.handle_fault(now, client, dismissal),
            ClientEvent::Gone => {
                self.clients.close(client);
                hosted.handle_disconnect(now, client);
            }
        }
    }

    /// Gives a command of the host's own, which only a match that has already stopped refuses.
    fn command(&mut self, hosted: &mut Match, command: Command) {
        let _ = hosted.handle_command(Instant::now(), command);
        self.execute_outputs(hosted);
    }

    /// The match stops even if it refuses, since its files can be resumed at any moment.
    fn suspend(&mut self, hosted: &mut Match) {
        self.command(hosted, Command::Suspend);
        self.stop.get_or_insert(Stop::Suspended);
    }

    fn execute_outputs(&mut self, hosted: &mut Match) {
        while let Some(output) = hosted.poll_output() {
            self.execute(hosted, output);
        }
    }

    fn execute(&mut self, hosted: &Match, output: Output) {
        match output {
            Output::Store(store) => self.files.store(store),
            Output::Send { to, message } => self.clients.send(&to, &message),
            Output::View { to, view } => self.clients.send_view(&to, &view),
            Output::Close(client) => self.clients.close(client),
            Output::Hurry(client) => self.clients.unthrottle(client),
            Output::Job(job) => self.start_job(job),
            Output::Event(event) => self.on_event(hosted, &event),
        }
    }

    fn on_event(&mut self, hosted: &Match, event: &Event) {
        match event {
            Event::Closed => self.stop = Some(Stop::Closed),
            Event::Suspended => _ = self.stop.get_or_insert(Stop::Suspended),
            Event::Desync(report) => {
                if let Err(error) = self.reports.add(&self.entry.folder, &report.to_json()) {
                    self.shared.report_storage(&error);
                }
            }
            Event::Ended(_) => self.store_post_game(hosted),
            Event::Joined { .. } | Event::Left { .. } | Event::Phase(_) => {
                self.status_due = Instant::now();
            }
            _ => {}
        }
        self.shared.counters.event(event);
        self.shared.observer.event(hosted, event);
    }

    /// A match that is resumed after its end keeps its first file, which may have more chat by now.
    fn store_post_game(&self, hosted: &Match) {
        let path = self.entry.folder.post_game();
        if self.shared.settings.web.is_some()
            && !path.exists()
            && let Some(post_game) = hosted.post_game()
            && let Err(error) = post_game::store(&post_game, &path)
        {
            self.shared.report_storage(&error);
        }
    }

    fn publish(&mut self, hosted: &Match) {
        let now = Instant::now();
        self.status_due = now + STATUS_PERIOD;
        let status = hosted.status(now);
        let tokens = hosted.tokens();
        let connections = self.clients.connections();
        let mut published = self.entry.lock();
        published.status = Some(status);
        published.tokens = Some(tokens);
        published.connections = connections;
    }

    /// A thread of its own keeps one match's job from waiting behind another's. A match has only a
    /// few at a time.
    fn start_job(&self, job: Job) {
        let mailbox = self.mailbox.clone();
        let encodings = self.clients.encodings();
        let own_thread = thread::current().id();
        let run = move || {
            if job.is_for_spectators() && thread::current().id() != own_thread {
                machine::lower_priority();
            }
            let done = job.run();
            for encoding in encodings {
                done.encode_views(encoding);
            }
            done
        };
        let report = move || _ = mailbox.post(Mail::Done(catch(run)));
        match_thread::spawn_or_run("phalanx-job", report);
    }
}
