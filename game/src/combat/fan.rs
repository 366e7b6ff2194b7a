//! Finds the free direction that is nearest to a target's, among the units that stand in the way.
//!
//! Lengths are in 256ths of a world unit, in a frame whose x leads from the unit to the target.

use phalanx_sim::{Body, Fx, Vec2};

/// The cosine and sine of each ray's angle, in 256ths. The rays are a 48th of a turn apart, and the
/// last ones, which back out of a crush, a 24th.
const RAYS: [(i64, i64); 17] = [
    (256, 0),
    (254, 33),
    (247, 66),
    (237, 98),
    (222, 128),
    (203, 156),
    (181, 181),
    (156, 203),
    (128, 222),
    (98, 237),
    (66, 247),
    (33, 254),
    (0, 256),
    (-33, 254),
    (-66, 247),
    (-128, 222),
    (-181, 181),
];
/// The rays before this one bring a unit nearer to its target, so it can't go to and fro on them.
const WIDE: usize = 10;
/// A ray with a smaller cosine backs out.
const BACKING: i64 = -100;
/// No more units in the way are heeded. So many leave no ray free.
const MOST_IN_WAY: usize = 64;

/// A direction in which nobody stands.
pub(super) enum Ray {
    /// It meets the circle of fire after a walk.
    IntoRange { direction: Vec2, walk: Fx },
    /// It passes that circle, on the left if the side is -1.
    Aside { to: Vec2, side: i8 },
}

/// A disc that the unit's centre must keep out of.
#[derive(Clone, Copy, Default)]
struct Disc {
    x: i32,
    y: i32,
    radius: i32,
}

pub(super) struct Fan {
    from: Vec2,
    radius: Fx,
    /// The direction to the target, and the distance.
    ahead: Vec2,
    distance: i64,
    /// The radius of the circle around the target within which it is in range.
    circle: i64,
    /// How far a ray is followed.
    look: i64,
    /// Whether the unit tries gaps that are a little too narrow, since discs are soft.
    squeezes: bool,
    discs: [Disc; MOST_IN_WAY],
    len: usize,
}

fn coarse(length: Fx) -> i32 {
    length.to_bits() >> 8
}

fn fine(length: i64) -> Fx {
    Fx::from_bits(i32::try_from(length << 8).unwrap_or(i32::MAX))
}

impl Fan {
    pub fn new(unit: &Body, target: Vec2, circle: Fx, look: Fx, squeezes: bool) -> Self {
        let offset = target - unit.position();
        let distance = offset.length().max(Fx::STEP);
        Self {
            from: unit.position(),
            radius: unit.radius(),
            ahead: Vec2::new(offset.x / distance, offset.y / distance),
            distance: coarse(distance).into(),
            circle: coarse(circle).into(),
            look: coarse(look).into(),
            squeezes,
            discs: [Disc::default(); _],
            len: 0,
        }
    }

    /// The middle of the ground that the rays cover.
    pub fn middle(&self) -> Vec2 {
        self.from + self.ahead * fine(self.look / 4)
    }

    fn right(&self) -> Vec2 {
        Vec2::new(-self.ahead.y, self.ahead.x)
    }

    pub fn add(&mut self, other: &Body) {
        let offset = other.position() - self.from;
        let [x, y] = [offset.x, offset.y].map(|part| i64::from(coarse(part)));
        let [cos, sin] = [self.ahead.x, self.ahead.y].map(|part| i64::from(part.to_bits()));
        let reach = coarse(self.radius + other.radius());
        if let Some(disc) = self.discs.get_mut(self.len) {
            *disc = Disc {
                x: ((x * cos + y * sin) >> 16) as i32,
                y: ((y * cos - x * sin) >> 16) as i32,
                radius: if self.squeezes {
                    reach - reach / 8
                } else {
                    reach + reach / 16
                },
            };
            self.len += 1;
        }
    }

    /// Of those who were added, the number of the first that is in the straight way to the target.
    pub fn first_in_way(&self) -> Option<usize> {
        let discs = self.discs[..self.len].iter().enumerate();
        let in_way = discs.filter(|(_, disc)| disc.x > 0 && disc.y.abs() < disc.radius);
        in_way
            .min_by_key(|(_, disc)| disc.x)
            .map(|(number, _)| number)
    }

