//! Whole matches between bots.

use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_game::standard;
use phalanx_sim::{Bot, Input, Kernel, PlayerId, Runtime, Tuning, Verdict, World};

struct Match {
    world: World,
    bots: Vec<Box<dyn Bot>>,
}

impl Match {
    fn new(scenario: &str, seed: u64, bots: &[&str]) -> Self {
        let game = standard();
        let mut setup = Scenario::load(scenario.as_ref(), &game, &Catalogue::standard())
            .unwrap()
            .setup;
        setup.seed = seed;
        Self {
            world: World::new(&game, Arc::new(setup), &Runtime::default()).unwrap(),
            bots: (0..)
                .zip(bots)
                .map(|(seat, name)| game.bot(name, PlayerId(seat)).unwrap())
                .collect(),
        }
    }

    /// Plays to the verdict, and shows each step's inputs and the world after it.
    fn play(&mut self, mut watch: impl FnMut(&[Input<'_>], &World)) -> Verdict {
        loop {
            let mut orders = vec![Vec::new(); self.bots.len()];
            self.bots
                .iter_mut()
                .zip(&mut orders)
                .for_each(|(bot, orders)| bot.think(&self.world, orders));
            let seats = (0..).map(PlayerId).zip(&orders);
            let inputs: Vec<_> = seats
                .flat_map(|(player, orders)| {
                    orders
                        .iter()
                        .map(move |bytes| Input::Order { player, bytes })
                })
                .collect();
            self.world.step(&inputs);
            assert_eq!(self.world.command_errors(), []);
            watch(&inputs, &self.world);
            if let Some(verdict) = self.world.verdict() {
                return verdict;
            }
        }
    }
}

#[test]
fn rush_beats_idle_and_wander_from_either_seat_before_the_time_limit() {
    for (seed, bots, winner) in [
        (1, ["rush", "idle"], 0),
        (2, ["idle", "rush"], 1),
        (3, ["rush", "wander"], 0),
        (4, ["wander", "rush"], 1),
    ] {
        let verdict = Match::new("duel", seed, &bots).play(|_, _| {});
        assert!(
            verdict.winners == [PlayerId(winner)] && verdict.reason != "score",
            "{bots:?}: {verdict:?}"
        );
    }
}

#[test]
fn rush_wins_at_the_lakeside_before_the_time_limit() {
    let verdict = Match::new("lakeside", 1, &["idle", "rush"]).play(|_, _| {});
    assert!(
        verdict.winners == [PlayerId(1)] && verdict.reason != "score",
        "{verdict:?}"
    );
}

#[test]
fn over_forty_mirrored_duels_neither_seat_wins_more_than_twenty_eight() {
    let mut wins = [0; 2];
    for seed in 1..=40 {
        let verdict = Match::new("duel", seed, &["rush"; 2]).play(|_, _| {});
        verdict
            .winners
            .iter()
            .for_each(|winner| wins[usize::from(winner.0)] += 1);
    }
    assert!(wins.iter().all(|wins| (12..=28).contains(wins)), "{wins:?}");
}

#[test]
fn rush_produces_and_expands_and_a_team_wins_together() {
    let mut built = std::collections::BTreeSet::new();
    let verdict = Match::new("teams", 1, &["rush"; 4]).play(|_, world| {
        let events = world.view().events::<phalanx_game::events::Built>();
        built.extend(
            events
                .iter()
                .map(|event| world.setup().kinds[usize::from(event.kind.0)].name.clone()),
        );
    });
    assert!(
        [
            "infantry",
            "tank",
            "artillery",
            "aircraft",
            "factory",
            "refinery"
        ]
        .iter()
        .all(|kind| built.contains(*kind)),
        "{built:?}"
    );
    assert!(
        [[0, 1], [2, 3]]
            .map(|team| team.map(PlayerId).to_vec())
            .contains(&verdict.winners)
    );
}

#[test]
fn a_match_is_the_same_on_other_threads_kernel_and_index_and_through_snapshots() {
    let mut tuning = Tuning::default();
    for (key, value) in [
        ("parallel_from", "0"),
        ("sleep", "false"),
        ("index.staggered", "true"),
        ("index.cell_ratio", "4"),
    ] {
        tuning.set(key, value).unwrap();
    }
    let runtime = Runtime::new(3, Kernel::Portable, tuning).unwrap();
    let mut played = Match::new("duel", 5, &["rush"; 2]);
    let restored = |world: &World| {
        World::restore(
            world.game(),
            world.setup().clone(),
            &runtime,
            &world.snapshot().encode(),
        )
        .unwrap()
    };
    let mut twin = restored(&played.world);
    let verdict = played.play(|inputs, world| {
        twin.step(inputs);
        assert_eq!(twin.hash(), world.hash(), "tick {}", world.tick());
        assert!(twin.events().eq(world.events()));
        if world.tick().0.is_multiple_of(97) {
            twin = restored(&twin);
        }
    });
    assert_eq!(twin.verdict(), Some(verdict));
}
