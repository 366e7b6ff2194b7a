//! The standard game's kinds, scenarios and maps, as the text of their files.

/// The kinds that every scenario has.
pub const KINDS: &str = include_str!("../builtin/kinds.ron");

/// The scenario that `phalanx init` writes.
pub const STARTER: &str = include_str!("../builtin/starter.ron");

/// The scenarios, by name.
pub const SCENARIOS: &[(&str, &str)] = &[
    ("battle", include_str!("../builtin/scenarios/battle.ron")),
    ("choke", include_str!("../builtin/scenarios/choke.ron")),
    (
        "crossing",
        include_str!("../builtin/scenarios/crossing.ron"),
    ),
    ("duel", include_str!("../builtin/scenarios/duel.ron")),
    (
        "lakeside",
        include_str!("../builtin/scenarios/lakeside.ron"),
    ),
    ("march", include_str!("../builtin/scenarios/march.ron")),
    ("teams", include_str!("../builtin/scenarios/teams.ron")),
];

const LANDSCAPE: &str = include_str!("../builtin/maps/legend.ron");

/// The legends and terrains of the maps that have more than ground, rock and water, by the map's name.
pub const LEGENDS: &[(&str, &str)] = &[
    ("castles", LANDSCAPE),
    ("crossroads", LANDSCAPE),
    ("lakeside", LANDSCAPE),
    ("quarters", LANDSCAPE),
];

/// The maps, by name.
pub const MAPS: &[(&str, &str)] = &[
    ("castles", include_str!("../builtin/maps/castles.map")),
    ("crossroads", include_str!("../builtin/maps/crossroads.map")),
    ("gate", include_str!("../builtin/maps/gate.map")),
    ("hall", include_str!("../builtin/maps/hall.map")),
    ("lakeside", include_str!("../builtin/maps/lakeside.map")),
    ("quarters", include_str!("../builtin/maps/quarters.map")),
    ("ridge", include_str!("../builtin/maps/ridge.map")),
];
