//! How a game wants to look and be played in a client that knows nothing else of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::game::{Registry, Role};
use crate::state::Value;
use crate::{Context, Game, GameBuilder, PlayerId};

/// The field of a player's status that holds the values of the counters.
pub const COUNTERS: &str = "counters";

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub(super) type Count = Box<dyn Fn(&Context<'_>, PlayerId) -> i64 + Send + Sync>;

/// All that a game has declared for its page. None of it is part of the rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Presentation {
    /// What it takes to win, in a sentence.
    pub goal: Option<String>,
    /// The looks, by the name of their kind.
    pub looks: BTreeMap<String, Look>,
    /// The labels of the [counters](GameBuilder::counter).
    pub counters: Vec<String>,
    /// The bars over units.
    pub bars: Vec<Bar>,
    /// The buttons that give orders.
    pub buttons: Vec<Button>,
}

/// How the units of a kind are drawn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    /// One of the page's own figures, in the owner's colour.
    pub figure: Option<Figure>,
    /// A PNG file, in place of a figure. It faces right.
    #[serde(skip)]
    pub image: Option<Vec<u8>>,
}

/// The figures that the page can draw without an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Figure {
    Disc,
    Square,
    Soldier,
    Worker,
    Tank,
    Artillery,
    Jet,
    Boat,
    Animal,
    House,
    Factory,
    Tower,
    Wall,
    Gate,
    Tree,
    Crystal,
    Flag,
}

/// A bar over each unit that has a [shown](GameBuilder::show) component.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bar {
    /// What it measures.
    pub label: String,
    /// The component's name.
    pub component: String,
    /// The field that fills the bar. There is none if the component is a number.
    #[serde(default)]
    pub field: Option<String>,
    /// What a full bar stands for.
    pub most: BarLength,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

/// What a full [`Bar`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a whole number, or the name of a field")]
pub enum BarLength {
    /// This number.
    Number(u32),
    /// Another field of the component.
    Field(String),
}

/// A button that gives an order to the selected units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Button {
    /// What the button says.
    pub label: String,
    /// The order's name.
    pub order: String,
    /// What it does and costs, in a sentence.
    pub hint: Option<String>,
    /// The letter that presses it.
    pub key: Option<char>,
    /// It is offered while units of these kinds are selected, and goes to those. Without any it is
    /// always offered, and goes to all that are selected.
    pub kinds: Vec<String>,
    /// The order's field that takes a unit, which the player then clicks.
    pub unit: Option<String>,
    /// The kinds that this unit may be of. Without any, it may be of all.
    pub unit_kinds: Vec<String>,
    /// Whose this unit may be.
    pub unit_whose: Whose,
    /// The field that takes a point, which the player then clicks.
    pub point: Option<String>,
    /// The field that takes the name of a kind, which the player chooses first.
    pub kind: Option<String>,
    /// The kinds to choose from.
    pub choices: Vec<String>,
    /// Whether a right click on such a unit or point gives the order, with no need for the button.
    pub right_click: bool,
    /// The values of the order's other fields.
    pub fields: BTreeMap<String, serde_json::Value>,
}

/// Whose units a [`Button`] can be aimed at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Whose {
    /// Anybody's, and neutral ones.
    #[default]
    Any,
    /// Those of the player's team.
    Ally,
    /// Those of other teams.
    Enemy,
}

/// What the page makes of a game. None of it changes a hash.
impl GameBuilder {
    /// Tells the players what it takes to win.
    pub fn goal(mut self, sentence: &str) -> Self {
        self.registry.view_rules.presentation.goal = Some(sentence.into());
        self
    }

    /// Has the units of a kind drawn so.
    pub fn look(mut self, kind: &str, look: Look) -> Self {
        let is_png = |image: &Vec<u8>| image.starts_with(PNG_SIGNATURE);
        if !look.image.as_ref().is_none_or(is_png) {
            return self.mistaken(format!("the image of {kind:?} is no PNG file"));
        }
        let looks = &mut self.registry.view_rules.presentation.looks;
        looks.insert(kind.into(), look);
        self
    }

