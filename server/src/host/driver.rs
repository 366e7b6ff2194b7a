//! Joins a [`Match`] to its clients, its files and the clock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use phalanx_protocol::Dismissal;

use super::clients::Clients;
use super::entry::Entry;
use super::files::{Files, Logs};
use super::mailbox::{Mail, Mailbox};
use super::reports::Reports;
use super::supervisor::Supervisor;
use super::{MatchState, Shared, life, machine};
use crate::door::{Arrival, Content};
use crate::{Command, Event, Job, Match, Output};
use phalanx_replay::catch;

/// Mail gives way to a tick that is due once it has had this much time, and this many items. So
/// neither a flood starves the tick, nor an overloaded match its mail.
const MAIL_TIME: Duration = Duration::from_millis(2);
const MAIL_ITEMS: usize = 16;

/// How often the status of a busy match is published.
const STATUS_PERIOD: Duration = Duration::from_millis(200);
/// How long a status that is due waits for a wake-up that has another cause.
const STATUS_SLACK: Duration = Duration::from_millis(50);

/// Why a match no longer runs.
#[derive(PartialEq)]
pub(super) enum Stop {
    Closed,
    Suspended,
    /// It is suspended until the disk has taken its backlog.
    Backlog,
    /// Its last turn cannot be finished, for this cause, so it ends before that.
    Unfinished(String),
    Failed(String),
    /// It cannot be resumed, and its files stay as they are.
    Unreadable(String),
}

impl Stop {
    /// A world unwinds when it is halted, as well as when it panics.
    pub(super) fn after_unwinding(supervisor: &Supervisor, panic: String) -> Self {
        match supervisor.cause() {
            Some(cause) => Self::Unfinished(cause.to_owned()),
            None => Self::Failed(panic),
        }
    }
}

