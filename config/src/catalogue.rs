//! A game's built-in kinds, scenarios and maps.

use std::collections::BTreeMap;

use phalanx_sim::spelling;

use crate::document::Node;
use crate::error::Result;
use crate::source::Source;

/// A game's built-in kinds, scenarios and maps, as text embedded in the program.
///
/// The default is empty. The texts are read, and their mistakes reported, when a scenario uses them.
///
/// ```
/// use phalanx_config::Catalogue;
///
/// let catalogue = Catalogue::default()
///     .with_kinds(r#"{ "scout": (radius: 0.3, speed: 9) }"#)
///     .with_map("cell", "type octile\nheight 1\nwidth 3\nmap\n..@\n")
///     .with_scenario("alone", r#"(map: Builtin(name: "cell"))"#);
/// assert!(catalogue.scenario_names().eq(["alone"]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    kinds: Vec<&'static str>,
    scenarios: BTreeMap<&'static str, &'static str>,
    maps: BTreeMap<&'static str, &'static str>,
    /// By the map's name.
    legends: BTreeMap<&'static str, &'static str>,
    starter: Option<&'static str>,
}

/// A starter scenario that every game accepts.
const BARE_STARTER: &str = "\
// A scenario. Check it with `check FILE`, and simulate it with `run FILE --ticks 300`.
(
    map: Open(width: 64, height: 64),
    players: 2,
    kinds: { \"runner\": (radius: 0.5, speed: 6) },
    spawns: [(player: Each, kind: \"runner\", count: 10, at: Start)],
)
";

impl Catalogue {
    /// The built-ins of the standard game.
    #[cfg(feature = "standard")]
    pub fn standard() -> Self {
        use phalanx_game::builtin::{KINDS, LEGENDS, MAPS, SCENARIOS, STARTER};
        Self {
            kinds: vec![KINDS],
            scenarios: SCENARIOS.iter().copied().collect(),
            maps: MAPS.iter().copied().collect(),
            legends: LEGENDS.iter().copied().collect(),
            starter: Some(STARTER),
        }
    }

    /// Adds kinds, written like a scenario's `kinds` and with the same effect on earlier ones.
    #[must_use]
    pub fn with_kinds(mut self, text: &'static str) -> Self {
        self.kinds.push(text);
        self
    }

    /// Adds a scenario, or replaces the one of that name. It can't use a map file.
    #[must_use]
    pub fn with_scenario(mut self, name: &'static str, text: &'static str) -> Self {
        self.scenarios.insert(name, text);
        self
    }

    /// Adds a map for `Builtin(name: …)`, or replaces the one of that name and drops its legend.
    ///
    /// It is a grid of letters, or a map from Tiled that links to no file.
    #[must_use]
    pub fn with_map(mut self, name: &'static str, text: &'static str) -> Self {
        self.maps.insert(name, text);
        self.legends.remove(name);
        self
    }

    /// Gives a map that has been added its own `legend` and `terrain`, written as in a scenario.
    /// A scenario that uses the map can lay its own over both.
    ///
    /// ```
    /// use phalanx_config::{Catalogue, Scenario};
    ///
    /// let legend = r#"(legend: {"R": "road"}, terrain: {"road": (speed: {"land": 2})})"#;
    /// let catalogue = Catalogue::default()
    ///     .with_map("lane", "type octile\nheight 1\nwidth 3\nmap\n.R.\n")
    ///     .with_legend("lane", legend)
    ///     .with_scenario("drive", r#"(map: Builtin(name: "lane"))"#);
    /// let scenario = Scenario::built_in("drive", &phalanx_game::standard(), &catalogue)?;
    /// assert!(scenario.setup.map.terrain_named("road").is_some());
    /// # Ok::<(), phalanx_config::ConfigError>(())
    /// ```
    #[must_use]
    pub fn with_legend(mut self, map: &'static str, text: &'static str) -> Self {
        self.legends.insert(map, text);
        self
    }

    /// Sets the scenario that `init` writes for users to start from.
    #[must_use]
    pub fn with_starter(mut self, text: &'static str) -> Self {
        self.starter = Some(text);
        self
    }

    /// The scenario to start from: the one that was set, or else the first by name, or a bare one.
    ///
    /// ```
    /// use phalanx_config::{Catalogue, Scenario};
    ///
    /// let (game, empty) = (phalanx_game::standard(), Catalogue::default());
    /// Scenario::parse("starter", empty.starter().as_bytes(), &game, &empty)?;
    /// # Ok::<(), phalanx_config::ConfigError>(())
    /// ```
    pub fn starter(&self) -> &'static str {
        let first = self.scenarios.values().next().copied();
        self.starter.or(first).unwrap_or(BARE_STARTER)
    }

    /// The names of the scenarios, in alphabetical order.
    pub fn scenario_names(&self) -> impl Iterator<Item = &str> {
        self.scenarios.keys().copied()
    }

    pub(crate) fn kinds(&self) -> Vec<Source> {
        let source = |text: &&str| Source::new("built-in kinds".to_owned(), text);
        self.kinds.iter().map(source).collect()
    }

    pub(crate) fn scenario(&self, name: &str) -> Option<Source> {
        let text = self.scenarios.get(name)?;
        Some(Source::new(format!("built-in scenario {name}"), text))
    }

    /// The map that `node` names, and its legend if it has one.
    pub(crate) fn map(&self, node: Node) -> Result<(Source, Option<Source>)> {
        let name = node.name()?;
        let unknown = || spelling::unknown("built-in map", &name, self.maps.keys().copied());
        let text = self.maps.get(&*name).ok_or_else(|| node.error(unknown()))?;
        let legend = self.legends.get(&*name);
        let legend = legend.map(|text| Source::new(format!("built-in legend of {name}"), text));
        Ok((Source::new(format!("built-in map {name}"), text), legend))
    }
}