    /// Shows each player a number of its own, such as its wood. Spectators are shown everybody's.
    pub fn counter(
        mut self,
        label: &str,
        count: impl Fn(&Context<'_>, PlayerId) -> i64 + Send + Sync + 'static,
    ) -> Self {
        let view_rules = &mut self.registry.view_rules;
        view_rules.presentation.counters.push(label.into());
        view_rules.counts.push(Box::new(count));
        self
    }

    /// Draws a bar over units. Its component must have been [shown](Self::show) before.
    pub fn bar(self, bar: Bar) -> Self {
        self.defer(move |registry| {
            check_bar(registry, &bar).map_err(|it| format!("the bar {:?} {it}", bar.label))?;
            registry.view_rules.presentation.bars.push(bar);
            Ok(())
        })
    }

    /// Offers an order.
    pub fn button(self, button: Button) -> Self {
        self.defer(move |registry| {
            let refuse = |cause| format!("the button {:?} {cause}", button.label);
            check_button(registry, &button).map_err(refuse)?;
            registry.view_rules.presentation.buttons.push(button);
            Ok(())
        })
    }
}

fn check_bar(registry: &Registry, bar: &Bar) -> Result<(), String> {
    let name = &bar.component;
    let is_it = |it: &&crate::game::TableType| it.name == name && it.role == Role::Component;
    let table = registry.tables.iter().find(is_it);
    let table = table.ok_or_else(|| format!("is of {name:?}, which is no component"))?;
    let shown = &registry.view_rules.components;
    if shown.iter().all(|it| it.name != name) {
        return Err(format!("is of {name:?}, which is shown to nobody"));
    }
    let most = match &bar.most {
        BarLength::Field(field) => Some(field),
        BarLength::Number(_) => None,
    };
    let known = table.info.field_names();
    match bar.field.iter().chain(most).find(|it| !known.contains(it)) {
        Some(field) => Err(format!("needs {field:?}, which is no field of {name:?}")),
        None => Ok(()),
    }
}

fn check_button(registry: &Registry, button: &Button) -> Result<(), String> {
    let name = &button.order;
    let order = registry.orders.iter().find(|order| order.name == name);
    let order = order.ok_or_else(|| format!("gives {name:?}, which is no order"))?;
    let targets = [&button.unit, &button.point, &button.kind];
    let mut fields = targets.into_iter().flatten().chain(button.fields.keys());
    if let Some(field) = fields.find(|it| !order.field_names.iter().any(|name| name == *it)) {
        return Err(format!("sets {field:?}, which is no field of {name}"));
    }
    let fault = match (&button.unit, &button.point) {
        _ if button.label.is_empty() => "needs a label",
        (Some(_), Some(_)) => "takes both a unit and a point, and a click gives only one",
        (None, None) if button.right_click => "needs a unit or a point for a right click",
        _ if button.kind.is_some() == button.choices.is_empty() => {
            "needs both kind and choices, or neither"
        }
        _ if button.kind.is_some() && button.right_click => "can't choose a kind by a right click",
        _ => return Ok(()),
    };
    Err(fault.into())
}

/// A status with the [`COUNTERS`] of its viewer, or for a spectator those of all players.
pub(super) fn with_counters(
    status: Option<Value>,
    context: &Context<'_>,
    viewer: Option<PlayerId>,
) -> Option<Value> {
    let counts = &context.game().0.view_rules.counts;
    if counts.is_empty() {
        return status;
    }
    let players = (0..context.setup().players).map(PlayerId);
    let of_player = |player: PlayerId| {
        let values = Vec::from_iter(counts.iter().map(|count| count(context, player)));
        let fields = [
            ("player", Value::of(&player)),
            ("values", Value::of(&values)),
        ];
        Value::record(fields)
    };
    let shown = players.filter(|&it| viewer.is_none_or(|viewer| viewer == it));
    let mut fields = match status {
        Some(Value::Record(fields)) => fields,
        other => Vec::from_iter(other.map(|value| ("value".into(), value))),
    };
    fields.push((COUNTERS.into(), Value::List(shown.map(of_player).collect())));
    Some(Value::Record(fields))
}

impl Game {
    /// What it has declared for its page.
    pub fn presentation(&self) -> &Presentation {
        &self.0.view_rules.presentation
    }
}