pub(super) struct Driver {
    shared: Arc<Shared>,
    entry: Arc<Entry>,
    supervisor: Arc<Supervisor>,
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
        supervisor: &Arc<Supervisor>,
        files: Files,
        hosted: &Match,
    ) -> Box<Self> {
        let mut driver = Self {
            supervisor: supervisor.clone(),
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
        let mut view = entry.view();
        view.state = MatchState::Live;
        view.tick_rate = hosted.world().setup().tick_rate.into();
        view.mailbox = Some(driver.mailbox.clone());
        view.logs = Some(driver.files.logs.clone());
        Box::new(driver)
    }

    /// Attends to the match until it has a turn to simulate, and gives the time at which that tick
    /// began; or until it stops. `early` are outputs that were taken from it before.
    pub(super) fn begin(
        &mut self,
        hosted: &mut Match,
        early: Vec<Output>,
    ) -> Result<Instant, Stop> {
        self.shared.observer.opened(&self.entry.info());
        early.into_iter().for_each(|it| self.obey(hosted, it));
        self.carry_out(hosted);
        // Either may have been asked for while the match had no mailbox.
        if self.entry.watch.is_end_wanted() {
            self.end(hosted);
        }
        if self.shared.registry.is_suspending(Duration::ZERO) {
            self.mailbox.post(Mail::Suspend);
        }
        self.attend(hosted)
    }

    /// The same after a tick, which `took` so long.
    pub(super) fn go_on(&mut self, hosted: &mut Match, took: Duration) -> Result<Instant, Stop> {
        self.shared.counters.tick(took);
        self.shared.observer.ticked(hosted, took);
        self.carry_out(hosted);
        self.attend(hosted)
    }

    fn attend(&mut self, hosted: &mut Match) -> Result<Instant, Stop> {
        loop {
            self.mind_limits(hosted);
            if Instant::now() >= self.status_due {
                self.mind_memory(hosted);
                self.publish(hosted);
            }
            if self.stop.is_none() {
                self.read_mail(hosted);
                self.shared.pulse.give_way();
            }
            if let Some(stop) = self.stop.take() {
                self.publish(hosted);
                return Err(stop);
            }
            hosted.postpone_keyframes(self.files.logs.are_burdened());
            let began = Instant::now();
            // A turn is stored and sent before it is simulated, so clients work on it at the same time.
            hosted.handle_timeout(began);
            self.carry_out(hosted);
            if hosted.has_sealed_turn() {
                return Ok(began);
            }
        }
    }

    /// Sends away whoever is still here: for this reason, or else for that in the entry's state.
    pub(super) fn close(mut self, reason: Option<Dismissal>) -> Arc<Logs> {
        let mut view = self.entry.view();
        (view.mailbox, view.tokens, view.links) = Default::default();
        if let Some(status) = &mut view.status {
            status.clients = Vec::new();
        }
        drop(view);
        for mail in self.unread.drain(..).chain(self.mailbox.close()) {
            if let Mail::Arrival(arrival) = mail
                && let Content::Opened(outbox) = arrival.content
            {
                self.clients.open(arrival.client, outbox);
            }
        }
        let dismissal = reason.or(self.entry.mailbox().err());
        self.clients
            .dismiss_all(dismissal.unwrap_or(Dismissal::NoMatch));
        self.files.logs.clone()
    }

    /// Waits for mail or for the match's next timeout, and hands over what has come.
    fn read_mail(&mut self, hosted: &mut Match) {
        let status = self.status_due + STATUS_SLACK;
        let deadline = hosted.poll_timeout().map_or(status, |due| due.min(status));
        self.mailbox.collect(deadline, &mut self.unread);
        let enough = deadline.max(Instant::now() + MAIL_TIME);
        let mut read = 0;
        while self.stop.is_none()
            && (read < MAIL_ITEMS || Instant::now() < enough)
            && let Some(mail) = self.unread.pop_front()
        {
            self.hand_over(hosted, mail);
            self.carry_out(hosted);
            read += 1;
        }
    }

    /// Ends a match that has outgrown its share.
    fn mind_memory(&mut self, hosted: &mut Match) {
        let overdrawn = self.supervisor.memory.update(|_| hosted.memory());
        if let Some(cause) = overdrawn.filter(|_| hosted.end().is_none()) {
            tracing::error!(cause, "the match is ended");
            self.shared.counters.cut_short();
            self.entry.view().cut_short = Some(cause);
            self.end(hosted);
        }
    }

    /// It is refused only by a match that has stopped.
    fn end(&mut self, hosted: &mut Match) {
        let _ = hosted.handle_command(Instant::now(), Command::End);
        self.carry_out(hosted);
    }

    fn mind_limits(&mut self, hosted: &mut Match) {
        while self.stop.is_none()
            && let Some((client, dismissal)) = self.clients.pop_dropped()
        {
            hosted.handle_fault(Instant::now(), client, dismissal);
            self.carry_out(hosted);
        }
        if self.stop.is_none() && self.files.logs.exceed(self.shared.settings.backlog_bytes) {
            self.stop = Some(Stop::Backlog);
            self.suspend(hosted);
        }
    }

    fn hand_over(&mut self, hosted: &mut Match, mail: Mail) {
        let now = Instant::now();
        match mail {
            Mail::Arrival(arrival) => self.hand_over_arrival(hosted, now, arrival),
            Mail::Command(command, reply) => {
                let outcome = hosted.handle_command(now, command);
                self.carry_out(hosted);
                self.publish(hosted);
                // The asker may have given up.
                let _ = reply.send(outcome.map(|()| self.files.logs.clone()));
            }
            Mail::Done(Ok(done)) => hosted.handle_done(now, done),
            Mail::Done(Err(panic)) => self.stop = Some(Stop::Failed(panic)),
            Mail::Suspend => self.suspend(hosted),
        }
    }

    fn hand_over_arrival(&mut self, hosted: &mut Match, now: Instant, arrival: Arrival) {
        let client = arrival.client;
        match arrival.content {
            Content::Opened(outbox) => self.clients.open(client, outbox),
            _ if !self.clients.has(client) => {}
            Content::Message(message) => hosted.handle_message(now, client, message),
            Content::Fault(dismissal) => hosted.handle_fault(now, client, dismissal),
            Content::Gone => {
                self.clients.close(client);
                hosted.handle_disconnect(now, client);
            }
        }
    }

    /// Its files can be resumed at any moment, so it stops even if it refuses.
    fn suspend(&mut self, hosted: &mut Match) {
        let _ = hosted.handle_command(Instant::now(), Command::Suspend);
        self.carry_out(hosted);
        self.stop.get_or_insert(Stop::Suspended);
    }

    fn carry_out(&mut self, hosted: &mut Match) {
        while let Some(output) = hosted.poll_output() {
            self.obey(hosted, output);
        }
    }

    fn obey(&mut self, hosted: &Match, output: Output) {
        match output {
            Output::Store(store) => self.files.store(store),
            Output::Send { to, message } => self.clients.send(&to, &message),
            Output::View { to, view } => self.clients.send_view(&to, &view),
            Output::Close(client) => self.clients.close(client),
            Output::Hurry(client) => self.clients.hurry(client),
            Output::Job(job) => self.start_job(job),
            Output::Event(event) => self.note(hosted, &event),
        }
    }

    fn note(&mut self, hosted: &Match, event: &Event) {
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

    /// A match that is resumed after its end keeps the first, which may have more chat by now.
    fn store_post_game(&self, hosted: &Match) {
        let path = self.entry.folder.post_game();
        if self.shared.settings.web.is_some()
            && !path.exists()
            && let Some(Err(error)) = hosted
                .post_game()
                .map(|it| crate::post_game::store(&it, &path))
        {
            self.shared.report_storage(&error);
        }
    }

    fn publish(&mut self, hosted: &Match) {
        let now = Instant::now();
        self.status_due = now + STATUS_PERIOD;
        let status = hosted.status(now);
        let tokens = hosted.tokens();
        let links = self.clients.links();
        let mut view = self.entry.view();
        view.status = Some(status);
        view.tokens = Some(tokens);
        view.links = links;
    }

    /// A thread of its own keeps one match's job from waiting behind another's. A match has only a
    /// few at a time.
    fn start_job(&self, job: Job) {
        let mailbox = self.mailbox.clone();
        let encodings = self.clients.encodings();
        let match_thread = thread::current().id();
        let run = move || {
            if job.is_for_spectators() && thread::current().id() != match_thread {
                machine::lower_priority();
            }
            let done = job.run();
            encodings.into_iter().for_each(|it| done.encode_views(it));
            done
        };
        let thread = thread::Builder::new().name("phalanx-job".to_owned());
        life::on_a_thread(thread, move || _ = mailbox.post(Mail::Done(catch(run))));
    }
}
