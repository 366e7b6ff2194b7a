//! States that only a forged snapshot holds: refused, or harmless.

use std::sync::Arc;

use phalanx_game::{Accounts, Agenda, Contest, Factory, Task, TeamId, Zone, builder};
use phalanx_sim::{
    Commands, Context, KindId, Phase, PlayerId, RestoreError, Runtime, System, Tick, Vec2, Verdict,
    World,
};

use crate::table::{read, spawns, unit};

type Forge = fn(&Context<'_>, &mut Commands<'_>);

/// Restores a factory, two engineers and a zone, after `forge` has had its way with them.
fn restore(forge: Forge) -> Result<World, RestoreError> {
    let units = [
        (0, "factory", 10, 10),
        (0, "engineer", 30, 10),
        (0, "engineer", 30, 30),
    ];
    let fields = spawns(&units) + "zones: [(at: (90, 30))], economy: (funds: 5000)";
    let setup = Arc::new(read(&fields).unwrap());
    let runtime = Runtime::default();
    let forgery = System::new("forgery", Phase::Cleanup, |_, _| {}).set_up(forge);
    let game = builder("forged", 1).system(forgery).build().unwrap();
    let world = World::new(&game, setup.clone(), &runtime).unwrap();
    World::restore(&game, setup, &runtime, &world.snapshot().encode())
}

fn queue<const TASKS: usize>(_: &Context<'_>, commands: &mut Commands<'_>) {
    let mut agenda = Agenda::new(Task::Hold);
    agenda.later = vec![Task::Stop; TASKS];
    commands.add(unit(1), (agenda,));
}

fn fill<const UNITS: usize, const POINTS: usize>(context: &Context<'_>, _: &mut Commands<'_>) {
    let mut factories = context.write::<Factory>();
    let factory = factories.get_mut(unit(0)).unwrap();
    factory.queue = [KindId(0); UNITS].into();
    factory.rally = vec![Vec2::ZERO; POINTS];
}

fn decide<const WINNER: u16, const SCORES: u64>(context: &Context<'_>, _: &mut Commands<'_>) {
    let verdict = Verdict::new([PlayerId(WINNER)], "forgery").with_scores(0..SCORES);
    context.resource_mut::<Contest>().verdict = Some(verdict);
}

fn copy_zone<const COPIES: usize>(context: &Context<'_>, commands: &mut Commands<'_>) {
    let zone = *context.read::<Zone>().get(unit(3)).unwrap();
    commands.spawn_batch([(zone,); COPIES]);
}

fn hold<const TEAMS: usize>(context: &Context<'_>, _: &mut Commands<'_>) {
    context.resource_mut::<Contest>().holding = vec![(TeamId(0), Tick(9)); TEAMS];
}

#[test]
fn a_state_is_restored_up_to_the_limits_and_no_further() {
    let cases: [(Forge, Forge, &str); 7] = [
        (queue::<4096>, queue::<4097>, "agendas"),
        (fill::<4096, 4096>, fill::<4097, 0>, "factories"),
        (fill::<0, 0>, fill::<0, 4097>, "factories"),
        (copy_zone::<255>, copy_zone::<256>, "zones"),
        (hold::<2>, hold::<3>, "holders of zones"),
        (decide::<1, 2>, decide::<2, 2>, "winners or scores"),
        (decide::<1, 0>, decide::<1, 3>, "winners or scores"),
    ];
    for (within, beyond, what) in cases {
        assert_eq!(restore(within).err(), None, "{what}");
        assert_eq!(restore(beyond).err(), Some(RestoreError::Impossible(what)));
    }
}

fn inflate(context: &Context<'_>, _: &mut Commands<'_>) {
    let mut accounts = context.resource_mut::<Accounts>();
    accounts.of_mut(PlayerId(0)).unwrap().queued = u32::MAX;
}

#[test]
fn a_count_of_the_queued_at_its_end_does_not_wrap_for_a_bot() {
    let world = restore(inflate).unwrap();
    let mut bot = world.game().bot("rush", PlayerId(0)).unwrap();
    let mut orders = Vec::new();
    bot.think(&world, &mut orders);
    assert_eq!(orders, Vec::<Vec<u8>>::new());
}
