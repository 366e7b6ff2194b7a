//! Reads the spawns, gives `Each` to every player, and finds room for those at a named place.

use phalanx_sim::setup::{Domain, Kind, MovementClass, Setup, Spawn};
use phalanx_sim::spelling;
use phalanx_sim::{Fx, PlayerId, limits};

use super::markers;
use super::points::{Points, no_player};
use crate::document::{Node, Record};
use crate::error::Result;
use crate::maps::{Marker, Whereabouts};
use crate::places::{Disc, Nearby, PlaceError, Pose};

const FIELDS: [&str; 7] = ["kind", "at", "count", "player", "group", "spread", "facing"];

/// The free ground all around a building at a named place, in world units. Thanks to it, no building
/// closes a way to a unit that is this wide.
const LANE: Fx = Fx::int(3);

/// The most room that a crowd asks of the terrain that it is moved to, as a radius. It keeps a fleet
/// out of a puddle.
const CROWD_ROOM: Fx = Fx::int(3);

/// Where a spawn is written.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// The index of an item in the scenario's list. One item can yield many spawns.
    Item(usize),
    Object(Whereabouts),
}

/// One spawn of the setup, and what is written about it.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub spawn: Spawn,
    pub group: Option<String>,
    pub origin: Origin,
    /// The item's `at`, if that names a place.
    named: Option<(Node<'a>, Pose)>,
}

/// The spawns for a setup that has its kinds and obstacles, in the order of placing.
pub(super) fn read<'a>(
    top: &Record<'a>,
    markers: &[Marker],
    setup: &Setup,
    points: &Points,
) -> Result<Vec<Entry<'a>>> {
    let mut entries = of_map(markers, setup)?;
    let from_map = entries.len();
    for (origin, node) in top.list("spawns", limits::SPAWNS)?.into_iter().enumerate() {
        let record = Record::new(node.without_name("Spawn"), &FIELDS)?;
        for player in owners(&record, setup.players)? {
            let mut entry = entry(&record, origin, player, setup, points)?;
            let mut copies = 1;
            if entry.role(setup) == Role::Building {
                copies = std::mem::replace(&mut entry.spawn.count, 1) as usize;
            }
            if copies > limits::SPAWNS - entries.len() {
                return Err(node.error(format_args!(
                    "more than {} spawns, counting one for each player of `Each` and one for each \
                     building at a named place",
                    limits::SPAWNS
                )));
            }
            entries.extend(std::iter::repeat_n(entry, copies));
        }
    }
    entries.sort_by_key(|entry| entry.role(setup));
    make_room(&mut entries, setup, &points.nearby)?;
    // The map's come last, so that adding an object changes the id of none of the scenario's units.
    entries.rotate_left(from_map);
    Ok(entries)
}

fn of_map<'a>(markers: &[Marker], setup: &Setup) -> Result<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    for marker in markers {
        let Some((spawn, group)) = markers::spawn(marker, setup)? else {
            continue;
        };
        if entries.len() == limits::SPAWNS {
            let cause = format_args!("more than {} spawns", limits::SPAWNS);
            return Err(marker.whereabouts.error(cause));
        }
        entries.push(Entry {
            spawn,
            group,
            origin: Origin::Object(marker.whereabouts.clone()),
            named: None,
        });
    }
    Ok(entries)
}

/// The class whose walls a kind keeps out of, unless it flies. The setup's check reports one that
/// the map lacks.
fn class_of(kind: &Kind, setup: &Setup) -> Option<MovementClass> {
    let class = setup.map.class_named(&kind.moves).unwrap_or_default();
    (kind.domain != Domain::Air).then_some(class)
}

/// The units in a list of spawns, unless it has a mistake. It looks for no place.
pub(super) fn count(list: Node, players: u16) -> Option<u64> {
    let units = list.list().ok()?.into_iter().map(|node| {
        let record = Record::new(node.without_name("Spawn"), &FIELDS).ok()?;
        let count: u32 = record.read_or("count", 1).ok()?;
        Some(u64::from(count) * owners(&record, players).ok()?.len() as u64)
    });
    units.sum()
}

fn owners(record: &Record, players: u16) -> Result<Vec<PlayerId>> {
    let Some(node) = record.get("player") else {
        return Ok(vec![PlayerId(0)]);
    };
    if node.is_variant(&["Each", "Neutral"]) {
        return Ok(match node.read()? {
            Owners::Each => (0..players).map(PlayerId).collect(),
            Owners::Neutral => vec![PlayerId::NEUTRAL],
        });
    }
    match node.read()? {
        PlayerId(player) if player < players => Ok(vec![PlayerId(player)]),
        PlayerId(player) => Err(node.error(no_player(player.into(), players.into()))),
    }
}

