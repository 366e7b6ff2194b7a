//! `phalanx bench spectators`: one match's clock alone, and while a crowd of thin spectators joins
//! and watches it over QUIC on loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use phalanx_client::{ClientError, Connection};
use phalanx_protocol::{ClientMessage, Hello, Invite, Look, Mode, Secret, ServerMessage};
use phalanx_server::{Command, Host, HostSettings, MatchSettings, NewMatch};
use phalanx_sim::limits::ENTITIES;
use phalanx_sim::setup::Setup;
use serde_json::json;
use tokio::runtime::Handle;

use super::report::rounded;
use super::view::march_of_two;
use super::workload::{DENSITY, spread_of};
use crate::cli::console::{Console, Fields};
use crate::cli::failure::Failure;
use crate::cli::hosting::raise_file_limit;
use crate::cli::options::{NetworkOptions, SpeedOptions};

/// The ticks before the measuring, in which the units get their orders.
const WARM_UP: u64 = 30;

/// How often the spectators read and answer, as a page does in each frame.
const FRAME: Duration = Duration::from_millis(16);

#[derive(Args)]
pub(super) struct Arguments {
    /// How many units march
    #[arg(long, value_name = "N", default_value_t = 50_000)]
    #[arg(value_parser = value_parser!(u32).range(8..=i64::from(ENTITIES)))]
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

struct Report {
    ticks_per_second: f64,
    late_ticks: u64,
    /// The views of the spectator who got the fewest.
    least_views: u32,
    views_per_second: f64,
    sent_bytes_per_second: f64,
}

pub(super) fn execute(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    raise_file_limit();
    let setup = march_of_two(&phalanx_game::standard(), arguments.units)?.setup;
    let mut rates = Vec::new();
    for spectators in [0, arguments.spectators] {
        let report = measure(arguments, &setup, spectators)?;
        let fields = Fields::of(json!({
            "spectators": spectators,
            "ticks_per_second": rounded(report.ticks_per_second),
            "late_ticks": report.late_ticks,
            "least_views": report.least_views,
            "views_per_second": rounded(report.views_per_second),
            "sent_bytes_per_second": report.sent_bytes_per_second.round(),
        }));
        let text = format_args!(
            "{spectators} spectators: {:.1} ticks a second, {} late; {:.1} views a second for \
             each, and {:.1} MB for all",
            report.ticks_per_second,
            report.late_ticks,
            report.views_per_second,
            report.sent_bytes_per_second / 1e6,
        );
        console.report("measured", fields, text)?;
        rates.push(report.ticks_per_second);
    }
    let ratio = rates[1] / rates[0];
    let fields = Fields::of_nothing().and(json!({ "watched_times_alone": rounded(ratio) }));
    let text = format!("With spectators the match keeps {ratio:.2} of its rate.");
    console.finish(fields, text, Ok(()))
}

/// Plays a fresh match in a fresh server. The spectators' joining is part of the measured time.
fn measure(arguments: &Arguments, setup: &Setup, spectators: u16) -> Result<Report, Failure> {
    let runtime = arguments.speed.without_warnings().runtime()?;
    let server_network = arguments.network.start()?;
    let client_network = arguments.network.start_with(1)?;
    let data = tempfile::tempdir().map_err(Failure::system("make a data folder"))?;
    let mut settings = HostSettings::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
    settings.network.segmentation_offload = arguments.network.segmentation_offload();
    let game = phalanx_game::standard();
    let host = Host::start(
        server_network.handle(),
        &game,
        &runtime,
        settings,
        Arc::new(()),
    )?;
    let mut settings = MatchSettings::default();
    settings.bots = (0..setup.players)
        .map(|seat| (seat, "idle".into()))
        .collect();
    settings.spectators = spectators;
    let id = host
        .create(NewMatch::new(setup.clone(), settings, "bench"))?
        .id;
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
            let look = arguments.look(setup, crowd.len());
            let tokio = client_network.handle();
            crowd.push(Spectator::join(
                tokio,
                &invite,
                crowd.len(),
                look,
                arguments,
            )?);
        } else {
            thread::sleep(FRAME);
        }
        crowd.iter_mut().try_for_each(Spectator::answer)?;
    }
    let seconds = began.elapsed().as_secs_f64();
    let after = host.stats();
    host.command(id, Command::Suspend).map_err(|_| stopped())?;
    let views: u32 = crowd.iter().map(|it| it.views).sum();
    let sent = after.network.sent_bytes - before.network.sent_bytes;
    Ok(Report {
        ticks_per_second: (after.ticks - before.ticks) as f64 / seconds,
        late_ticks: after.late_ticks - before.late_ticks,
        least_views: crowd.iter().map(|it| it.views).min().unwrap_or(0),
        views_per_second: f64::from(views) / f64::from(spectators.max(1)) / seconds,
        sent_bytes_per_second: sent as f64 / seconds,
    })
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
}

impl Spectator {
    fn join(
        tokio: &Handle,
        invite: &Invite,
        number: usize,
        look: Look,
        arguments: &Arguments,
    ) -> Result<Self, ClientError> {
        let offload = arguments.network.segmentation_offload();
        let mut connection = Connection::open(tokio, invite, offload)?;
        let login = Secret((number as u128).to_le_bytes());
        let hello = Hello::new(Mode::Thin, invite.token, login);
        connection.send(&ClientMessage::Hello(hello))?;
        connection.send(&ClientMessage::Look(look))?;
        Ok(Self {
            connection,
            views: 0,
        })
    }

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
