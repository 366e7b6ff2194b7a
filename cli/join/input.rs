//! Lines on standard input, as chat and commands.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use phalanx_protocol::limits::{CHAT_BYTES, NAME_BYTES};
use phalanx_protocol::{Audience, Line, Name, Request};

pub(super) const HELP: &str = "a line is chat to all; the commands are /ally TEXT, /team NUMBER, \
    /name NAME, /ready, /unready, /pause, /resume, /resign, /seats, /quit and /help";

/// Of a longer line only this much is kept, which is enough to refuse it.
const LINE_BYTES: u64 = 4 * CHAT_BYTES as u64;

/// What a line asks for.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Input {
    Request(Request),
    Seats,
    Help,
    Quit,
    /// The line asks for nothing that can be done, for this reason.
    Mistake(String),
}

/// Reads standard input on a thread that ends with it, or with the process.
pub(super) fn listen() -> Option<Receiver<Input>> {
    let (sender, typed) = mpsc::sync_channel(1);
    let reader = thread::Builder::new().name("phalanx-input".to_owned());
    let spawned = reader.spawn(move || read(&sender));
    spawned.is_ok().then_some(typed)
}

fn read(sender: &SyncSender<Input>) {
    if !background::prepare() {
        return;
    }
    let mut input = io::stdin().lock();
    loop {
        match next_line(&mut input) {
            Ok(Some(line)) => {
                if parse(&line).is_some_and(|typed| sender.send(typed).is_err()) {
                    return;
                }
            }
            Err(error) if background::wait_out(&error) => {}
            Ok(None) | Err(_) => return,
        }
    }
}

fn next_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let bytes = input.take(LINE_BYTES).read_until(b'\n', &mut line)?;
    if bytes as u64 == LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok((bytes > 0).then(|| String::from_utf8_lossy(&line).into_owned()))
}

/// A process that reads its terminal from the background is stopped, and its match would go on
/// without it. With that signal blocked the read fails instead, and is tried again later.
#[cfg(unix)]
mod background {
    use std::io::{self, IsTerminal};
    use std::time::Duration;

    use nix::errno::Errno;
    use nix::sys::signal::{SigSet, Signal};

    pub(super) fn prepare() -> bool {
        SigSet::from(Signal::SIGTTIN).thread_block().is_ok()
    }

    pub(super) fn wait_out(error: &io::Error) -> bool {
        std::thread::sleep(Duration::from_millis(500));
        error.raw_os_error() == Some(Errno::EIO as i32) && io::stdin().is_terminal()
    }
}

#[cfg(not(unix))]
mod background {
    pub(super) fn prepare() -> bool {
        true
    }

    pub(super) fn wait_out(_: &std::io::Error) -> bool {
        false
    }
}

fn parse(line: &str) -> Option<Input> {
    let line = line.trim();
    let typed = match line.strip_prefix('/') {
        _ if line.is_empty() => return None,
        Some(escaped) if escaped.starts_with('/') => chat(Audience::All, escaped),
        Some(command) => {
            let (word, rest) = command
                .split_once(char::is_whitespace)
                .unwrap_or((command, ""));
            parse_command(word, rest.trim())
        }
        None => chat(Audience::All, line),
    };
    Some(typed.unwrap_or_else(Input::Mistake))
}

fn parse_command(word: &str, rest: &str) -> Result<Input, String> {
    let request = match (word, rest.is_empty()) {
        ("ally", false) => return chat(Audience::Team, rest),
        ("team", _) => Request::Team(
            rest.parse()
                .map_err(|_| "/team takes a number; /ally speaks to the team")?,
        ),
        ("name", false) => Request::Name(
            Name::new(rest).map_err(|_| format!("a name has at most {NAME_BYTES} bytes"))?,
        ),
        ("ready", true) => Request::Ready(true),
        ("unready", true) => Request::Ready(false),
        ("pause", true) => Request::Pause,
        ("resume", true) => Request::Resume,
        ("resign", true) => Request::Resign,
        ("seats", true) => return Ok(Input::Seats),
        ("quit", true) => return Ok(Input::Quit),
        ("help", _) => return Ok(Input::Help),
        _ => return Err(format!("that is no command: {HELP}")),
    };
    Ok(Input::Request(request))
}

fn chat(audience: Audience, text: &str) -> Result<Input, String> {
    match Line::new(text) {
        Ok(line) => Ok(Input::Request(Request::Chat(audience, line))),
        Err(_) => Err(format!("a line of chat has at most {CHAT_BYTES} bytes")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_chat_unless_it_is_a_command() {
        let said = |audience, text| Request::Chat(audience, Line::new(text).unwrap());
        for (line, request) in [
            ("good luck\r\n", said(Audience::All, "good luck")),
            ("//resign", said(Audience::All, "/resign")),
            ("/ally  go left", said(Audience::Team, "go left")),
            ("/team 3", Request::Team(3)),
            ("/unready", Request::Ready(false)),
        ] {
            assert_eq!(parse(line), Some(Input::Request(request)));
        }
        assert_eq!(parse(" \n"), None);
    }

    #[test]
    fn a_mistaken_command_is_neither_obeyed_nor_said_aloud() {
        let long = "x".repeat(CHAT_BYTES + 1);
        for line in [
            "/team go left",
            "/resign if you dare",
            "/aly secret",
            "/",
            "/name",
            &long,
        ] {
            assert!(matches!(parse(line), Some(Input::Mistake(_))), "{line}");
        }
    }

    #[test]
    fn the_rest_of_an_endless_line_is_not_a_line_of_its_own() {
        let text = [&[b'x'; LINE_BYTES as usize][..], b"/resign\n\xff\nlast"].concat();
        let mut input = &text[..];
        let lines: Vec<_> = std::iter::from_fn(|| next_line(&mut input).unwrap()).collect();
        assert_eq!(lines[1..], ["\u{fffd}\n", "last"]);
    }
}
