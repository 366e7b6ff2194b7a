//! Chooses further places in rounds of one for each player, all about equally far from their own.

use std::cmp::Reverse;

use super::graph::span;
use super::land::{Land, Spot};
use super::starts::{Start, nearest_rival};
use super::{SITE_GAP, SITE_ROOM};

/// How many distances from the starts are tried for a round.
const TRIES: i64 = 24;
/// Tries times players times spots stays under this, if one try does.
const WORK: i64 = 1 << 22;

/// The next round of sites, or nothing if it doesn't fit. `taken` holds all earlier places.
///
/// A contested site is as far from the next player's start as from its own player's. Any other is
/// well within its player's part of the map.
pub(super) fn round(
    land: &Land,
    starts: &[Start],
    taken: &[Spot],
    contested: bool,
) -> Option<Vec<Spot>> {
    let roomy = land.spots().filter(|&spot| land.room(spot) >= SITE_ROOM);
    let mut open: Vec<Open> = roomy.map(|spot| Open::new(starts, spot)).collect();
    taken
        .iter()
        .for_each(|&spot| keep_away(land, &mut open, spot));

    let reach = open.iter().map(|open| open.nearest).max()?;
    let tries = (WORK / (starts.len() * open.len()) as i64).clamp(1, TRIES);
    let symmetry = symmetry(land, starts);
    let elbow_room = reach / 4;
    let attempt = |step: i64| {
        let distance = reach * (2 * step + 1) / (2 * tries);
        let mut open = open.clone();
        let mut sites = Vec::new();
        let mut worst = i64::MAX;
        for player in 0..starts.len() {
            let worth = |open: &Open| {
                let astray = open.astray(starts, player, distance, contested);
                // Even where fair ground is scarce, sites must not huddle on it.
                let gap = open.gap + 4 * open.gap.min(elbow_room);
                gap - land.loss(open.spot, open.gap + elbow_room) - 3 * astray
            };
            let image = symmetry.and_then(|parts| {
                let model = player.checked_sub(starts.len() / parts)?;
                let image = land.turned(sites[model], parts)?;
                open.iter().find(|open| open.spot == image)
            });
            let best = image.or_else(|| open.iter().min_by_key(|open| Reverse(worth(open))))?;
            worst = worst.min(worth(best));
            sites.push(best.spot);
            keep_away(land, &mut open, sites[player]);
        }
        Some((worst, sites))
    };
    let best = (0..tries)
        .filter_map(attempt)
        .max_by_key(|(worst, _)| *worst);
    best.map(|(_, sites)| sites)
}

/// Into how many like parts the land falls, if each start is a turned copy of another.
fn symmetry(land: &Land, starts: &[Start]) -> Option<usize> {
    [4, 2].into_iter().find(|&parts| {
        let mut pairs = starts.iter().zip(&starts[starts.len() / parts..]);
        // Equal ways to a sample of the spots tell a symmetric map from lucky starts.
        let sample = || land.spots().step_by(land.spots().len().div_ceil(16));
        let alike = |model: &Start, image: &Start, spot| {
            land.turned(spot, parts).is_none_or(|turned| {
                let way = model.distances.to(spot);
                (image.distances.to(turned) - way).abs() <= way / 20
            })
        };
        starts.len().is_multiple_of(parts)
            && pairs.all(|(model, image)| {
                land.turned(model.spot, parts) == Some(image.spot)
                    && sample().all(|spot| alike(model, image, spot))
            })
    })
}

/// A spot that could still be a site.
#[derive(Clone)]
struct Open {
    spot: Spot,
    /// The distance to the nearest place, in a straight line.
    gap: i64,
    /// The walking distances to the nearest start and the second nearest.
    nearest: i64,
    second: i64,
}

impl Open {
    fn new(starts: &[Start], spot: Spot) -> Self {
        let distance = |player: usize| starts[player].distances.to(spot);
        let owner = (0..starts.len())
            .min_by_key(|&player| distance(player))
            .unwrap_or(0);
        Self {
            spot,
            gap: i64::MAX,
            nearest: distance(owner),
            second: nearest_rival(starts, owner, spot),
        }
    }

    /// How far this spot is from being a player's site at that distance.
    fn astray(&self, starts: &[Start], player: usize, distance: i64, contested: bool) -> i64 {
        let from = |player: usize| starts[player % starts.len()].distances.to(self.spot);
        let own = from(player);
        let off = (own - distance).abs();
        if contested {
            // Two players share the way to it, so its length matters less.
            off / 3 + own.max(from(player + 1)) - self.nearest
        } else {
            let rival = if own == self.nearest {
                self.second
            } else {
                self.nearest
            };
            off + (own * 2 - rival).max(0)
        }
    }
}

fn keep_away(land: &Land, open: &mut Vec<Open>, place: Spot) {
    let place = land.at(place);
    open.retain_mut(|open| {
        // Most spots have a nearer place already, and need no square root.
        let squared = (land.at(open.spot) - place).length_squared() >> 20;
        if (squared as i64) < open.gap.saturating_mul(open.gap) {
            open.gap = span(land.at(open.spot).distance(place));
        }
        open.gap >= span(SITE_GAP)
    });
}
