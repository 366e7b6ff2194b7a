//! The process that holds the clients, so that their memory and processor time are not the server's.
//!
//! It is this program again. Each line of its input is an invite to join, or is empty and asks what
//! it has used. It ends with its input, so it never outlives the server.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use phalanx_protocol::Invite;

use super::figures::Usage;
use super::listener::{Listener, answer_all};
use crate::failure::Failure;
use crate::hosting::raise_file_limit;
use crate::interrupt::Interrupt;
use crate::options::NetworkOptions;

/// The server's end.
pub(super) struct Clients {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Clients {
    pub(super) fn start(network: &NetworkOptions) -> Result<Self, Failure> {
        let spawned = std::env::current_exe().and_then(|program| {
            Command::new(program)
                .args(["bench", "host", "--as-clients"])
                .args((!network.segmentation_offload()).then_some("--no-segmentation-offload"))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
        });
        let mut process = spawned.map_err(Failure::system("start the clients"))?;
        let answers = BufReader::new(process.stdout.take().expect("it was piped"));
        Ok(Self { process, answers })
    }

    /// Returns when the client is connected.
    pub(super) fn join(&mut self, invite: &Invite) -> Result<(), Failure> {
        self.ask(&invite.to_string()).map(drop)
    }

    pub(super) fn usage(&mut self) -> Result<Usage, Failure> {
        self.ask("")
    }

    fn ask(&mut self, line: &str) -> Result<Usage, Failure> {
        let input = self.process.stdin.as_mut().expect("it was piped");
        let mut answer = String::new();
        (writeln!(input, "{line}").and_then(|()| self.answers.read_line(&mut answer)))
            .ok()
            .and_then(|_| serde_json::from_str(&answer).ok())
            // The process has said why, on the standard error that both share.
            .ok_or_else(|| Failure::Finding("the clients have failed".to_owned()))
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        // Waiting closes its input first. If it fails, there is nothing left to wait for.
        let _ = self.process.wait();
    }
}

/// The clients' end.
pub(super) fn execute(options: &NetworkOptions) -> Result<(), Failure> {
    // Ctrl-C reaches both processes, and the server then takes a last reading.
    let _interrupt = Interrupt::catch()?;
    raise_file_limit();
    let (network, game) = (options.start_with(1)?, phalanx_game::standard());
    let (joiners, joined) = mpsc::channel();
    let answering = thread::Builder::new().spawn(|| answer_all(joined));
    let answering = answering.map_err(Failure::system("start the clients"))?;
    for line in io::stdin().lines().map_while(Result::ok) {
        if !line.is_empty() {
            let invite = (line.parse::<Invite>()).map_err(|it| Failure::Bench(it.to_string()))?;
            let offload = options.segmentation_offload();
            // If the others have failed, their thread says why.
            let _ = joiners.send(Listener::join(network.handle(), &invite, &game, offload)?);
        }
        let usage = serde_json::to_string(&Usage::now()).expect("it is plain data");
        if answering.is_finished() || writeln!(io::stdout(), "{usage}").is_err() {
            break;
        }
    }
    drop(joiners);
    Ok(answering.join().expect("the clients do not panic")?)
}
