//! A set of one player's units that the server keeps, so that a client need not know them all.

use std::collections::BTreeMap;

use crate::game::{Run, selection};
use crate::state::{DecodeError, Reader};
use crate::{Context, Entity, KindId, PlayerId, Tag, Vec2};

/// A smaller set is written exactly, since its order is short anyway.
const FEWEST_TO_BRIDGE: usize = 1024;
/// The most dead between two units that a run passes over. Each costs an order a little work.
const LONGEST_BRIDGE: u32 = 16;
/// The parts of a squad take turns by so many entities, so that each part has long runs.
const PART_BLOCK: u32 = 4096;
/// A centre is found among at most twice so many units.
const SAMPLE: usize = 128;

/// Units as runs of entities. It never changes, and whatever of it is alive and its player's counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Squad(Vec<Run>);

/// What is left of a squad.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// How many there are of each kind.
    pub kinds: BTreeMap<KindId, u32>,
    /// How many hold their ground.
    pub holding: u32,
    /// How many are out of play, such as those that are carried.
    pub inactive: u32,
    /// Where one of them is that stands near the middle of all. The middle itself may be empty.
    pub centre: Option<Vec2>,
}

impl Squad {
    /// The squad of these living units, which may come in any order.
    ///
    /// A large army with scattered losses would have a run for each gap, and its orders would
    /// exceed every budget. So its runs pass over the dead, to whom an order does nothing.
    pub fn of(context: &Context<'_>, mut units: Vec<Entity>) -> Self {
        units.sort_unstable();
        units.dedup();
        let longest_bridge = match units.len() >= FEWEST_TO_BRIDGE {
            true => LONGEST_BRIDGE,
            false => 0,
        };
        let mut runs: Vec<Run> = Vec::new();
        for unit in units {
            match runs.last_mut() {
                Some(run) if can_extend(context, *run, unit, longest_bridge) => {
                    run.length = unit.index + 1 - run.first.index;
                }
                _ => runs.push(Run {
                    first: unit,
                    length: 1,
                }),
            }
        }
        Self(runs)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut runs = Vec::new();
        selection::read(&mut Reader::new(bytes), |run| runs.push(run))?;
        Ok(Self(runs))
    }

    /// The squad's bytes, in the form in which an order names its units.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        selection::write(&mut bytes, self.entities());
        bytes
    }

    /// How many entities it names, living or not. Going through it takes time in proportion.
    pub fn extent(&self) -> usize {
        self.0.iter().map(|run| run.length as usize).sum()
    }

    /// How many runs it has.
    pub fn runs(&self) -> usize {
        self.0.len()
    }

    /// One of so many parts. Each unit is in one of them, whoever dies meanwhile.
    pub fn part(&self, part: u16, parts: u16) -> Self {
        let mut runs = Vec::new();
        for run in &self.0 {
            for block in run.first.index / PART_BLOCK..run.end().div_ceil(PART_BLOCK) {
                if block.checked_rem(parts.into()) == Some(part.into()) {
                    let index = run.first.index.max(block * PART_BLOCK);
                    runs.push(Run {
                        first: Entity { index, ..run.first },
                        length: run.end().min((block + 1) * PART_BLOCK) - index,
                    });
                }
            }
        }
        Self(runs)
    }

    /// The bytes that it takes.
    pub fn memory(&self) -> usize {
        size_of_val(&self.0[..])
    }

    /// Those of its units that are alive and this player's, rising.
    pub fn members<'a>(
        &'a self,
        context: &'a Context<'_>,
        player: PlayerId,
    ) -> impl Iterator<Item = (Entity, Tag)> + 'a {
        let tagged = self
            .entities()
            .filter_map(|unit| Some((unit, context.tag(unit)?)));
        tagged.filter(move |(_, tag)| tag.player == player)
    }

    /// Counts its members.
    pub fn census(&self, context: &Context<'_>, player: PlayerId) -> Census {
        let mut census = Census::default();
        let mut counts = vec![0; context.setup().kinds.len()];
        let mut sample = Sample::default();
        let members = self.members(context, player);
        for body in members.filter_map(|(unit, _)| context.body(unit)) {
            if let Some(count) = counts.get_mut(usize::from(body.kind.0)) {
                *count += 1;
            }
            census.holding += u32::from(body.is_holding());
            census.inactive += u32::from(!body.is_active());
            sample.offer(body.position);
        }
        let counts = (0..).map(KindId).zip(counts);
        census.kinds = counts.filter(|&(_, count)| count > 0).collect();
        census.centre = sample.centre();
        census
    }

    pub(super) fn contains(&self, unit: Entity) -> bool {
        let index = self.0.partition_point(|run| run.end() <= unit.index);
        self.0.get(index).is_some_and(|run| {
            run.first.index <= unit.index && run.first.generation == unit.generation
        })
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().flat_map(|run| run.entities(u32::MAX))
    }
}

/// Only a first generation is bridged. Below a living index, each of those has been born, so one
/// that is not alive is dead for good, whereas a later generation may be yet to come.
fn can_extend(context: &Context<'_>, run: Run, unit: Entity, longest_bridge: u32) -> bool {
    let mut gap = run.end()..unit.index;
    let is_bridge = unit == Entity::first(unit.index) && gap.len() <= longest_bridge as usize;
    run.first.generation == unit.generation
        && (gap.is_empty() || is_bridge && gap.all(|it| !context.is_alive(Entity::first(it))))
}

/// Evenly spaced points of a series whose length is not known beforehand.
#[derive(Default)]
struct Sample {
    points: Vec<Vec2>,
    offered: usize,
    /// One in two to this power is kept.
    thinning: u32,
}

impl Sample {
    fn offer(&mut self, point: Vec2) {
        if self.offered.trailing_zeros() >= self.thinning {
            self.points.push(point);
        }
        self.offered += 1;
        if self.points.len() == 2 * SAMPLE {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.thinning += 1;
        }
    }

    fn centre(&self) -> Option<Vec2> {
        let whole = |point: &Vec2| [point.x, point.y].map(|part| i64::from(part.floor()));
        let count = self.points.len() as i64;
        let [x, y] = [0, 1].map(|axis| self.points.iter().map(|it| whole(it)[axis]).sum::<i64>());
        self.points.iter().copied().min_by_key(|point| {
            let [own_x, own_y] = whole(point);
            (own_x * count - x).pow(2) + (own_y * count - y).pow(2)
        })
    }
}
