//! Divides the server's memory budget among its matches.
//!
//! A match reserves its estimate before it is built, and may grow beyond that up to its share.
//! When the budget is used up, the match that has grown most is the one that has to end.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use phalanx_config::settings::format_size;

use super::CreateError;
use crate::locked;

/// Any match may grow to the budget divided by this.
const SHARES: u64 = 4;
/// A larger match may grow to its estimate times this.
const GROWTH: u64 = 2;
/// New matches leave the budget divided by this free, for the present ones to grow into.
const HEADROOM: u64 = 4;

pub(super) struct MemoryBudget {
    pub(super) bytes: u64,
    accounts: Mutex<Accounts>,
}

#[derive(Default)]
struct Accounts {
    opened: u64,
    by_number: BTreeMap<u64, Account>,
}

/// One match's memory, in bytes.
struct Account {
    reserved: u64,
    used: u64,
    /// While a stored match is read, it takes only what it had before, and displaces nobody.
    is_being_read: bool,
    /// Why the match has to end. Its memory is about to be free then.
    overdrawn: Option<String>,
}

/// One match's part of the budget. Dropping it gives that back.
pub(super) struct Reservation {
    budget: Arc<MemoryBudget>,
    number: u64,
}

impl Account {
    fn taken(&self) -> u64 {
        self.reserved.max(self.used)
    }

    fn growth(&self) -> u64 {
        self.used.saturating_sub(self.reserved)
    }
}

impl Accounts {
    fn taken(&self) -> u64 {
        self.by_number.values().map(Account::taken).sum()
    }

    /// Ends the matches that have grown most, until the rest fit.
    fn fit(&mut self, budget: u64) {
        let mut staying = Vec::from_iter(self.by_number.values_mut());
        staying.retain(|account| account.overdrawn.is_none() && !account.is_being_read);
        let mut used: u64 = staying.iter().map(|account| account.used).sum();
        // After a restart with a lower budget, the reservations alone may exceed it.
        let reserved: u64 = staying.iter().map(|account| account.reserved).sum();
        if used <= budget || reserved > budget {
            return;
        }
        staying.sort_by_key(|account| account.growth());
        while used > budget
            && let Some(account) = staying.pop()
        {
            used -= account.used;
            account.overdrawn = Some(format!(
                "the server's memory budget of {} is used up, and this match had grown most, to {}",
                rounded(budget),
                rounded(account.used),
            ));
        }
    }
}

impl MemoryBudget {
    pub(super) fn new(bytes: u64) -> Arc<Self> {
        let accounts = Mutex::default();
        Arc::new(Self { bytes, accounts })
    }

    /// What the matches have reserved, or use beyond that.
    pub(super) fn taken(&self) -> u64 {
        locked(&self.accounts).taken()
    }

    /// Whether a match would fit if it were alone.
    pub(super) fn could_hold(&self, estimate: u64) -> Result<(), CreateError> {
        let budget = self.bytes;
        match estimate > budget {
            true => Err(CreateError::TooMuchMemory { estimate, budget }),
            false => Ok(()),
        }
    }

    /// Reserves the estimate of a new match, if it fits.
    pub(super) fn reserve(self: &Arc<Self>, estimate: u64) -> Result<Reservation, CreateError> {
        let mut accounts = locked(&self.accounts);
        let free = match accounts.by_number.is_empty() {
            true => self.bytes,
            false => (self.bytes - self.bytes / HEADROOM).saturating_sub(accounts.taken()),
        };
        self.could_hold(estimate)?;
        if estimate > free {
            return Err(CreateError::MemoryFull { estimate, free });
        }
        Ok(self.open(&mut accounts, estimate, false))
    }

    /// Reserves for showing a replay, if that leaves half of the budget to new matches.
    pub(super) fn lend(self: &Arc<Self>, estimate: u64) -> Option<Reservation> {
        let mut accounts = locked(&self.accounts);
        let fits = accounts.taken().saturating_add(estimate) <= self.bytes / 2;
        fits.then(|| self.open(&mut accounts, estimate, false))
    }

    /// Reserves for a stored match, which is never refused since it was admitted before.
    pub(super) fn grant(self: &Arc<Self>, estimate: u64) -> Reservation {
        self.open(&mut locked(&self.accounts), estimate, true)
    }

    fn open(
        self: &Arc<Self>,
        accounts: &mut Accounts,
        reserved: u64,
        is_being_read: bool,
    ) -> Reservation {
        accounts.opened += 1;
        let account = Account {
            reserved,
            used: 0,
            is_being_read,
            overdrawn: None,
        };
        accounts.by_number.insert(accounts.opened, account);
        Reservation {
            budget: self.clone(),
            number: accounts.opened,
        }
    }
}

