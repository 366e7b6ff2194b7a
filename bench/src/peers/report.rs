//! Prints the figures and the targets as Markdown tables.

use phalanx_sim::Runtime;

use crate::march::Frames;
use crate::pairs::Pairs;
use crate::spawning::Costs;
use crate::timing::Best;

type Run = fn(&Frames, f32) -> (f64, Vec<Pairs>);

/// One index, and its times for contacts and for neighbours.
pub struct Pass {
    pub name: &'static str,
    pub run: Run,
    pub ns: [Best; 2],
}

impl Pass {
    pub fn new(name: &'static str, run: Run) -> Self {
        let ns = Default::default();
        Self { name, run, ns }
    }
}

pub fn crowds(
    units: u32,
    [contacts, neighbours]: [u64; 2],
    Best(ours): Best,
    crates: &[Pass],
    grid: &Pass,
    steps: [(&str, Best); 2],
) {
    let kernel = Runtime::default().kernel();
    println!("{units} marching units, one thread, kernel {kernel}; ns a unit and tick.");
    println!(
        "Every index found the same pairs as our queries in every tick: \
         {contacts} contacts and {neighbours} within 5 in the first.\n"
    );
    println!("| Whole step | ns | Times our tick |\n|---|--:|--:|");
    for (name, Best(ns)) in [("Phalanx, with the hash", Best(ours))]
        .into_iter()
        .chain(steps)
    {
        println!("| {name} | {ns:.0} | {:.2} |", ns / ours);
    }
    println!("\n| Index update and pass | Contacts | Times our tick | Within 5 | Times our tick |");
    println!("|---|--:|--:|--:|--:|");
    for Pass { name, ns, .. } in crates.iter().chain([grid]) {
        let [contacts, neighbours] = ns.map(|Best(ns)| format!("{ns:.0} | {:.2}", ns / ours));
        println!("| {name} | {contacts} | {neighbours} |");
    }

    let best = crates.iter().min_by(|a, b| a.ns[1].0.total_cmp(&b.ns[1].0));
    let best = best.expect("there are crates");
    begin_targets("Our whole tick against");
    target(
        &format!("the best crate within 5, {}", best.name),
        best.ns[1].0 / ours,
        4.0,
    );
    target("the plain grid within 5", grid.ns[1].0 / ours, 1.0);
    for (name, Best(ns)) in steps {
        target(&format!("a step of {name}"), ns / ours, 10.0);
    }
    println!();
}

pub fn spawning(count: u32, costs: &Costs) {
    println!(
        "{count} deferred spawns of two 8-byte components, then as many despawns; ns each, with the flush.\n"
    );
    println!("| | Spawn | Despawn |\n|---|--:|--:|");
    for (name, [Best(spawn), Best(despawn)]) in [
        ("Phalanx, with the hash", costs.ours),
        (
            "Phalanx in a parallel phase, with provisional ids",
            costs.ours_in_parallel,
        ),
        ("Phalanx, with `spawn_batch`", costs.ours_in_batch),
        (
            "Phalanx with a body, and the standard game's hooks and health",
            costs.ours_with_body,
        ),
        ("hecs", costs.hecs),
        ("bevy_ecs", costs.bevy),
        ("bevy_ecs, with `spawn_batch`", costs.bevy_in_batch),
    ] {
        println!("| {name} | {spawn:.1} | {despawn:.1} |");
    }

    begin_targets("Ours, in the slower kind of phase, against");
    let ours = [0, 1].map(|work| costs.ours[work].0.max(costs.ours_in_parallel[work].0));
    for (name, cost) in [("hecs", costs.hecs), ("bevy_ecs", costs.bevy)] {
        target(&format!("a spawn in {name}"), cost[0].0 / ours[0], 1.0);
        target(&format!("a despawn in {name}"), cost[1].0 / ours[1], 1.0);
    }
    let batch = costs.bevy_in_batch[0].0 / costs.ours_in_batch[0].0;
    target(
        "`spawn_batch` in bevy_ecs, with ours on one thread",
        batch,
        1.0,
    );
}

fn begin_targets(heading: &str) {
    println!("\n| {heading} | Times as fast | Target | Met |\n|---|--:|--:|---|");
}

fn target(name: &str, ratio: f64, least: f64) {
    let met = if ratio >= least { "yes" } else { "no" };
    println!("| {name} | {ratio:.2} | {least} | {met} |");
}
