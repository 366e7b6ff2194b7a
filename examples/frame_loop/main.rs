//! One frame loop for a single-player match and for one on a server, drawn in the terminal.
//!
//! ```sh
//! cargo run --release --example frame_loop -- duel
//! cargo run --release --example frame_loop -- phalanx://…
//! cargo run --release --example frame_loop -- saved.replay
//! ```

mod commands;
mod screen;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use phalanx::client::Address;
use phalanx::game::events::Died;
use phalanx::{
    Catalogue, ClientSettings, Event, LocalMatch, LocalSettings, RemoteMatch, Runtime, Saving,
    Scenario, Session, SessionSettings,
};

use screen::Screen;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const FRAME: Duration = Duration::from_micros(16_667);

/// The state that a game engine would own.
struct App {
    session: Session,
    screen: Screen,
    saving: Option<Saving>,
    has_quit: bool,
}

impl App {
    /// Opens an invite, a link, a saved game or a scenario. Nothing else knows which it is.
    fn open(what: &str) -> Outcome<Self> {
        let game = phalanx::game::standard();
        let runtime = Runtime::default();
        let pacing = SessionSettings::default();
        let mut local = LocalSettings::default();
        local.bot = Some("rush".to_owned());
        let mut session = if what.contains("://") {
            let settings = ClientSettings::default();
            let remote = RemoteMatch::join(what.parse::<Address>()?, &game, &runtime, &settings);
            Session::new(remote, &pacing)
        } else if what.ends_with(".replay") {
            let loaded = LocalMatch::load(&game, &runtime, Path::new(what), &local)?;
            Session::new(loaded, &pacing)
        } else {
            let setup = Scenario::load(Path::new(what), &game, &Catalogue::standard())?.setup;
            Session::new(LocalMatch::start(&game, &runtime, setup, &local)?, &pacing)
        };
        session.subscribe::<Died>();
        Ok(Self {
            session,
            screen: Screen::default(),
            saving: None,
            has_quit: false,
        })
    }

    /// One frame: input, the match, its events, and the picture.
    fn frame(&mut self, now: Instant, input: Option<&str>) -> Outcome<String> {
        if let Some(Err(mistake)) = input.map(|line| self.execute(line)) {
            self.screen.say(mistake);
        }
        self.session.poll(now)?;
        for event in self.session.drain_events() {
            for receipt in event.receipts() {
                match &receipt.outcome {
                    Ok(tick) => self.screen.say(format!("The order applied at tick {tick}")),
                    Err(refusal) => self.screen.say(refusal),
                }
            }
            match event {
                Event::Denied(denial) => self.screen.say(denial),
                Event::Ended { end, .. } => self.screen.say(format!("Over: {}", end.reason)),
                _ => {}
            }
        }
        for (tick, died) in self.session.drain::<Died>() {
            self.screen.add_wreck(tick, died.at);
        }
        if let Some(saving) = self.saving.take_if(|saving| saving.is_finished()) {
            match saving.wait() {
                Ok(tick) => self.screen.say(format!("Saved tick {tick}")),
                Err(error) => self.screen.say(error),
            }
        }
        Ok(self.screen.draw(&self.session))
    }

    fn is_done(&self) -> bool {
        (self.has_quit || self.session.is_over()) && self.saving.is_none()
    }
}

fn play(what: &str) -> Outcome {
    let mut app = App::open(what)?;
    let (typed, lines) = mpsc::channel();
    thread::spawn(move || {
        io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| typed.send(line))
    });
    let mut terminal = io::stdout();
    write!(terminal, "{}", screen::CLEAR)?;
    while !app.is_done() {
        let now = Instant::now();
        let line = lines.try_recv().ok();
        if line.is_some() {
            write!(terminal, "{}", screen::CLEAR)?;
        }
        let picture = app.frame(now, line.as_deref())?;
        write!(terminal, "{}", screen::above_the_prompt(&picture))?;
        terminal.flush()?;
        thread::sleep(FRAME.saturating_sub(now.elapsed()));
    }
    app.session.leave().wait();
    Ok(())
}

fn main() -> ExitCode {
    match play(env::args().nth(1).as_deref().unwrap_or("duel")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
