//! Runs the `phalanx` binary in a scratch folder, and reads what it printed and wrote.
#![allow(clippy::new_without_default, reason = "a sandbox makes a folder")]

#[cfg(feature = "https")]
pub mod https;
pub mod patch;
pub mod race;
pub mod rights;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub use patch::patched_game;

/// How long a test waits for a condition. It only ends a test that hangs.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// A look at a file or a process is dear under Wine.
const POLL_PAUSE: Duration = Duration::from_millis(if cfg!(windows) { 25 } else { 5 });

/// Polls `condition` until it gives a value. Panics after [`PATIENCE`], naming `what`.
pub fn wait_for<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(POLL_PAUSE);
    }
}

/// Polls until `holds` is true. Panics after [`PATIENCE`], naming `what`.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// One test's folder, in which its processes run.
pub struct Sandbox {
    folder: TempDir,
    started: AtomicU32,
    program: PathBuf,
    environment: &'static [(&'static str, &'static str)],
}

impl Sandbox {
    /// A sandbox for the standard binary. Only the tests of the root package can find that.
    pub fn new() -> Self {
        let program = std::env::var_os("CARGO_BIN_EXE_phalanx");
        Self::of(program.expect("cargo runs this test").into(), &[])
    }

    /// A sandbox for another game's binary, which needs this environment.
    pub fn of(program: PathBuf, environment: &'static [(&'static str, &'static str)]) -> Self {
        Self {
            program,
            environment,
            folder: tempfile::tempdir().unwrap(),
            started: AtomicU32::new(0),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Starts `phalanx` with these arguments and environment variables, and with no others.
    pub fn start_with(&self, arguments: &[&str], environment: &[(&str, &str)]) -> Process {
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let stdout = self.path(&format!("{number}.out"));
        let stderr = self.path(&format!("{number}.err"));
        let child = Command::new(&self.program)
            .args(arguments)
            .env_remove("RUST_LOG")
            .env_remove("PHALANX_LOG_FORMAT")
            .envs(self.environment.iter().chain(environment).copied())
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        Process {
            child,
            stdout,
            stderr,
        }
    }

    /// Starts `phalanx LINE --json`. The line is split at spaces.
    pub fn start(&self, line: &str) -> Process {
        let arguments: Vec<&str> = line.split_whitespace().chain(["--json"]).collect();
        self.start_with(&arguments, &[])
    }

    /// Runs `phalanx LINE --json` to its end.
    pub fn run(&self, line: &str) -> Exit {
        self.start(line).wait()
    }

    /// Starts a server on a free port of loopback, and gives its invite.
    pub fn serve(&self, line: &str) -> (Process, String) {
        let (server, listening) = self.serve_at("127.0.0.1:0", line);
        (server, listening["invite"].as_str().unwrap().to_owned())
    }

    /// Starts a server on the folder `data`, and gives its `listening` event.
    pub fn serve_at(&self, address: &str, line: &str) -> (Process, Value) {
        let mut server = self.start(&format!("serve {line} --listen {address} --data data"));
        let listening = server.wait_for_event("listening");
        (server, listening)
    }

    /// Joins and waits for the seat, so that seats are taken in the order of the calls.
    pub fn join(&self, invite: &str, flags: &str) -> Process {
        let mut client = self.start(&format!("join {invite} {flags}"));
        client.wait_for_event("joined");
        client
    }

    /// Verifies the replay that a server's summary names, and gives its hashes.
    pub fn truth(&self, summary: &Value) -> Vec<String> {
        let replay = summary["replay"].as_str().unwrap();
        let arguments = ["replay", "verify", replay, "--hashes", "truth", "--json"];
        let verified = self.start_with(&arguments, &[]).wait().summary(0);
        assert_eq!(verified["hash"], summary["hash"]);
        assert_eq!(verified["complete"], true);
        self.hashes("truth")
    }

    /// Waits until a `--hashes` file has come to this tick.
    pub fn reach(&self, hashes: &str, tick: usize) {
        wait_until("a tick", || {
            self.seen(hashes).range(tick..).next().is_some()
        });
    }

    /// The hashes in a `--hashes` file that may have gaps. Asserts that its ticks rise.
    pub fn seen(&self, name: &str) -> BTreeMap<usize, String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        let pairs = whole_lines(&text).map(|line| line.split_once(' ').unwrap());
        let pairs = Vec::from_iter(pairs.map(|(tick, hash)| (tick.parse().unwrap(), hash.into())));
        assert!(pairs.is_sorted_by(|a, b| a.0 < b.0), "{text}");
        BTreeMap::from_iter(pairs)
    }

    /// The hashes in a `--hashes` file so far, by tick. Asserts that each tick is there once.
    pub fn hashes(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        let parse = |(tick, line): (usize, &str)| {
            let hash = line
                .strip_prefix(&format!("{tick} "))
                .expect("the ticks count up from 0");
            assert!(
                hash.len() == 16 && hash.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
            );
            hash.to_owned()
        };
        whole_lines(&text).enumerate().map(parse).collect()
    }

    /// The records in a `--dump` file.
    pub fn dump(&self, name: &str) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.path(name)).unwrap())
    }
}