    /// The number of one that bars the last ray along a firing line, on a side.
    pub fn first_beside(&self, side: i8) -> Option<usize> {
        let &(cos, sin) = RAYS.iter().rfind(|ray| ray.0 >= BACKING)?;
        self.first_met((cos, sin * i64::from(side)), self.look, 0)
    }

    /// What `take` makes of the first free ray that it accepts, of those that bring the unit nearer.
    /// They come by their angle. A unit that has taken a side keeps to it, unless the other leads into range.
    pub fn near_ray<T>(&self, taken_side: i8, mut take: impl FnMut(Ray) -> Option<T>) -> Option<T> {
        let first = if taken_side == 0 { 1 } else { taken_side };
        // Neighbouring rays mostly meet the same disc, so each side begins with its last one.
        let mut sides = [(first, 0), (-first, 0)];
        let mut may_meet_circle = true;
        for &(cos, sin) in &RAYS[..WIDE] {
            let walk = may_meet_circle
                .then(|| self.walk_into_range(cos, sin))
                .flatten();
            may_meet_circle = walk.is_some();
            let length = walk.map_or(self.look, |walk| walk.min(self.look));
            let is_one_sided = sin == 0 || walk.is_none() && taken_side != 0;
            for (side, last) in &mut sides[..2 - usize::from(is_one_sided)] {
                let ray = (cos, sin * i64::from(*side));
                if let Some(met) = self.first_met(ray, length, *last) {
                    *last = met;
                } else if let Some(taken) = take(self.ray(ray, walk, *side)) {
                    return Some(taken);
                }
            }
        }
        None
    }

    /// The same for the rays on one side that lead along a firing line, or a little back. A unit
    /// that `backs_out` tries those that lead far back too.
    pub fn wide_ray<T>(
        &self,
        side: i8,
        backs_out: bool,
        take: impl FnMut(Ray) -> Option<T>,
    ) -> Option<T> {
        let rays = RAYS[WIDE..]
            .iter()
            .map(|&(cos, sin)| (cos, sin * i64::from(side)));
        let rays = rays.filter(|&(cos, _)| backs_out || cos >= BACKING);
        let free = rays.filter(|&ray| self.first_met(ray, self.look, 0).is_none());
        free.map(|ray| self.ray(ray, None, side)).find_map(take)
    }

    /// The point so far to one side of where the straight way comes in range.
    pub fn along_line(&self, side: i8, distance: Fx) -> Vec2 {
        let walk = fine(self.distance - self.circle);
        self.from + self.ahead * walk + self.right() * distance * i32::from(side)
    }

    fn walk_into_range(&self, cos: i64, sin: i64) -> Option<i64> {
        let along = (self.distance * cos) >> 8;
        let aside = (self.distance * sin) >> 8;
        // A ray that only grazes the circle would leave it again before the unit has stopped.
        let meets = along >= 0 && aside <= self.circle - self.circle / 8;
        meets.then(|| (along - (self.circle.pow(2) - aside.pow(2)).isqrt()).max(0))
    }

    /// The index of a disc that a ray meets within a length. The search begins at `start`.
    fn first_met(&self, (cos, sin): (i64, i64), length: i64, start: usize) -> Option<usize> {
        (start..self.len).chain(0..start).find(|&index| {
            let Disc { x, y, radius } = self.discs[index];
            let along = (i64::from(x) * cos + i64::from(y) * sin) >> 8;
            let aside = (i64::from(y) * cos - i64::from(x) * sin) >> 8;
            let beyond = (along - length).max(0);
            (along > 0) & (beyond.pow(2) + aside.pow(2) < i64::from(radius).pow(2))
        })
    }

    fn ray(&self, (cos, sin): (i64, i64), walk: Option<i64>, side: i8) -> Ray {
        let direction = self.ahead * fine(cos) + self.right() * fine(sin);
        if let Some(walk) = walk {
            let walk = fine(walk);
            return Ray::IntoRange { direction, walk };
        }
        // It goes on until it is nearest to the target, and less far round a small circle than a wide one.
        let least = if cos < BACKING {
            self.look / 4
        } else {
            (self.circle * 2 / 3).max(self.look / 2)
        };
        let stride = ((self.distance * cos) >> 8).max(least).min(self.look);
        let to = self.from + direction * fine(stride);
        Ray::Aside { to, side }
    }
}
