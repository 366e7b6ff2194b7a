//! `phalanx join`: takes a seat in a match as a replica.

mod receipts;

use clap::{Args, ValueEnum};
use phalanx_client::{Client, ClientSettings, Event};
use phalanx_protocol::Invite;
use phalanx_sim::Tick;
use serde_json::json;

use crate::Context;
use crate::console::{Console, Fields, describe, describe_end};
use crate::failure::Failure;
use crate::interrupt::{Interrupt, PATIENCE};
use crate::options::{NetworkOptions, SpeedOptions};
use crate::order_counts::OrderCounts;
use crate::progress::Progress;
use crate::trail::{Trail, TrailOptions};
use receipts::Receipts;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The invite that `serve` printed
    // Not parsed by clap, whose errors would quote the secret in it.
    invite: String,
    /// How to take part
    #[arg(long, default_value = "replica")]
    mode: Mode,
    /// One of the game's bots, to play the seat [default: no orders]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// A drill: move one unit by the smallest step just before hashing this tick
    #[arg(long, value_name = "TICK")]
    corrupt: Option<u32>,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Simulate every turn, and check every hash
    Replica,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let Mode::Replica = arguments.mode;
    let invite: Invite = arguments.invite.parse()?;
    let mut settings = ClientSettings::default();
    settings.segmentation_offload = arguments.network.segmentation_offload();
    settings.replica.bot = arguments.bot.clone();
    settings.replica.corrupt = arguments.corrupt.map(Tick);
    settings.replica.check(&context.game)?;
    let runtime = arguments.speed.runtime()?;
    let mut trail = arguments.trail.create(&[])?;
    let network = arguments.network.start()?;

    let console = &context.console;
    let connecting = Progress::new(console, "connecting", None);
    let joined = Client::join(
        network.handle(),
        &invite,
        &context.game,
        &runtime,
        &settings,
    );
    drop(connecting);
    let mut client = match joined {
        Ok(client) => client,
        Err(error) => {
            let fields = Fields::of(json!({ "ticks": 0, "hash": null, "complete": false }));
            return console.finish(fields, "Did not join", Err(error.into()));
        }
    };

    let mut receipts = Receipts::default();
    let played = play(console, &mut client, &mut trail, &mut receipts);
    let outcome = played.and(trail.finish(client.replica().world()));
    let (fields, text) = summarise(&client, receipts.counts, &outcome);
    client.leave();
    console.finish(fields, text, outcome)
}

fn play(
    console: &Console,
    client: &mut Client,
    trail: &mut Trail,
    receipts: &mut Receipts,
) -> Result<(), Failure> {
    let interrupt = Interrupt::catch()?;
    let player = client.replica().player().0;
    trail.add_live(client.replica().world())?;
    let fields = Fields::of(json!({ "player": player }));
    console.report("joined", fields, format_args!("Joined as player {player}"))?;

    let mut progress = Progress::new(console, "waiting for players", None);
    while client.replica().end().is_none() && !interrupt.is_raised() {
        let Some(event) = client.poll(PATIENCE)? else {
            continue;
        };
        let replica = client.replica();
        if let Event::Tick(tick) = event {
            if tick == Tick(1) {
                let length = replica.tick_limit().map(|limit| limit.0.into());
                progress = Progress::new(console, "playing", length);
            }
            trail.add_live(replica.world())?;
            progress.show(tick.0.into(), || describe(replica.world()));
        }
        for receipt in event.receipts() {
            receipts.note(console, replica.world(), receipt)?;
        }
    }
    Ok(())
}

fn summarise(
    client: &Client,
    orders: OrderCounts,
    outcome: &Result<(), Failure>,
) -> (Fields, String) {
    let replica = client.replica();
    let (player, end) = (replica.player(), replica.end());
    let mut fields = Fields::of_world(replica.world()).and_end(end).and(json!({
        "player": player.0,
        "complete": end.is_some(),
        "applied_orders": orders.applied,
        "refused_orders": orders.refused,
    }));
    if let Err(Failure::Client(error)) = outcome
        && let Some(tick) = error.first_bad_tick()
    {
        fields = fields.and(json!({ "first_bad_tick": tick.0 }));
    }
    let state = describe(replica.world());
    let text = match end {
        Some(_) => format!(
            "Finished at {state}{}\nEvery hash agreed.",
            describe_end(end)
        ),
        None => format!("Left at {state}"),
    };
    (fields, format!("{text}\nPlayer {player}: {orders}"))
}
