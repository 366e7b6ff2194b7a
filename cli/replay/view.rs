//! `phalanx replay view`: shows a replay in the browser client, with a timeline.

mod cursor;
mod messages;
mod outline;
mod session;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{io, thread};

use clap::Args;
use phalanx_protocol::{Dismissal, MatchId, Secret, ServerMessage, Token};
use phalanx_replay::ReplayFile;
use phalanx_server::WebServer;
use phalanx_server::limits::POST_GAME_IDLE_TIME;
use phalanx_sim::{Game, Runtime};
use ring::rand::{SystemRandom, generate};
use serde_json::json;

use self::outline::Outline;
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::lock;
use crate::cli::options::{SpeedOptions, start_network};
use crate::cli::page::PageOptions;
use crate::cli::{Context, Failure};

/// The most pages at a time. Each has a thread and a world of its own.
const PAGES: usize = 8;

/// How long the pages' threads are waited for at the end. One may be loading a large keyframe.
const CLOSING_TIME: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    speed: SpeedOptions,
}

/// A replay that is open for viewing. All pages share it.
struct OpenReplay {
    file: ReplayFile,
    game: Game,
    runtime: Runtime,
    outline: Outline,
    /// The `Scene` message, which may be megabytes.
    scene: String,
    /// The first thing that was found wrong with the replay.
    failure: Mutex<Option<Failure>>,
    /// Tells of the last use. It is last, so that it is dropped after the file's temporary copy.
    in_use: Option<mpsc::Sender<()>>,
}

impl OpenReplay {
    fn open(path: &Path, game: &Game, runtime: &Runtime) -> Result<Self, Failure> {
        let file = ReplayFile::open(path)?;
        let mut reader = file.reader()?;
        let playback = file.playback_near(game, runtime, reader.header().start)?;
        let scene = playback.simulation().scene();
        let scene = scene.map_err(|cause| file.error(cause))?;
        let teams = playback.simulation().teams();
        let teams = teams.map_err(|cause| file.error(cause))?;
        let (outline, damage) = Outline::read(&mut reader, scene.tick_rate, teams);
        let damage = damage.map(|cause| file.error(cause).into());
        drop(playback);
        // A page has one scene. An upgrade keeps the kinds and may add some, so the last one's fits all.
        let last_scene = outline.last_upgrade.and_then(|tick| {
            let playback = file.playback_near(game, runtime, tick).ok()?;
            playback.simulation().scene().ok()
        });
        let scene = last_scene.unwrap_or(scene);
        let mut replay = Self {
            scene: messages::text(&ServerMessage::Scene(Arc::new(scene))),
            file,
            game: game.clone(),
            runtime: runtime.clone(),
            outline,
            failure: Mutex::new(None),
            in_use: None,
        };
        replay.outline.damage = damage.map(|failure| replay.report(failure));
        Ok(replay)
    }

    /// Keeps the first failure, and gives its text for the page. That has the file's name alone,
    /// since a stranger may read it.
    fn report(&self, failure: Failure) -> String {
        let text = failure.to_string();
        lock(&self.failure).get_or_insert_with(|| {
            tracing::warn!("{text}");
            failure
        });
        let path = self.file.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        text.replace(&path.display().to_string(), &name)
    }
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let console = &context.console;
    let runtime = arguments.speed.runtime()?;
    let open = || OpenReplay::open(&arguments.file, &context.game, &runtime);
    let mut replay = console.during("loading", open)?;
    let (in_use, unused) = mpsc::channel();
    replay.in_use = Some(in_use);
    let replay = Arc::new(replay);
    let interrupt = Interrupt::catch()?;
    let network = start_network()?;
    let token = draw_token()?;
    let settings = arguments.page.settings();
    let for_pages = replay.clone();
    let serve = move |page| session::run(&for_pages, &page, None);
    let web_server = WebServer::standalone(network.handle(), &settings, token, PAGES, serve)?;
    let Outline {
        first, last, end, ..
    } = &replay.outline;
    let text = format!("Open this link in a browser to see ticks {first} to {last}. Ctrl-C stops.");
    let more = json!({ "start": first.0, "ticks": last });
    let way = (&web_server, token);
    arguments.page.announce(console, way, more, &text)?;
    while !interrupt.is_raised() {
        thread::sleep(PATIENCE);
    }

    let hash = end.as_ref().map(|end| end.hash);
    let fields = json!({ "ticks": last, "hash": hash, "complete": end.is_some() });
    let failure = lock(&replay.failure).take();
    drop((web_server, replay));
    let _ = unused.recv_timeout(CLOSING_TIME);
    console.finish(fields, "Stopped", failure.map_or(Ok(()), Err))
}

/// Lets the pages of a server's finished matches watch their replays.
pub(crate) fn offer_replays(web_server: &WebServer, game: &Game, runtime: &Runtime) {
    let game = game.clone();
    // However large the match was, its replay takes no more than one core.
    let runtime = runtime.with_threads(1).expect("one thread needs no pool");
    web_server.show_replays(
        move |page, path| match OpenReplay::open(path, &game, &runtime) {
            Ok(replay) => session::run(&replay, page, Some(POST_GAME_IDLE_TIME)),
            Err(failure) => {
                tracing::warn!("cannot show a replay: {failure}");
                let dismissal = ServerMessage::Dismissed(Dismissal::Failed);
                let _ = page.send(&messages::text(&dismissal));
            }
        },
    );
}

fn draw_token() -> Result<Token, Failure> {
    let random = SystemRandom::new();
    let failed = |_| Failure::system("draw a secret")(io::ErrorKind::Unsupported.into());
    let id = generate(&random).map_err(failed)?.expose();
    Ok(Token {
        match_id: MatchId(u64::from_le_bytes(id)),
        secret: Secret(generate(&random).map_err(failed)?.expose()),
    })
}
