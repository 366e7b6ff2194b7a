//! A game that is soon decided: the first to score three points wins.

use std::collections::BTreeMap;

use phalanx_sim::{
    Bot, Collider, Commands, Context, Game, Issued, Order, OrderError, PlayerId, State, Vec2,
    Verdict, World,
};
use serde::Deserialize;

/// Every text of this game tries to clear a terminal, in both ways.
pub const REASON: &str = "three points\u{1b}[2J\u{9b}2J";

#[derive(Clone, Default, State)]
struct Board {
    points: BTreeMap<PlayerId, u64>,
    winner: Option<PlayerId>,
}

/// Scores a point. Of two in one turn, the first counts first.
#[derive(Clone, State, Deserialize)]
pub struct Point;

/// Is refused with its own text.
#[derive(Clone, State, Deserialize)]
pub struct Foul(pub String);

#[derive(Clone, State, Deserialize)]
struct Go {
    to: Vec2,
}

#[derive(Clone, State, Deserialize)]
struct Vanish {}

/// Makes units sensors.
#[derive(Clone, State, Deserialize)]
struct Sense {}

/// Its fields have the names that a line of `--events` starts with.
#[derive(Clone, State)]
struct Scored {
    player: PlayerId,
    tick: u32,
    tick_: u32,
    event: bool,
}

#[derive(Clone, State)]
enum Crowd {
    Cheers,
}

impl Order for Point {
    const NAME: &'static str = "Point";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let mut board = context.resource_mut::<Board>();
        let player = issued.player;
        let points = board.points.entry(player).or_default();
        *points += 1;
        if *points == 3 && board.winner.is_none() {
            board.winner = Some(player);
            commands.emit(Crowd::Cheers);
        }
        commands.emit(Scored {
            player,
            tick: 7,
            tick_: 8,
            event: true,
        });
        Ok(())
    }
}

impl Order for Foul {
    const NAME: &'static str = "Foul";

    fn apply(
        &self,
        _: Issued<'_>,
        _: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        Err(OrderError::Refused(self.0.clone().into()))
    }
}

macro_rules! order_for_each_unit {
    ($name:ident, $apply:expr) => {
        impl Order for $name {
            const NAME: &'static str = stringify!($name);

            fn apply(
                &self,
                issued: Issued<'_>,
                _: &Context<'_>,
                commands: &mut Commands<'_>,
            ) -> Result<(), OrderError> {
                let apply: fn(&Self, &mut Commands<'_>, phalanx_sim::Entity) = $apply;
                for &unit in issued.units {
                    apply(self, commands, unit);
                }
                Ok(())
            }
        }
    };
}

order_for_each_unit!(Go, |go, commands, unit| commands.move_to(unit, go.to));
order_for_each_unit!(Vanish, |_, commands, unit| commands.despawn(unit));
order_for_each_unit!(Sense, |_, commands, unit| commands
    .add(unit, (Collider::default().sensor(),)));

fn verdict(context: &Context<'_>) -> Option<Verdict> {
    let board = context.resource::<Board>();
    let points = |player| board.points.get(&PlayerId(player)).copied().unwrap_or(0);
    let scores = (0..context.setup().players).map(points);
    Some(Verdict::new([board.winner?], REASON).with_scores(scores))
}

/// Gives the same orders every so many ticks.
struct Every(u32, fn(&Game) -> Vec<Vec<u8>>);

impl Bot for Every {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        if world.tick().0.is_multiple_of(self.0) {
            orders.extend(self.1(world.game()));
        }
    }
}

/// Offline, `rush` wins at tick 31.
pub fn game() -> Game {
    fn foul(game: &Game) -> Vec<u8> {
        game.order([], &Foul(REASON.to_owned()))
    }
    Game::builder("race", 1)
        .resource::<Board>("board")
        .event::<Scored>("scored")
        .event::<Crowd>("crowd")
        .order::<Point>()
        .order::<Foul>()
        .order::<Go>()
        .order::<Vanish>()
        .order::<Sense>()
        .verdict(verdict)
        .bot("wander", |_| Box::new(Every(1, |_| Vec::new())))
        .bot("rush", |_| {
            Box::new(Every(10, |game| vec![game.order([], &Point)]))
        })
        .bot("foul", |_| Box::new(Every(1, |game| vec![foul(game); 3])))
        .bot("flood", |_| {
            Box::new(Every(1, |game| {
                [vec![vec![0xff]], vec![foul(game); 99]].concat()
            }))
        })
        .build()
        .unwrap()
}
