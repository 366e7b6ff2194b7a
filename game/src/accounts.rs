//! Each player's funds, numbers and score.

use phalanx_sim::setup::Domain;
use phalanx_sim::{Entity, PlayerId, State};

use crate::{Rules, Stats};

/// What one player has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Account {
    /// What the player can spend.
    pub funds: u64,
    /// The cost of the enemies that the player destroyed, plus the score from its team's zones.
    pub score: u64,
    /// How many units the player has, buildings included.
    pub units: u32,
    /// How many buildings the player has, finished or not.
    pub buildings: u32,
    /// The units in its factories' queues.
    pub queued: u32,
    /// Whether the player has resigned or been eliminated.
    pub out: bool,
}

/// The resource with every player's account.
#[derive(Clone, Debug, Default, State)]
pub struct Accounts {
    players: Vec<Account>,
    /// Units that were despawned before they were counted, so that their removal is not counted either.
    pub(crate) uncounted: Vec<Entity>,
}

impl Accounts {
    /// A player's account.
    pub fn of(&self, player: PlayerId) -> Account {
        self.players
            .get(usize::from(player.0))
            .copied()
            .unwrap_or_default()
    }

    /// A player's account, to change it. The neutral owner has none.
    pub fn of_mut(&mut self, player: PlayerId) -> Option<&mut Account> {
        let index = usize::from((player.0 < phalanx_sim::limits::PLAYERS).then_some(player.0)?);
        if self.players.len() <= index {
            self.players.resize(index + 1, Account::default());
        }
        self.players.get_mut(index)
    }

    /// Whether the accounts are as a step leaves them.
    pub(crate) fn is_sound(&self) -> bool {
        self.players.len() <= usize::from(phalanx_sim::limits::PLAYERS) && self.uncounted.is_empty()
    }

    pub(crate) fn count(&mut self, player: PlayerId, stats: &Stats, change: i32) {
        if let Some(account) = self.of_mut(player) {
            account.units = account.units.saturating_add_signed(change);
            if stats.domain == Domain::Static {
                account.buildings = account.buildings.saturating_add_signed(change);
            }
        }
    }

    /// Takes one unit out of the count of the queued, and pays `refund` back.
    pub(crate) fn unqueue(&mut self, player: PlayerId, refund: u32) {
        if let Some(account) = self.of_mut(player) {
            account.queued = account.queued.saturating_sub(1);
            account.funds = account.funds.saturating_add(refund.into());
        }
    }
}

impl Account {
    /// Checks that the player has the funds for `count` more of a kind, and room under the unit cap.
    ///
    /// # Errors
    /// With what the player lacks.
    pub fn can_afford(&self, rules: &Rules, stats: &Stats, count: u32) -> Result<(), Lack> {
        let cost = u64::from(stats.cost) * u64::from(count);
        let cap = rules.economy.unit_cap;
        if self.units.saturating_add(self.queued).saturating_add(count) > cap {
            Err(Lack::Room { cap })
        } else if self.funds < cost {
            Err(Lack::Funds {
                cost,
                funds: self.funds,
            })
        } else {
            Ok(())
        }
    }
}

/// Why a player can't have more units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Lack {
    /// The units cost too much.
    #[error("that costs {cost}, and the funds are {funds}")]
    Funds {
        /// The cost of all that were asked for.
        cost: u64,
        /// What the player has.
        funds: u64,
    },
    /// The units would pass the unit cap.
    #[error("that would pass the unit cap of {cap}")]
    Room {
        /// The cap.
        cap: u32,
    },
}