impl Reservation {
    /// Changes what the match uses. Gives why it has to end, if it has.
    pub(super) fn update(&self, used: impl FnOnce(u64) -> u64) -> Option<String> {
        let budget = self.budget.bytes;
        let mut accounts = locked(&self.budget.accounts);
        let account = accounts.by_number.get_mut(&self.number)?;
        let before = account.used;
        account.used = used(account.used);
        let share = (budget / SHARES).max(account.reserved.saturating_mul(GROWTH));
        if account.used > share {
            account.overdrawn.get_or_insert_with(|| {
                let share = rounded(share);
                format!("the match outgrew its share of the server's memory, which is {share}")
            });
        } else if account.used > before {
            accounts.fit(budget);
        }
        accounts.by_number[&self.number].overdrawn.clone()
    }

    /// Notes that a stored match has been read. What it uses now counts as reserved.
    pub(super) fn finish_reading(&self) {
        let mut accounts = locked(&self.budget.accounts);
        if let Some(account) = accounts.by_number.get_mut(&self.number) {
            account.reserved = account.taken();
            account.is_being_read = false;
        }
    }

    /// Why the match has to end, if it has.
    pub(super) fn overdrawn(&self) -> Option<String> {
        self.update(|used| used)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        locked(&self.budget.accounts).by_number.remove(&self.number);
    }
}

/// Formats a size in whole megabytes, since these are estimates.
pub(super) fn rounded(bytes: u64) -> String {
    format_size(bytes.div_ceil(1_000_000).saturating_mul(1_000_000))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1_000_000;

    #[test]
    fn a_match_that_fits_only_an_emptier_server_is_told_to_come_back() {
        let budget = MemoryBudget::new(100 * MB);
        let first = budget.reserve(60 * MB).unwrap();
        let refusal = |estimate| budget.reserve(estimate).err().map(|it| it.name());
        assert_eq!(refusal(101 * MB), Some("too_much_memory"));
        assert_eq!(refusal(16 * MB), Some("memory_full"));
        assert_eq!(refusal(15 * MB), None);
        drop(first);
        assert_eq!(refusal(100 * MB), None);
    }

    #[test]
    fn a_match_may_grow_to_a_quarter_of_the_budget_or_to_twice_its_estimate() {
        for (estimate, share) in [(MB, 25 * MB), (20 * MB, 40 * MB)] {
            let reservation = MemoryBudget::new(100 * MB).reserve(estimate).unwrap();
            assert_eq!(reservation.update(|_| share), None);
            assert!(reservation.update(|used| used + 1).is_some());
        }
    }

    #[test]
    fn when_the_budget_is_used_up_the_match_that_grew_most_ends_and_not_the_last_to_grow() {
        let budget = MemoryBudget::new(100 * MB);
        let [large, greedy, modest] = [70, 1, 1].map(|it| budget.reserve(it * MB).unwrap());
        assert_eq!(large.update(|_| 70 * MB), None);
        assert_eq!(greedy.update(|_| 25 * MB), None);
        assert_eq!(modest.update(|_| 6 * MB), None);
        assert!(greedy.overdrawn().unwrap().contains("grown most, to 25MB"));
        assert_eq!(large.overdrawn(), None);
    }

    #[test]
    fn a_server_that_is_filled_with_new_matches_leaves_the_first_room_to_grow() {
        let budget = MemoryBudget::new(100 * MB);
        let first = budget.reserve(MB).unwrap();
        let others = Vec::from_iter((0..).map_while(|_| budget.reserve(MB).ok()));
        assert!(others.iter().all(|it| it.update(|_| MB).is_none()));
        assert_eq!(first.update(|_| 25 * MB), None);
        assert!(others.iter().all(|it| it.overdrawn().is_none()));
    }

    #[test]
    fn stored_matches_all_go_on_under_a_lowered_budget() {
        for estimate in [30 * MB, 50 * MB] {
            let budget = MemoryBudget::new(100 * MB);
            let stored = [(); 3].map(|()| {
                let reservation = budget.grant(estimate);
                assert_eq!(reservation.update(|_| 45 * MB), None);
                reservation.finish_reading();
                reservation
            });
            assert!(stored.iter().all(|it| it.update(|_| 51 * MB).is_none()));
            assert!(budget.reserve(MB).is_err());
        }
    }
}
