//! Reads the names that stand for points: `Start`, `Centre`, `Site`, `Named` and `Near`.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;

use phalanx_sim::limits::NAME_BYTES;
use phalanx_sim::setup::{Map, MovementClass};
use phalanx_sim::spelling::{self, Quoted};
use phalanx_sim::{Fx, PlayerId, Vec2};

use crate::document::{Node, PointNames, Record};
use crate::error::Result;
use crate::limits::OFFSET;
use crate::maps::Marker;
use crate::places::{Nearby, Places, Pose, SITE_ROUNDS, direction};

const NAMES: [&str; 5] = ["Start", "Centre", "Site", "Named", "Near"];
/// The places that `Near` can be an offset from.
const ORIGINS: [&str; 4] = ["Start", "Centre", "Site", "Named"];

/// The places of a scenario's map, which are worked out when the first is named.
pub(super) struct Points<'a> {
    map: &'a Map,
    players: usize,
    places: RefCell<Option<Places>>,
    /// The map's objects that have a name, which several may share.
    markers: BTreeMap<&'a str, Vec<&'a Marker>>,
    pub nearby: Nearby<'a>,
}

impl<'a> Points<'a> {
    /// `players` is within its limits.
    pub fn new(map: &'a Map, players: u16, all: &'a [Marker]) -> Self {
        let mut markers = BTreeMap::<_, Vec<_>>::new();
        let is_named = |marker: &&Marker| (1..=NAME_BYTES).contains(&marker.name().len());
        for marker in all.iter().filter(is_named) {
            markers.entry(marker.name()).or_default().push(marker);
        }
        Self {
            map,
            players: usize::from(players),
            places: RefCell::new(None),
            markers,
            nearby: Nearby::new(map),
        }
    }

    pub fn seen_by(&self, owner: Option<PlayerId>) -> View<'_, 'a> {
        View {
            points: self,
            owner: owner.filter(|&owner| owner != PlayerId::NEUTRAL),
            class: Some(MovementClass::LAND),
            personal: Cell::new(false),
        }
    }

    /// The map's object that `body` names. It faces as it says, or else toward the map's middle.
    fn named(&self, node: Node, body: Node) -> Result<Pose> {
        let nameless = || node.invalid("say which of the map's objects, as in `Named(\"ford\")`");
        let name: String = body.argument()?.ok_or_else(nameless)?;
        let marker = match self.markers.get(name.as_str()).map(Vec::as_slice) {
            Some([marker]) => marker,
            Some([first, second, ..]) => {
                return Err(node.invalid(format_args!(
                    "the map's objects {} and {} are both named {}; rename one",
                    first.whereabouts.id,
                    second.whereabouts.id,
                    Quoted(&name)
                )));
            }
            _ if self.markers.is_empty() => {
                let cause = "the map has no named objects, which only a map from Tiled can have";
                return Err(node.invalid(cause));
            }
            _ => {
                let names = self.markers.keys().copied();
                return Err(node.invalid(spelling::unknown("object", &name, names)));
            }
        };
        let at = marker.at;
        if !self.map.contains(at) {
            return Err(marker
                .whereabouts
                .error(format_args!("{at} is off the map")));
        }
        let inward = direction(at, self.map.size() / 2);
        let ahead = marker.facing()?.map_or(inward, |facing| facing.direction());
        Ok(Pose { at, ahead })
    }

    fn places(&self, node: Node) -> Result<RefMut<'_, Places>> {
        let mut slot = self.places.borrow_mut();
        let places = match slot.take() {
            Some(places) => places,
            None => Places::new(self.map, self.players, &|| node.is_halted())
                .map_err(|lack| node.invalid(lack))?,
        };
        Ok(RefMut::map(slot, |slot| slot.insert(places)))
    }
}

/// Resolves places for the owner of a spawn or an order, or for no owner.
pub(super) struct View<'p, 'a> {
    points: &'p Points<'a>,
    owner: Option<PlayerId>,
    /// Whose walls an offset stops at.
    class: Option<MovementClass>,
    personal: Cell<bool>,
}

impl PointNames for View<'_, '_> {
    fn point(&self, node: Node) -> Result<Option<Vec2>> {
        Ok(self.pose(node)?.map(|pose| pose.at))
    }
}

impl View<'_, '_> {
    pub fn moving_as(self, class: Option<MovementClass>) -> Self {
        Self { class, ..self }
    }

    /// Whether a point that was read would be elsewhere for another owner.
    pub fn was_personal(&self) -> bool {
        self.personal.get()
    }

    /// Gives `None` if the value is no name, such as a pair of coordinates.
    pub fn pose(&self, node: Node) -> Result<Option<Pose>> {
        if !node.is_variant(&NAMES) {
            return Ok(None);
        }
        let pose = match variant(node, &NAMES)? {
            ("Near", body) => self.near(body),
            _ => self.place(node),
        };
        pose.map(Some)
    }

    fn near(&self, body: Node) -> Result<Pose> {
        let record = Record::new(body, &["place", "ahead", "right"])?;
        let distance = |name| match record.read_or(name, Fx::ZERO)? {
            distance if (-OFFSET..=OFFSET).contains(&distance) => Ok(distance),
            distance => Err(record.require(name)?.error(format_args!(
                "{name} is {distance}, but must be from -{OFFSET} to {OFFSET}"
            ))),
        };
        let ahead = distance("ahead")?;
        let right = distance("right")?;
        let place = record.require("place")?;
        if variant(place, &ORIGINS)?.0 == "Centre" {
            self.personal.set(true);
        }
        let nearby = self.points.nearby.for_class(self.class);
        let pose = nearby.offset(self.place(place)?, ahead, right);
        pose.map_err(|lack| body.invalid(lack))
    }

    fn place(&self, node: Node) -> Result<Pose> {
        let (name, body) = variant(node, &NAMES)?;
        if name == "Named" {
            return self.points.named(node, body);
        }
        let number = body.argument::<u32>()?.map(|number| number as usize);
        let players = self.points.players;
        let nearby = &self.points.nearby;
        let owner = self.owner.map(|owner| usize::from(owner.0));
        match (name, number) {
            ("Start", _) => {
                self.personal.set(self.personal.get() || number.is_none());
                let whose = "only a player's spawn or order has an owner; say whose start, as in `Start(0)`";
                let player = number.or(owner).ok_or_else(|| node.invalid(whose))?;
                if player >= players {
                    return Err(node.invalid(no_player(player, players)));
                }
                Ok(self.points.places(node)?.start(player, nearby))
            }
            ("Site", Some(index)) if index < SITE_ROUNDS * players => {
                let site = self.points.places(node)?.site(index, nearby);
                site.map_err(|lack| node.invalid(lack))
            }
            ("Site", _) => Err(node.invalid(format_args!(
                "a site needs a number from 0 to {}, as in `Site(0)`: there are {SITE_ROUNDS} for each player",
                SITE_ROUNDS * players - 1
            ))),
            (_, None) => Ok(self.points.places(node)?.centre(owner.unwrap_or(0))),
            (_, Some(_)) => Err(node.invalid("there is one `Centre`; write it without a number")),
        }
    }
}

pub(super) fn no_player(player: usize, players: usize) -> String {
    format!("there is no player {player}: `players` is {players}, and they count from 0")
}

/// Takes the American spelling too.
fn variant<'a>(node: Node<'a>, valid: &[&str]) -> Result<(&'a str, Node<'a>)> {
    match node.split_name() {
        ("Center", body) => Ok(("Centre", body)),
        _ => node.variant("place", valid),
    }
}
