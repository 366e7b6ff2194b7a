//! Which bodies in a viewport a team sees.

use crate::sight::{Target, Team};
use crate::{Body, Context, Entity, Fx, KindId, PlayerId, Players, Rect, Vec2, World};

/// The least side of the squares in which strangers are looked for.
const SQUARE: i32 = 16;
/// A stranger at the viewport's edge may be seen by its far side. This covers a radius of 16.
const MARGIN: Fx = Fx::int(32);

/// What is fixed about one viewer's sight.
pub(super) struct Vision {
    pub(super) player: Option<PlayerId>,
    /// A spectator has none.
    pub(super) team: Option<Team>,
    allies: Players,
    strangers: Players,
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
        let teams = &world.core.teams;
        let everyone = teams.seated.with(PlayerId::NEUTRAL);
        let allies = player.map_or(everyone, |player| teams.allies_of(player));
        Self {
            player,
            team: player.map(|player| teams.of(player)),
            allies,
            strangers: everyone.without(allies),
        }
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

    /// The team, unless it sees all ground.
    pub(super) fn fogged_team(&self) -> Option<Team> {
        self.vision.team.filter(|_| self.context.core.teams.has_fog)
    }

    /// Whether the team sees a unit, if that is settled wherever the unit is.
    fn settled(&self, body: &Body) -> Option<bool> {
        match self.vision.team {
            Some(team) => self.context.core.visibility_to(team, body),
            None => Some(true),
        }
    }

    fn is_watched(&self, target: Target) -> bool {
        let team = self.fogged_team();
        team.is_none_or(|team| self.context.core.watcher(team, target).is_some())
    }

    /// Whether a point is within the sight of one of the team's units.
    pub fn sees(&self, point: Vec2) -> bool {
        self.is_watched(Target::point(point))
    }

    /// Whether a unit is the team's, or is active and [seen](Context::sees) by it.
    pub fn sees_unit(&self, unit: Entity) -> bool {
        self.context.body(unit).is_some_and(|body| {
            let is_watched = || self.is_watched(self.context.core.target(body));
            self.settled(body).unwrap_or_else(is_watched)
        })
    }

    /// Whether a unit is [hidden](Context::is_hidden_from) from the team, or was until it went. The
    /// team may see its place all the same.
    pub fn is_hidden(&self, unit: Entity) -> bool {
        let player = self.vision.player;
        player.is_some_and(|player| self.context.is_hidden_from(player, unit))
    }

    /// Each unit in the viewport that the team sees, once, in no fixed order.
    pub(super) fn each_seen(&self, mut each: impl FnMut(&'a Body)) {
        let core = self.context.core;
        let Some(team) = self.fogged_team() else {
            let is_seen = |body: &Body| self.is_shown(body) && self.settled(body) != Some(false);
            let bodies = self.context.query().with_sensors();
            return bodies.matching(is_seen).each_around(self.area, each);
        };
        let unusual = core.traits.visibilities.iter();
        for body in unusual.filter_map(|(unit, _)| core.space.get(unit)) {
            let is_revealed = !self.is_ally(body.player) && self.settled(body) == Some(true);
            if is_revealed && self.is_shown(body) {
                each(body);
            }
        }
        self.each_in_sight(team, each);
    }

    fn is_shown(&self, body: &Body) -> bool {
        body.kind != KindId::OBSTACLE && self.area.meets(Rect::around(body.position, body.radius))
    }

    /// The team's own units in the viewport, and the strangers there that those watch. Strangers
    /// are only looked for near the team's units, so what is far from those costs nothing.
    fn each_in_sight(&self, team: Team, mut each: impl FnMut(&'a Body)) {
        let core = self.context.core;
        let bodies = self.context.query().with_sensors();
        let longest = core.longest_sight();
        let mut squares = Squares::new(longest);
        let allies = bodies.of(&self.vision.allies);
        allies.each_around(self.area.grown(longest + MARGIN), |body| {
            squares.add(body.position);
            if self.is_shown(body) {
                each(body);
            }
        });
        squares.spread(self.area.grown(MARGIN));

        // Neighbours are mostly seen by the same unit, which spares the search.
        let mut last: Option<Body> = None;
        let mut offer = |body: &'a Body| {
            let target = core.target(body);
            if !last.is_some_and(|own| core.watches(&own, target)) {
                let Some(own) = core.watcher(team, target) else {
                    return;
                };
                last = Some(own);
            }
            each(body);
        };
        let is_unsettled = |body: &Body| self.is_shown(body) && self.settled(body).is_none();
        let strangers = bodies.of(&self.vision.strangers).matching(is_unsettled);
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
