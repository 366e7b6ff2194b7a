//! `phalanx bench spectators`: one match's clock alone, and while a crowd of thin spectators joins
//! and watches it over QUIC on loopback.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use phalanx_client::{ClientError, Connection};
use phalanx_protocol::{ClientMessage, Hello, Invite, Look, Mode, Secret, ServerMessage};
use phalanx_server::{Command, Host, MatchSettings, NewMatch};
use phalanx_sim::setup::Setup;
use serde_json::json;
use tokio::runtime::Handle;

use super::report::rounded;
use super::scenes::march_of_two;
use super::unit_count;
use super::workload::{DENSITY, spread_of};
use crate::cli::hosting::raise_file_limit;
use crate::cli::options::{NetworkOptions, SpeedOptions, start_network, start_network_with};
use crate::cli::{Console, Failure, Fields};

/// The ticks before the measuring, in which the units get their orders.
const WARM_UP: u64 = 30;

/// How often the spectators read and answer, as a page does in each frame.
const FRAME: Duration = Duration::from_millis(16);

#[derive(Args)]
pub(super) struct Arguments {
    /// How many units march
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = unit_count())]
    units: u32,
    /// How many thin spectators join
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u16).range(1..=1000))]
    spectators: u16,
    /// Give each its own viewport of about so many units, and a minimap [default: the whole map]
    #[arg(long, value_name = "N")]
    in_view: Option<u32>,
    /// How long to measure, without them and with them
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
}

struct Spectator {
    connection: Connection,
    views: u32,
}

pub(super) fn execute(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    raise_file_limit();
    let setup = march_of_two(&phalanx_game::standard(), arguments.units)?.setup;
    let alone = measure(console, arguments, &setup, 0)?;
    let watched = measure(console, arguments, &setup, arguments.spectators)?;
    let ratio = watched / alone;
    let fields = Fields::of_nothing().and(json!({ "watched_times_alone": rounded(ratio) }));
    let text = format!("With spectators the match keeps {ratio:.2} of its rate.");
    console.finish(fields, text, Ok(()))
}

/// Plays a fresh match in a fresh server, reports it, and gives its ticks a second. The spectators'
/// joining is part of the measured time.
fn measure(
    console: &Console,
    arguments: &Arguments,
    setup: &Setup,
    spectators: u16,
) -> Result<f64, Failure> {
    let runtime = arguments.speed.quiet_runtime()?;
    let server_network = start_network()?;
    let client_network = start_network_with(1)?;
    let data = tempfile::tempdir().map_err(Failure::system("make a data folder"))?;
    let settings = arguments.network.loopback_host(data.path());
    let game = phalanx_game::standard();
    let tokio = server_network.handle();
    let host = Host::start(tokio, &game, &runtime, settings, Arc::new(()))?;
    let mut settings = MatchSettings::default();
    settings.bots = (0..setup.players)
        .map(|seat| (seat, "idle".into()))
        .collect();
    settings.spectators = spectators;
    let request = NewMatch::new(setup.clone(), settings, "bench");
    let id = host.create(request)?.id;
    let stopped = || Failure::Finding("the match stopped".to_owned());
    while host.stats().ticks < WARM_UP {
        host.invites(id).ok_or_else(stopped)?;
        thread::sleep(FRAME);
    }
    let invite = host.invites(id).ok_or_else(stopped)?.spectator;

    let before = host.stats();
    let began = Instant::now();
    let mut crowd: Vec<Spectator> = Vec::new();
    while began.elapsed().as_secs() < u64::from(arguments.seconds) {
        if crowd.len() < usize::from(spectators) {
            crowd.push(arguments.join(client_network.handle(), &invite, setup, crowd.len())?);
        } else {
            thread::sleep(FRAME);
        }
        crowd.iter_mut().try_for_each(Spectator::answer)?;
    }
    let seconds = began.elapsed().as_secs_f64();
    let after = host.stats();
    host.command(id, Command::Suspend).map_err(|_| stopped())?;
    let views: u32 = crowd.iter().map(|it| it.views).sum();
    let views = f64::from(views) / f64::from(spectators.max(1)) / seconds;
    let sent = (after.network.sent_bytes - before.network.sent_bytes) as f64 / seconds;
    let rate = (after.ticks - before.ticks) as f64 / seconds;
    let late = after.late_ticks - before.late_ticks;
    let fields = json!({
        "spectators": spectators,
        "ticks_per_second": rounded(rate),
        "late_ticks": late,
        "least_views": crowd.iter().map(|it| it.views).min().unwrap_or(0),
        "views_per_second": rounded(views),
        "sent_bytes_per_second": sent.round(),
    });
    let text = format!(
        "{spectators} spectators: {rate:.1} ticks a second, {late} late; {views:.1} views a second \
         for each, and {:.1} MB for all",
        sent / 1e6
    );
    console.report("measured", fields, text)?;
    Ok(rate)
}

impl Arguments {
    /// The viewports lie on a spiral over the crowd, so that no two are the same.
    fn look(&self, setup: &Setup, number: usize) -> Look {
        let Some(in_view) = self.in_view else {
            return Look::default();
        };
        let reach = (f64::from(in_view) / DENSITY).sqrt() / 2.0;
        let middle = f64::from(setup.map.size().x.floor()) / 2.0;
        let distance = spread_of(self.units) * 0.7 * number as f64 / f64::from(self.spectators);
        let (down, across) = (number as f64).sin_cos();
        let x = middle + across * distance;
        let y = middle + down * distance;
        let area = [x - reach, y - reach, x + reach, y + reach].map(|edge| edge as i32);
        Look::new(Some(area), None, true)
    }

    fn join(
        &self,
        tokio: &Handle,
        invite: &Invite,
        setup: &Setup,
        number: usize,
    ) -> Result<Spectator, ClientError> {
        let mut connection = Connection::open(tokio, invite, self.network.segmentation_offload())?;
        let login = Secret((number as u128).to_le_bytes());
        let hello = Hello::new(Mode::Thin, invite.token, login);
        connection.send(&ClientMessage::Hello(hello))?;
        connection.send(&ClientMessage::Look(self.look(setup, number)))?;
        Ok(Spectator {
            connection,
            views: 0,
        })
    }
}

impl Spectator {
    /// Reads each view and answers it, and draws nothing.
    fn answer(&mut self) -> Result<(), ClientError> {
        while let Some(message) = self.connection.receive(Duration::ZERO)? {
            match message {
                ServerMessage::Dismissed(why) => return Err(ClientError::Dismissed(why)),
                ServerMessage::View(view) => self.views = view.number,
                ServerMessage::Pulse(_) => {}
                _ => continue,
            }
            self.connection.send(&ClientMessage::Seen {
                view: self.views,
                answered: 0,
            })?;
        }
        Ok(())
    }
}
