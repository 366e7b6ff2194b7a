//! Reads the names that stand for points: `Start`, `Centre`, `Site` and `Near`.

use std::cell::{Cell, RefCell, RefMut};

use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, PlayerId, Vec2};

use crate::document::{Node, PointNames, Record};
use crate::error::Result;
use crate::limits::OFFSET;
use crate::places::{Nearby, Places, Pose, SITE_ROUNDS};

const NAMES: [&str; 4] = ["Start", "Centre", "Site", "Near"];

/// The places of a scenario's map, which are worked out when the first is named.
pub(super) struct Points<'a> {
    map: &'a Map,
    players: usize,
    places: RefCell<Option<Places>>,
    pub nearby: Nearby<'a>,
}

impl<'a> Points<'a> {
    /// `players` is within its limits.
    pub fn new(map: &'a Map, players: u16) -> Self {
        Self {
            map,
            players: usize::from(players),
            places: RefCell::new(None),
            nearby: Nearby::new(map),
        }
    }

    pub fn seen_by(&self, owner: Option<PlayerId>) -> View<'_, 'a> {
        View {
            points: self,
            owner: owner.filter(|&owner| owner != PlayerId::NEUTRAL),
            personal: Cell::new(false),
        }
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
    personal: Cell<bool>,
}

impl PointNames for View<'_, '_> {
    fn point(&self, node: Node) -> Result<Option<Vec2>> {
        Ok(self.pose(node)?.map(|pose| pose.at))
    }
}

impl View<'_, '_> {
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
        if variant(place, &NAMES[..3])?.0 == "Centre" {
            self.personal.set(true);
        }
        let pose = self.points.nearby.offset(self.place(place)?, ahead, right);
        pose.map_err(|lack| body.invalid(lack))
    }

    fn place(&self, node: Node) -> Result<Pose> {
        let (name, body) = variant(node, &NAMES)?;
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
