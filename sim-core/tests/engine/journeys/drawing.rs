//! Draws a map with walls, doors, buildings and units on hold, and the groups that cross it.

use std::ops::Range;

use phalanx_sim::*;

use crate::support::{Scene, cents};

pub const SIDE: u32 = 72;
/// The radius and speed of each kind, in hundredths, and its mass.
const KINDS: [(i32, i32, i32); 4] = [(50, 600, 1), (35, 700, 1), (90, 500, 4), (130, 400, 6)];

/// Units of one kind with one goal.
pub struct Group {
    pub units: Range<usize>,
    pub kind: usize,
    pub goal: Vec2,
}

pub struct Drawing {
    pub scene: Scene,
    /// The centre and radius of each building and each unit on hold.
    pub discs: Vec<(Vec2, Fx)>,
    pub groups: Vec<Group>,
    random: Random,
    units: usize,
}

pub fn real(value: Fx) -> f64 {
    f64::from(value.to_bits()) / 65_536.0
}

/// Puts on hold, at the start, all who were sent nowhere.
fn hold_the_rest(context: &Context<'_>, commands: &mut Commands<'_>) {
    if context.tick() == Tick(0) {
        let idle = context.bodies().filter(|body| !body.is_marching());
        idle.for_each(|body| commands.hold(body.entity()));
    }
}

impl Drawing {
    pub fn new(seed: u64) -> Self {
        let mut scene = Scene::new(SIDE, SIDE, |_, _| false);
        let hold = System::new("hold", Phase::Script, hold_the_rest);
        scene.game = Scene::game().system(hold).build().unwrap();
        scene.setup.seed = seed;
        scene.setup.kinds.clear();
        for (number, (radius, speed, mass)) in KINDS.into_iter().enumerate() {
            let kind = scene.kind(&format!("kind{number}"));
            kind.radius = cents(radius);
            kind.speed = cents(speed);
            kind.mass = Fx::int(mass);
        }
        let mut drawing = Self {
            scene,
            discs: Vec::new(),
            groups: Vec::new(),
            random: Random::new(seed, Tick(0), Entity::NONE, "journey"),
            units: 0,
        };
        (0..drawing.random.below(4)).for_each(|_| drawing.draw_wall());
        (0..drawing.random.below(6)).for_each(|_| drawing.draw_rock());
        (0..drawing.random.below(10)).for_each(|_| drawing.draw_building());
        (0..drawing.random.below(4)).for_each(|_| drawing.draw_holders());
        (0..=drawing.random.below(3)).for_each(|_| drawing.draw_army());
        drawing
    }

    fn point(&mut self) -> Vec2 {
        let mut part = || self.random.between(Fx::int(3), Fx::int(SIDE as i32 - 3));
        Vec2::new(part(), part())
    }

    /// A wall across the map, with up to three doors.
    fn draw_wall(&mut self) {
        let random = &mut self.random;
        let is_upright = random.below(2) == 0;
        let first = 8 + random.below(SIDE - 20);
        let lines = first..first + 1 + random.below(4);
        let doors = [(); 3].map(|()| {
            let start = random.below(SIDE);
            start..start + random.below(7)
        });
        for along in (0..SIDE).filter(|it| !doors.iter().any(|door| door.contains(it))) {
            for line in lines.clone() {
                let (x, y) = if is_upright {
                    (line, along)
                } else {
                    (along, line)
                };
                self.scene.setup.map.block(x, y);
            }
        }
    }

    fn draw_rock(&mut self) {
        let centre = self.point();
        let radius = self.random.between(Fx::ONE, Fx::int(7));
        let map = &mut self.scene.setup.map;
        for (x, y) in (0..SIDE * SIDE).map(|it| (it % SIDE, it / SIDE)) {
            if map
                .centre_of((x as i32, y as i32))
                .is_within(radius, centre)
            {
                map.block(x, y);
            }
        }
    }

    /// A building, which often stands close by the last.
    fn draw_building(&mut self) {
        let radius = self.random.between(Fx::ONE, Fx::int(3));
        let mut at = self.point();
        if let Some(&(last, size)) = self.discs.last().filter(|_| self.random.below(2) == 0) {
            let apart = size + radius + self.random.between(Fx::ZERO, Fx::int(4));
            at = self
                .scene
                .setup
                .map
                .clamp(last + (at - last).with_length(apart));
        }
        self.scene.obstacle(at, radius);
        self.discs.push((at, radius));
    }

    /// Units on hold, of either player, in a row or an arc.
    fn draw_holders(&mut self) {
        let kind = self.random.below(3) as usize;
        let radius = cents(KINDS[kind].0);
        let player = PlayerId(self.random.below(2) as u16);
        let mut at = self.point();
        let mut stride = (self.point() - at).with_length(radius * 2 + cents(10));
        let bend = Angle::degrees(Fx::int(self.random.below(3) as i32 * 8));
        for _ in 0..4 + self.random.below(24) {
            if self.has_room(at, radius) {
                let spawn = self.spawn(kind, 1, at, None);
                spawn.spread = Some(Fx::ZERO);
                spawn.player = player;
                self.discs.push((at, radius));
            }
            at += stride;
            stride = stride.rotated(bend);
        }
    }

    fn has_room(&self, at: Vec2, radius: Fx) -> bool {
        let walls = self.scene.setup.map.walls(setup::MovementClass::LAND);
        let meets = |&(other, size): &(Vec2, Fx)| other.is_within(radius + size, at);
        walls.fits(at, radius) && !self.discs.iter().any(meets)
    }

    fn open_point(&mut self) -> Option<Vec2> {
        let points = [(); 64].map(|()| self.point());
        points.into_iter().find(|&it| self.has_room(it, Fx::int(4)))
    }

    /// One or two kinds, from one place to one goal.
    fn draw_army(&mut self) {
        let ends = self.open_point().zip(self.open_point());
        let Some((from, goal)) = ends.filter(|&(a, b)| !a.is_within(Fx::int(10), b)) else {
            return;
        };
        for _ in 0..=self.random.below(2) {
            let kind = self.random.below(KINDS.len() as u32) as usize;
            let count = 1 + self.random.below([30, 30, 12, 5][kind]);
            let first = self.units;
            self.spawn(kind, count, from, Some(goal));
            self.groups.push(Group {
                units: first..self.units,
                kind,
                goal,
            });
        }
    }

    fn spawn(&mut self, kind: usize, count: u32, at: Vec2, to: Option<Vec2>) -> &mut setup::Spawn {
        self.units += count as usize;
        let spawn = self.scene.spawn(count, at, to);
        spawn.kind = KindId(kind as u16);
        spawn
    }

    pub fn radius_of(&self, group: &Group) -> f64 {
        f64::from(KINDS[group.kind].0) / 100.0
    }

    pub fn speed_of(&self, group: &Group) -> f64 {
        f64::from(KINDS[group.kind].1) / 100.0
    }

    /// How many units march.
    pub fn marching(&self) -> f64 {
        self.groups.iter().map(|it| it.units.len() as f64).sum()
    }

    /// How far from a goal a unit may rest: the radius of a quarter disc that loosely holds all who
    /// were sent near it, and twice the width of the largest.
    pub fn room_around(&self, goal: Vec2) -> f64 {
        let near = |it: &&Group| it.goal.is_within(Fx::int(16), goal);
        let footprint = |it: &Group| it.units.len() as f64 * self.radius_of(it).powi(2);
        let footprints: f64 = self.groups.iter().filter(near).map(footprint).sum();
        2.5 * footprints.sqrt() + 5.2
    }
}
