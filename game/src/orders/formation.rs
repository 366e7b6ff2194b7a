//! The shapes that a group can march in, and who gets which slot.

use std::cmp::Reverse;

use phalanx_sim::{Fx, State, Vec2};
use serde::Deserialize;

/// A line is about this many times as wide as it is deep.
const LINE_ASPECT: u64 = 12;
/// The most room that is left between two neighbours.
const ELBOW_ROOM: Fx = Fx::ratio(3, 4);

/// The shape in which a group marches, and in which it stands at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[non_exhaustive]
pub enum Formation {
    /// None: the group moves as a crowd, and rests in a blob.
    #[default]
    Loose,
    /// The shape that it has.
    Keep,
    /// Wide ranks across its way.
    Line,
    /// Ranks that make a square.
    Box,
}

/// What a unit's slot depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Recruit {
    pub from: Vec2,
    pub radius: Fx,
    /// The range of its weapon.
    pub range: Option<Fx>,
}

impl Recruit {
    /// Units of one class share ranks. Short ranges go in front, the large before the small, and the unarmed last.
    fn class(&self) -> impl Ord + use<> {
        (self.range.unwrap_or(Fx::MAX), Reverse(self.radius))
    }

    /// The distance between its centre and a neighbour's.
    fn pitch(&self) -> Fx {
        self.radius * 2 + self.radius.min(ELBOW_ROOM)
    }
}

pub(super) fn middle_of(recruits: &[Recruit]) -> Vec2 {
    let mean = |part: fn(Vec2) -> Fx| {
        let parts = recruits.iter().map(|it| i64::from(part(it.from).to_bits()));
        Fx::from_bits((parts.sum::<i64>() / recruits.len().max(1) as i64) as i32)
    };
    Vec2::new(mean(|it| it.x), mean(|it| it.y))
}

/// Each recruit's offset from the point that the group is sent to, unless it marches loosely. A
/// `span` other than zero is the line that the front rank is to stand on.
pub(super) fn slots(
    formation: Formation,
    span: Vec2,
    recruits: &[Recruit],
    to: Vec2,
) -> Option<Vec<Vec2>> {
    let middle = middle_of(recruits);
    let onward = Some(to - middle).filter(|&it| it != Vec2::ZERO);
    let onward = onward.unwrap_or(Vec2::int(1, 0)).with_length(Fx::ONE);
    let ranks = |aspect| Ranks {
        onward,
        width: width_for(recruits, aspect),
        is_drawn: false,
    };
    let ranks = match formation {
        _ if span != Vec2::ZERO => Ranks::on(span, onward),
        Formation::Loose => return None,
        Formation::Keep => return Some(recruits.iter().map(|it| it.from - middle).collect()),
        Formation::Line => ranks(LINE_ASPECT),
        Formation::Box => ranks(1),
    };
    Some(ranks.fill(recruits))
}

/// The width of ranks that are so many times as wide as they are deep.
fn width_for(recruits: &[Recruit], aspect: u64) -> Fx {
    let areas = recruits
        .iter()
        .map(|it| (it.pitch().to_bits() as u64 >> 8).pow(2));
    let area = areas.fold(0, u64::saturating_add).saturating_mul(aspect);
    Fx::from_bits(i32::try_from(area.isqrt() << 8).unwrap_or(i32::MAX))
}

struct Ranks {
    /// The direction that they face.
    onward: Vec2,
    width: Fx,
    /// Whether they stand on a line that a player drew: from end to end of it, and behind it.
    is_drawn: bool,
}

impl Ranks {
    fn on(span: Vec2, onward: Vec2) -> Self {
        let across = Vec2::new(span.y, -span.x).with_length(Fx::ONE);
        Self {
            onward: if across.dot(onward) < Fx::ZERO {
                -across
            } else {
                across
            },
            width: span.length(),
            is_drawn: true,
        }
    }

    /// Within a class, those ahead get the first ranks, and a rank keeps their order from left to
    /// right. So nobody has to pass another of its class.
    fn fill(&self, recruits: &[Recruit]) -> Vec<Vec2> {
        let right = Vec2::new(-self.onward.y, self.onward.x);
        let mut order = Vec::from_iter(0..recruits.len());
        order.sort_by_key(|&it| (recruits[it].class(), -recruits[it].from.dot(self.onward)));
        let mut slots = vec![Vec2::ZERO; recruits.len()];
        // How far behind the first rank the last one so far stands, and its pitch.
        let mut last: Option<(Fx, Fx)> = None;
        let is_one_rank = self.is_one_rank(recruits, &order);
        let is_alike = |&a: &usize, &b: &usize| recruits[a].class() == recruits[b].class();
        for class in order.chunk_by_mut(|a, b| is_one_rank || is_alike(a, b)) {
            let pitches = class.iter().map(|&it| recruits[it].pitch());
            let pitch = pitches.max().unwrap_or_default();
            let per_rank = class
                .len()
                .div_ceil(class.len().div_ceil(self.files(pitch)));
            for rank in class.chunks_mut(per_rank) {
                rank.sort_by_key(|&it| recruits[it].from.dot(right));
                let line = last.map_or(Fx::ZERO, |(line, before)| line + (before + pitch) / 2);
                last = Some((line, pitch));
                let gaps = rank.len() as i32 - 1;
                let apart = match self.is_drawn {
                    true => self.width / gaps.max(1),
                    false => pitch,
                };
                for (file, &recruit) in (0..).zip(&*rank) {
                    let aside = apart / 2 * (2 * file - gaps);
                    slots[recruit] = right * aside - self.onward * line;
                }
            }
        }
        if let Some((last_line, _)) = last.filter(|_| !self.is_drawn) {
            let shift = self.onward * (last_line / 2);
            slots.iter_mut().for_each(|slot| *slot += shift);
        }
        slots
    }

    /// Whether all share a rank, whatever their classes: if they fit a drawn line, or if a rank for
    /// each class would make a column.
    fn is_one_rank(&self, recruits: &[Recruit], by_class: &[usize]) -> bool {
        let pitch = recruits.iter().map(Recruit::pitch).max();
        let mut classes = by_class.chunk_by(|&a, &b| recruits[a].class() == recruits[b].class());
        pitch.is_some_and(|pitch| recruits.len() <= self.files(pitch))
            && (self.is_drawn || classes.all(|class| class.len() <= 2))
    }

    /// How many units a rank has room for.
    fn files(&self, pitch: Fx) -> usize {
        let spare = if self.is_drawn { pitch } else { pitch / 2 };
        ((self.width + spare).to_bits() / pitch.to_bits()).max(1) as usize
    }
}
