//! A sound game whose systems write, spawn, march and emit around the one that faults are planted in.

use phalanx::Catalogue;
use phalanx_sim::{
    Bot, Collider, Commands, Context, Entity, Fx, Game, GameBuilder, Issued, Order, OrderError,
    Phase, State, System, Unit, Vec2, World,
};
use serde::Deserialize;

/// The sentries have the ids from 0 to 39.
const FORT: &str = r#"(
    map: Open(width: 64, height: 64),
    kinds: { "sentry": (radius: 0.5, speed: 4) },
    spawns: [(kind: "sentry", count: 40, at: (32, 32))],
)"#;

/// Enough sentries for `for_each` to cut into several pieces.
const CAMP: &str = r#"(
    map: Open(width: 128, height: 128),
    kinds: { "sentry": (radius: 0.5, speed: 4) },
    spawns: [(kind: "sentry", count: 1100, at: (64, 64), spread: 60)],
)"#;

#[derive(Clone, Default, State)]
pub struct Sentry {
    pub alert: u64,
}

#[derive(Clone, State)]
pub struct Health(u64);

/// Its hook numbers them as they are added.
#[derive(Clone, Default, State)]
pub struct Badge {
    pub rank: u64,
    pub number: u32,
}

/// Lives for the rest of its step.
#[derive(Clone, State)]
pub struct Spark(pub u64);

#[derive(Clone, Default, State)]
pub struct Badges(u32);

#[derive(Clone, Default, State)]
pub struct Forge(Option<Entity>);

#[derive(Clone, Default, State)]
pub struct Beacon(Option<Entity>);

#[derive(Clone, State)]
pub struct Blow {
    pub target: Entity,
    pub amount: u64,
}

#[derive(Clone, State, Deserialize)]
pub struct Rouse;

impl Order for Rouse {
    const NAME: &'static str = "Rouse";

    fn apply(
        &self,
        _: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        context.write::<Sentry>().get_mut(unit(1)).unwrap().alert += 1;
        Ok(())
    }
}

impl Bot for Rouse {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        orders.push(world.game().order([], self));
    }
}

pub fn unit(id: u64) -> Entity {
    Entity::from_id(id).unwrap()
}

fn equip(_: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    commands.add(unit, (Sentry::default(), Health(1 << 40)));
    if unit.id() == 0 {
        commands.add(unit, (Collider::default().sensor(),));
    }
}

fn number(context: &Context<'_>, _: &mut Commands<'_>, unit: Entity) {
    let mut given = context.resource_mut::<Badges>();
    given.0 += 1;
    context.write::<Badge>().get_mut(unit).unwrap().number = given.0;
}

/// Sends each sentry but the sensor somewhere new, now and then.
fn patrol(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each_body(context, |commands, body| {
        let id = body.entity().id();
        if id > 0 && (id + u64::from(context.tick().0)).is_multiple_of(4) {
            let way = context.random(body.entity(), "patrol").in_disc(Fx::int(8));
            commands.move_to(body.entity(), Vec2::int(32, 32) + way);
        }
    });
}

fn forge(context: &Context<'_>, commands: &mut Commands<'_>) {
    context.resource_mut::<Forge>().0 = Some(commands.spawn((Spark(1),)));
    let target = unit(2);
    let amount = 1;
    commands.emit(Blow { target, amount });
}

fn signal(context: &Context<'_>, commands: &mut Commands<'_>) {
    context.resource_mut::<Beacon>().0 = Some(commands.spawn((Spark(2),)));
    patrol(context, commands);
}

fn wound(context: &Context<'_>, _: &mut Commands<'_>) {
    for blow in context.events::<Blow>() {
        context.write::<Health>().get_mut(blow.target).unwrap().0 -= blow.amount;
    }
}

fn quench(context: &Context<'_>, commands: &mut Commands<'_>) {
    commands.for_each(&context.read::<Spark>(), |commands, spark, _| {
        commands.despawn(spark);
    });
}

/// It runs at once with `forge` and `signal`, and shares their flush.
pub fn watch(run: fn(&Context<'_>, &mut Commands<'_>)) -> System {
    System::new("watch", Phase::Late, run).writes::<Sentry>()
}

pub fn builder() -> GameBuilder {
    let system = |name, phase, run: fn(&Context<'_>, &mut Commands<'_>)| {
        System::new(name, phase, run).set_up(|_, _| {})
    };
    Game::builder("outpost", 1)
        .component::<Sentry>("sentry")
        .component::<Health>("health")
        .component::<Badge>("badge")
        .component::<Spark>("spark")
        .resource::<Badges>("badges")
        .resource::<Forge>("forge")
        .resource::<Beacon>("beacon")
        .event::<Blow>("blow")
        .order::<Rouse>()
        .on_added::<Unit>(equip)
        .on_added::<Badge>(number)
        .system(system("patrol", Phase::Early, patrol))
        .system(System::new("relight", Phase::Script, signal).writes::<Beacon>())
        .system(system("forge", Phase::Late, forge).writes::<Forge>())
        .system(watch(|_, _| {}))
        .system(system("signal", Phase::Late, signal).writes::<Beacon>())
        .system(System::new("wound", Phase::Cleanup, wound).writes::<Health>())
        .system(System::new("quench", Phase::Cleanup, quench).reads::<Spark>())
        .bot("rouse", |_| Box::new(Rouse))
}

pub fn catalogue() -> Catalogue {
    Catalogue::default()
        .with_scenario("fort", FORT)
        .with_scenario("camp", CAMP)
}
