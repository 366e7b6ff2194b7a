//! One subsector's flow field toward one goal.
//!
//! Its rim holds what the neighbours' tiles cost by way of their portals. A neighbour's own field
//! can only improve on that, so the cost falls across every border and no unit walks in circles.

use arrayvec::ArrayVec;

use super::eikonal::{Costs, FAR, Ground, SIDE, WIDE, at, solve, solve_all};
use super::graph::{PortalGraph, Subsector, Tile, within_sector};
use super::route::{Home, Route, RouteKey};
use super::sector::{SIDES, border};
use super::tiles::Tiles;
use crate::State;
use crate::kernel::MOST_LANES;
use crate::runtime::Workers;
use crate::space::bytes_of;
use crate::state::{DecodeError, LayoutId, Layouts, Reader, Visitor, hash_of};

/// What solving one flow field is charged.
pub(super) const FIELD_STEPS: u32 = 384;

/// Names a flow field: its route, and in `room` its subsector. The field names are shown in diffs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct FieldKey {
    pub route: RouteKey,
    pub room: Subsector,
}

impl FieldKey {
    /// Whether a unit could ask for it on this graph.
    pub(super) fn fits(&self, graph: &PortalGraph) -> bool {
        self.route.fits(graph) && graph.island_of(self.room) == Some(self.route.island)
    }
}

/// A flow field's boundary values and tiles. It is state, so that a field can outlast its terrain
/// and its route.
#[derive(Clone, Debug, Default, State)]
pub(super) struct Seed {
    pub tiles: Tiles,
    /// By side, the costs of the tiles beyond it.
    rim: [Edge; 4],
    home: Tile,
    holds_home: bool,
}

/// The costs along one side. Its state is each one's rise over the last, which packs far better:
/// on a map with walls, seeds are half of a small world's snapshot.
#[derive(Clone, Copy, Debug, Default)]
struct Edge([u32; SIDE]);

impl State for Edge {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        let mut last = 0;
        let rise = |cost: u32| cost.wrapping_sub(std::mem::replace(&mut last, cost));
        self.0.map(rise).map(u32::cast_signed).visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut cost = 0_u32;
        Ok(Self(<[i32; SIDE]>::read(reader)?.map(|rise| {
            cost = cost.wrapping_add_signed(rise);
            cost
        })))
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        <[i32; SIDE]>::layout(layouts)
    }
}

impl Seed {
    /// Takes the boundary costs from a route, which must cover the subsector. A borrowed route
    /// doesn't end at `home`.
    pub fn new(graph: &PortalGraph, route: &Route, subsector: Subsector, home: Home) -> Self {
        let sector = graph.sector(subsector.sector);
        let rim = std::array::from_fn(|side| {
            let Some(neighbour) = graph.neighbour(subsector.sector, side) else {
                return Edge([FAR; SIDE]);
            };
            let mut costs = route.along(graph, neighbour, side ^ 1);
            for (along, cost) in costs.iter_mut().enumerate() {
                if sector.subsector_at(border(side, along)) != subsector.number {
                    *cost = FAR;
                }
            }
            Edge(costs)
        });
        Self {
            tiles: sector.tiles.clone(),
            rim,
            home: home.tile,
            holds_home: home.subsector == subsector,
        }
    }

    pub fn is_sound(&self, graph: &PortalGraph) -> bool {
        let mut costs = self.rim.iter().flat_map(|edge| edge.0);
        graph.is_near(self.home) && self.tiles.is_sound() && costs.all(|cost| cost <= FAR)
    }
}

/// The cost from each tile of a subsector to the goal. Units walk down its slope.
#[derive(Debug, Default)]
pub(crate) struct FlowField {
    seed: Seed,
    seed_hash: u64,
    /// Whether it comes from its own route, over the ground as it is now.
    pub(super) is_exact: bool,
    /// Empty until it is first filled.
    costs: Vec<u32>,
}

/// The way down from one tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slope {
    /// The cost of the way home.
    pub cost: u32,
    /// The cost of crossing this tile.
    pub weight: u32,
    /// How much the cost falls to the right and downward; negative for the other way.
    pub fall: (i32, i32),
}

impl FlowField {
    pub(super) fn bytes(&self) -> u64 {
        size_of::<Self>() as u64 + bytes_of(&self.costs)
    }

    pub(super) fn seed(&self) -> &Seed {
        &self.seed
    }

    pub(super) fn holds_home(&self) -> bool {
        self.seed.holds_home
    }

    pub(super) fn seed_hash(&self) -> u64 {
        self.seed_hash
    }

    /// Takes a new seed. The field must be filled before it is read.
    pub(super) fn set_seed(&mut self, seed: Seed) {
        self.seed_hash = hash_of(0, &seed);
        self.seed = seed;
    }

    pub(super) fn fill(&mut self) {
        let (ground, costs) = self.unsolved();
        solve(&ground, costs);
    }

    /// Fills many fields, several at a time.
    pub(super) fn fill_all(fields: &mut [Self], workers: Workers) {
        workers.chunks(fields, MOST_LANES, |fields| {
            if let [field] = fields {
                return field.fill();
            }
            let unsolved = fields.iter_mut().map(Self::unsolved);
            let mut unsolved = ArrayVec::<_, MOST_LANES>::from_iter(unsolved);
            let lent = unsolved
                .iter_mut()
                .map(|(ground, costs)| (&*ground, &mut **costs));
            solve_all(
                workers.kernel,
                &mut ArrayVec::<_, MOST_LANES>::from_iter(lent),
            );
        });
    }

    /// Sets the costs that the seed gives.
    fn unsolved(&mut self) -> (Ground, &mut Costs) {
        let Self { seed, costs, .. } = self;
        costs.clear();
        costs.resize(WIDE * WIDE, FAR);
        for (side, (dx, dy)) in SIDES.into_iter().enumerate() {
            for (along, &cost) in seed.rim[side].0.iter().enumerate() {
                let (x, y) = border(side, along);
                costs[at(x + dx, y + dy)] = cost;
            }
        }
        if seed.holds_home {
            let (x, y) = within_sector(seed.home);
            costs[at(x, y)] = 0;
        }
        let costs = costs.first_chunk_mut().expect("it was resized");
        (seed.tiles.ground(), costs)
    }

    /// The reachable tile that is nearest to the target.
    #[inline]
    pub fn home(&self) -> Tile {
        self.seed.home
    }

    /// The way down from a tile of this field's sector. `None` if it has joined the subsector since
    /// the field was made.
    #[inline(always)]
    pub fn slope(&self, tile: Tile) -> Option<Slope> {
        let (x, y) = within_sector(tile);
        let here = self.costs[at(x, y)];
        let weight = self.seed.tiles.weight((x, y));
        let fall = |dx: i32, dy: i32| {
            let drop = |sign: i32| {
                here.saturating_sub(self.costs[at(x + sign * dx, y + sign * dy)])
                    .min(2 * weight) as i32
            };
            if drop(1) >= drop(-1) {
                drop(1)
            } else {
                -drop(-1)
            }
        };
        (here < FAR).then(|| Slope {
            cost: here,
            weight,
            fall: (fall(1, 0), fall(0, 1)),
        })
    }
}
