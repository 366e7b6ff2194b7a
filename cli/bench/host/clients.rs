//! The process that holds the clients, so that their memory and processor time are not the server's.
//!
//! It is this program again. Each line of its input is a role with an invite to join, or is empty
//! and asks what it has used. It ends with its input, so it never outlives the server.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use clap::ValueEnum;
use phalanx_client::{Client, ClientError, Event, Thin};
use phalanx_protocol::Invite;
use serde::{Deserialize, Serialize};

use super::BOT;
use super::listener::{Listener, answer_all};
use super::report::Usage;
use crate::cli::Failure;
use crate::cli::hosting::raise_file_limit;
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::logging::LogFormat;
use crate::cli::options::{NetworkOptions, start_network_with};

/// How long the process may take to answer or to end: longer than a client tries to connect.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// What a client does in its match.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    /// The client takes a seat as a replica, and simulates nothing.
    Listener,
    /// The client takes a seat as a thin client, which a bot plays.
    ThinPlayer,
    ThinSpectator,
}

/// The server's handle on the process of the clients.
pub(super) struct Clients {
    process: Child,
    answers: Receiver<String>,
}

impl Clients {
    pub(super) fn start(network: &NetworkOptions, logs: LogFormat) -> Result<Self, Failure> {
        let logs = logs.to_possible_value().expect("none is skipped");
        let spawned = std::env::current_exe().and_then(|program| {
            Command::new(program)
                .args(["bench", "host", "--as-clients"])
                .args(["--log-format", logs.get_name()])
                .args((!network.segmentation_offload()).then_some("--no-segmentation-offload"))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
        });
        let mut process = spawned.map_err(Failure::system("start the clients"))?;
        let output = BufReader::new(process.stdout.take().expect("it was piped"));
        let (sender, answers) = mpsc::channel();
        let clients = Self { process, answers };
        let mut lines = output.lines().map_while(Result::ok);
        let forward = move || lines.try_for_each(|line| sender.send(line));
        spawn("start the clients", forward)?;
        Ok(clients)
    }

    /// Returns when the client is connected.
    pub(super) fn join(&mut self, role: Role, invite: &Invite) -> Result<(), Failure> {
        let line = serde_json::json!([role, invite.to_string()]);
        self.ask(&line.to_string()).map(drop)
    }

    pub(super) fn usage(&mut self) -> Result<Usage, Failure> {
        self.ask("")
    }

    /// Ends the process, and fails if any client did.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        drop(self.process.stdin.take());
        while self.answer()?.is_some() {}
        match self.process.wait() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(failure(&format!("ended ({status})"))),
            Err(cause) => Err(Failure::System("wait for the clients", cause)),
        }
    }

    fn ask(&mut self, line: &str) -> Result<Usage, Failure> {
        let input = self.process.stdin.as_mut().expect("it is not finished");
        // If the process has ended, no answer comes.
        let _ = writeln!(input, "{line}");
        match self.answer()? {
            Some(answer) => serde_json::from_str(&answer).map_err(|_| failure("gave no report")),
            None => self.finish().and(Err(failure("ended early"))),
        }
    }

    /// The process's next line, or `None` once it has ended.
    fn answer(&mut self) -> Result<Option<String>, Failure> {
        match self.answers.recv_timeout(LONGEST_SILENCE) {
            Err(RecvTimeoutError::Timeout) => {
                // The process may have ended just now.
                let _ = self.process.kill();
                Err(failure("stopped answering"))
            }
            answer => Ok(answer.ok()),
        }
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        // An error here would hide the failure that caused the early drop.
        let _ = self.finish();
    }
}

fn failure(what: &str) -> Failure {
    Failure::Finding(format!("the clients' process {what}"))
}

/// The body of the clients' process.
pub(super) fn execute(options: &NetworkOptions) -> Result<(), Failure> {
    // Ctrl-C reaches both processes, and the server then takes a last reading.
    let _interrupt = Interrupt::catch()?;
    raise_file_limit();
    let network = start_network_with(1)?;
    let game = phalanx_game::standard();
    let (joiners, joined) = mpsc::channel();
    let answering = spawn("start the clients", || answer_all(joined))?;
    let mut thin_clients = Vec::new();
    let offload = options.segmentation_offload();
    for line in io::stdin().lines().map_while(Result::ok) {
        match read_request(&line)? {
            Some((Role::Listener, invite)) => {
                // If the others have failed, their thread says why.
                let _ = joiners.send(Listener::join(network.handle(), &invite, &game, offload)?);
            }
            Some((role, invite)) => {
                let mut settings = options.client_settings();
                settings.thin.bot = (role == Role::ThinPlayer).then(|| BOT.to_owned());
                let client = Client::join_thin(network.handle(), &invite, Some(&game), &settings)?;
                thin_clients.push(spawn("start a client", || follow(client))?);
            }
            None => {
                for ended in thin_clients.extract_if(.., |thread| thread.is_finished()) {
                    ended.join().expect("the clients do not panic")?;
                }
            }
        }
        let usage = serde_json::to_string(&Usage::now()).expect("it is plain data");
        if answering.is_finished() || writeln!(io::stdout(), "{usage}").is_err() {
            break;
        }
    }
    drop(joiners);
    Ok(answering.join().expect("the clients do not panic")?)
}

fn read_request(line: &str) -> Result<Option<(Role, Invite)>, Failure> {
    if line.is_empty() {
        return Ok(None);
    }
    let (role, invite): (Role, String) = serde_json::from_str(line).map_err(Failure::usage)?;
    Ok(Some((role, invite.parse().map_err(Failure::usage)?)))
}

/// Runs a real thin client until its match ends.
fn follow(mut client: Client<Thin>) -> Result<(), ClientError> {
    while !matches!(client.poll(PATIENCE)?, Some(Event::Ended { .. })) {}
    client.leave();
    Ok(())
}

fn spawn<T: Send + 'static>(
    what: &'static str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>, Failure> {
    let thread = thread::Builder::new().spawn(work);
    thread.map_err(Failure::system(what))
}
