//! Which bodies a team sees. Sight is a disc around each unit, and walls hide nothing.

use crate::{Body, Context, Entity, Fx, KindId, PlayerId, Players, Rect, Vec2, World};

/// The least side of the squares in which strangers are looked for.
const SQUARE: i32 = 16;
/// A stranger at the viewport's edge may be seen by its far side. This covers a radius of 16.
const MARGIN: Fx = Fx::int(32);

/// What is fixed about one viewer's sight.
pub(super) struct Vision {
    pub(super) player: Option<PlayerId>,
    allies: Players,
    strangers: Players,
    /// How far each kind sees. There are no ranges for a spectator, or in a game without fog.
    ranges: Option<Vec<Fx>>,
    longest: Fx,
}

/// What a client's team sees now, for deciding whether it is [shown an event](crate::GameBuilder::show_event).
/// A spectator sees everything, and is everybody's ally.
pub struct Sight<'a> {
    pub(super) context: Context<'a>,
    pub(super) vision: &'a Vision,
    pub(super) area: Rect,
}

impl Vision {
    pub(super) fn new(world: &World, player: Option<PlayerId>) -> Self {
        let teams = world.game().teams(world.setup());
        let team = |player: PlayerId| teams.get(usize::from(player.0));
        let is_ally = |other: &PlayerId| player.is_none_or(|player| team(player) == team(*other));
        let players = (0..world.setup().players).map(PlayerId);
        let owners = players.chain([PlayerId::NEUTRAL]);
        let ranges = player.and_then(|_| world.sight_ranges());
        Self {
            player,
            allies: owners.clone().filter(is_ally).collect(),
            strangers: owners.filter(|other| !is_ally(other)).collect(),
            longest: ranges.iter().flatten().copied().max().unwrap_or_default(),
            ranges,
        }
    }

    fn watches(&self, own: &Body, at: Vec2, radius: Fx) -> bool {
        let ranges = self.ranges.as_deref().unwrap_or_default();
        let range = ranges.get(usize::from(own.kind.0));
        range.is_some_and(|&range| own.position.is_within(range + radius, at))
    }
}

impl<'a> Sight<'a> {
    /// Whether a player is in the team.
    pub fn is_ally(&self, player: PlayerId) -> bool {
        self.vision.allies.contains(player)
    }

    /// Whether a point is in the client's viewport. It costs little, so ask it first.
    pub fn is_in_view(&self, point: Vec2) -> bool {
        self.area.contains(point)
    }

    /// Whether a point is within the sight of one of the team's units.
    pub fn sees(&self, point: Vec2) -> bool {
        self.vision.ranges.is_none() || self.watcher(point, Fx::ZERO).is_some()
    }

    /// Whether a unit is the team's, or is active and reaches into its sight.
    pub fn sees_unit(&self, unit: Entity) -> bool {
        self.context.body(unit).is_some_and(|body| {
            let is_watched = || self.watcher(body.position, body.radius).is_some();
            self.is_ally(body.player)
                || (body.is_active() && (self.vision.ranges.is_none() || is_watched()))
        })
    }

    fn watcher(&self, at: Vec2, radius: Fx) -> Option<Body> {
        let allies = self.context.query().of(&self.vision.allies);
        let watchers = allies.matching(|own| self.vision.watches(own, at, radius));
        Some(watchers.nearest(at, self.vision.longest + radius)?.body)
    }

    /// Each unit in the viewport that the team sees, once, in no fixed order. Strangers are only
    /// looked for near the team's units, so what is far from those costs nothing.
    pub(super) fn each_seen(&self, mut each: impl FnMut(&'a Body)) {
        let bodies = self.context.query().with_sensors();
        let area = self.area;
        let is_shown = |body: &Body| {
            body.kind != KindId::OBSTACLE && area.meets(Rect::around(body.position, body.radius))
        };
        if self.vision.ranges.is_none() {
            return bodies.matching(is_shown).each_around(area, each);
        }
        let mut squares = Squares::new(self.vision.longest);
        let allies = bodies.of(&self.vision.allies);
        allies.each_around(area.grown(self.vision.longest + MARGIN), |body| {
            squares.add(body.position);
            if is_shown(body) {
                each(body);
            }
        });
        squares.spread(area.grown(MARGIN));

        // Neighbours are mostly seen by the same unit, which spares the search.
        let mut last: Option<Body> = None;
        let mut offer = |body: &'a Body| {
            let at = body.position;
            let radius = body.radius;
            if !last.is_some_and(|own| self.vision.watches(&own, at, radius)) {
                let Some(own) = self.watcher(at, radius) else {
                    return;
                };
                last = Some(own);
            }
            each(body);
        };
        let strangers = bodies.of(&self.vision.strangers).matching(is_shown);
        let mut reaching_in = Vec::new();
        for &square in &squares.all {
            strangers.each_around(squares.bounds(square), |body| {
                match squares.of(body.position) {
                    home if home == square => offer(body),
                    home if squares.all.binary_search(&home).is_err() => reaching_in.push(body),
                    _ => {}
                }
            });
        }
        reaching_in.sort_unstable_by_key(|body| body.entity);
        reaching_in.dedup_by_key(|body| body.entity);
        reaching_in.into_iter().for_each(offer);
    }
}

/// A set of squares that are at least as wide as the longest sight.
struct Squares {
    side: i32,
    all: Vec<(i32, i32)>,
}

impl Squares {
    fn new(longest: Fx) -> Self {
        Self {
            side: (longest.floor() + 1).clamp(SQUARE, crate::limits::MAP_SIDE as i32),
            all: Vec::new(),
        }
    }

    fn of(&self, point: Vec2) -> (i32, i32) {
        let line = |part: Fx| part.floor().div_euclid(self.side);
        (line(point.y), line(point.x))
    }

    fn bounds(&self, (row, column): (i32, i32)) -> Rect {
        let corner =
            |line: i32| Fx::int((line * self.side).clamp(i16::MIN.into(), i16::MAX.into()));
        Rect {
            min: Vec2::new(corner(column), corner(row)),
            max: Vec2::new(corner(column + 1), corner(row + 1)),
        }
    }

    fn add(&mut self, point: Vec2) {
        let square = self.of(point);
        if self.all.last() != Some(&square) {
            self.all.push(square);
        }
    }

    /// Adds each square's neighbours, keeps those that meet `area`, and sorts them.
    fn spread(&mut self, area: Rect) {
        self.all.sort_unstable();
        self.all.dedup();
        let around = |&(row, column): &(i32, i32)| {
            (0..9).map(move |index| (row + index / 3 - 1, column + index % 3 - 1))
        };
        let near = self.all.iter().flat_map(around);
        self.all = near.filter(|&it| self.bounds(it).meets(area)).collect();
        self.all.sort_unstable();
        self.all.dedup();
    }
}