/// A running `phalanx`. Dropping it kills it.
pub struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    /// The first JSON line with this `event`.
    pub fn wait_for_event(&mut self, name: &str) -> Value {
        wait_for(name, || {
            let exited = self.child.try_wait().unwrap().is_some();
            let lines = json_lines(&fs::read_to_string(&self.stdout).unwrap());
            let event = lines.into_iter().find(|line| line["event"] == name);
            assert!(
                event.is_some() || !exited,
                "it exited before {name:?}: {}",
                self.log()
            );
            event
        })
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    pub fn wait_for_log(&self, text: &str) {
        wait_until(text, || self.log().contains(text));
    }

    /// Sends a signal, such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        signal(name, &self.child.id().to_string());
    }

    /// Sends a signal to the processes that it has started.
    #[cfg(target_os = "linux")]
    pub fn signal_children(&self, name: &str) {
        let is_child = |id: &String| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            status.contains(&format!("\nPPid:\t{}\n", self.child.id()))
        };
        let entries = fs::read_dir("/proc").unwrap();
        let ids = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        signal(name, &Vec::from_iter(ids.filter(is_child)).join(" "));
    }

    /// Waits for the end, and gives the exit status.
    pub fn status(&mut self) -> i32 {
        let status = wait_for("a process to exit", || self.child.try_wait().unwrap());
        status
            .code()
            .unwrap_or_else(|| panic!("{status}: {}", self.log()))
    }

    /// Waits for the end, and asserts that it was no panic.
    pub fn wait(mut self) -> Exit {
        let status = self.status();
        let log = self.log();
        assert!(!log.contains("panicked"), "{log}");
        Exit {
            status,
            stdout: fs::read_to_string(&self.stdout).unwrap(),
            log,
        }
    }
}

#[cfg(unix)]
fn signal(name: &str, ids: &str) {
    let kill = format!("kill -s {name} {ids}");
    let status = Command::new("sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success());
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The status and the output of a process that has ended.
#[derive(Debug)]
pub struct Exit {
    pub status: i32,
    pub stdout: String,
    pub log: String,
}

impl Exit {
    /// The JSON lines with this `event`.
    pub fn events(&self, name: &str) -> Vec<Value> {
        json_lines(&self.stdout)
            .into_iter()
            .filter(|line| line["event"] == name)
            .collect()
    }

    /// Asserts the status and that the last line is the summary, and gives that.
    #[track_caller]
    pub fn summary(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{self:#?}");
        let last = json_lines(&self.stdout).pop().unwrap_or_default();
        assert_eq!(last["event"], "finished", "{self:#?}");
        last
    }

    /// Asserts status 2, with no result and with a message that names `cause`.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.status == 2 && self.stdout.is_empty(), "{self:#?}");
        assert!(self.log.contains(cause), "no {cause:?} in {:?}", self.log);
    }
}

/// Leaves out an unfinished last line, which a running process may be in the middle of.
fn whole_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n')
        .filter_map(|line| line.strip_suffix('\n'))
}

pub fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    whole_lines(text).map(parse).collect()
}