#[derive(serde::Deserialize)]
enum Owners {
    Each,
    Neutral,
}

fn entry<'a>(
    record: &Record<'a>,
    origin: usize,
    player: PlayerId,
    setup: &Setup,
    points: &Points,
) -> Result<Entry<'a>> {
    let node = record.require("kind")?;
    let name = node.name()?;
    let kind = setup.kind_named(&name).ok_or_else(|| {
        let names = setup.kinds.iter().map(|kind| kind.name.as_str());
        node.error(spelling::unknown("kind", &name, names))
    })?;
    let at = record.require("at")?;
    let details = &setup.kinds[usize::from(kind.0)];
    let view = points.seen_by(Some(player));
    let pose = view.moving_as(class_of(details, setup)).pose(at)?;
    // A gate that a map has put into a gap must not be moved away from the walls.
    let is_fixed = details.gate && at.split_name().0 == "Named";
    let count = record.read_or("count", 1)?;
    let point = pose.map_or_else(|| at.read(), |pose| Ok(pose.at))?;
    let mut spawn = Spawn::new(player, kind, count, point);
    spawn.spread = record.read_or("spread", None)?;
    spawn.facing = record.read_or("facing", None)?;
    let group = record.get("group").and_then(Node::optional);
    Ok(Entry {
        spawn,
        group: group.map(Node::name).transpose()?,
        origin: Origin::Item(origin),
        named: pose.filter(|_| !is_fixed).map(|pose| (at, pose)),
    })
}

/// The variants are in the order of placing. The world fits a crowd around whatever stands already.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    AtCoordinates,
    Building,
    Loner,
    Crowd,
}

impl Entry<'_> {
    fn kind<'s>(&self, setup: &'s Setup) -> &'s Kind {
        &setup.kinds[usize::from(self.spawn.kind.0)]
    }

    pub fn class(&self, setup: &Setup) -> Option<MovementClass> {
        class_of(self.kind(setup), setup)
    }

    fn role(&self, setup: &Setup) -> Role {
        match (self.named, self.spawn.spread, self.spawn.count) {
            (None, ..) => Role::AtCoordinates,
            (_, Some(_), _) | (.., 0) => Role::Crowd,
            _ if self.kind(setup).domain == Domain::Static => Role::Building,
            (.., 1) => Role::Loner,
            _ => Role::Crowd,
        }
    }
}

/// Moves each building and lone unit at a named place off the walls and off all that came before,
/// and each crowd onto terrain that it can be on.
fn make_room(entries: &mut [Entry], setup: &Setup, nearby: &Nearby) -> Result<()> {
    // The setup's check, which comes later, reports the values that are out of range.
    let disc = |at, radius: Fx| Disc {
        at: setup.map.clamp(at),
        radius: radius.clamp(Fx::STEP, Fx::int(limits::RADIUS as i32)),
    };
    let obstacles = setup.obstacles.iter();
    let mut ground: Vec<Disc> = obstacles.map(|it| disc(it.at, it.radius)).collect();
    let mut air = Vec::new();
    for entry in entries {
        let kind = entry.kind(setup);
        let role = entry.role(setup);
        let taken = match kind.domain {
            Domain::Air => &mut air,
            _ => &mut ground,
        };
        let spawn = &mut entry.spawn;
        // Side by side, they cover a disc of about this many radii.
        let radii = (spawn.count / 8)
            .saturating_add(spawn.count.saturating_sub(1))
            .isqrt()
            + 1;
        let own = disc(spawn.at, kind.radius).radius;
        let covered = disc(spawn.at, kind.radius * radii as i32).radius;
        if let Some((node, pose)) = entry.named {
            let nearby = nearby.for_class(class_of(kind, setup));
            let is_astray = !nearby.is_free(pose.at);
            let room = match role {
                Role::Building => nearby.room(pose, own + LANE, taken),
                Role::Loner => nearby.room(pose, own, taken),
                Role::Crowd if is_astray => nearby.room(pose, covered.min(CROWD_ROOM), &[]),
                Role::Crowd | Role::AtCoordinates => Ok(pose.at),
            };
            spawn.at = match room {
                // The world puts a unit on the nearest tile that it can be on, however far that is.
                Err(PlaceError::Room) if is_astray && role != Role::Building => pose.at,
                room => room.map_err(|lack| node.invalid(lack))?,
            };
        }
        if spawn.spread.is_none() && spawn.count > 0 {
            taken.push(disc(spawn.at, covered));
        }
    }
    Ok(())
}
