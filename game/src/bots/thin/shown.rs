//! What the thin rush bot reads of the values that the game shows.

use phalanx_sim::{Fx, KindId, PlayerId, Vec2};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
pub(super) struct Rules {
    pub kinds: Vec<Kind>,
    pub unit_cap: u32,
    pub zones: Vec<Site>,
}

#[derive(Deserialize)]
pub(super) struct Kind {
    pub cost: u32,
    pub income: u32,
    pub produces: Vec<KindId>,
    pub builds: Vec<KindId>,
    pub weapon: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Site {
    pub at: Point,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Point {
    x: Fx,
    y: Fx,
}

#[derive(Deserialize)]
pub(super) struct Status {
    pub accounts: Vec<Account>,
    pub zones: Vec<Zone>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Account {
    pub player: PlayerId,
    pub funds: u64,
    pub units: u32,
    pub queued: u32,
    pub out: bool,
}

#[derive(Deserialize)]
pub(super) struct Zone {
    pub holder: Option<PlayerId>,
}

#[derive(Deserialize)]
pub(super) struct Factory {
    pub queue: Vec<KindId>,
}

impl Rules {
    pub fn kind(&self, kind: KindId) -> Option<&Kind> {
        self.kinds.get(usize::from(kind.0))
    }
}

impl From<Point> for Vec2 {
    fn from(point: Point) -> Self {
        Self::new(point.x, point.y)
    }
}
