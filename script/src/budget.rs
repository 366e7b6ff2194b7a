//! Counts the work and the memory of the call that runs on this thread, and stops it at its limits.

use std::cell::Cell;
use std::time::Duration;

use mlua::{Lua, Result};

use crate::fault::refuse;
use crate::{clock, limits};

/// The instructions between two looks at the budget.
pub(crate) const STRIDE: u32 = 1000;

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
    /// What the limits are multiplied by.
    static FACTOR: Cell<u64> = const { Cell::new(1) };
    /// The time up to which work has been charged.
    static CHARGED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Begins a call, after others that have done so much work. Returns the time.
#[inline]
pub(crate) fn begin(work: u64, is_following: bool) -> Duration {
    let began = clock::now();
    clock::time_at_work(began, Duration::ZERO);
    WORK.set(work);
    FACTOR.set(if is_following {
        limits::FOLLOWER_FACTOR
    } else {
        1
    });
    CHARGED.set(began);
    began
}

/// Gives the work so far and the time, unless that work is too much.
#[inline]
pub(crate) fn end() -> Result<(u64, Duration)> {
    charge_time().map(|()| (WORK.get(), CHARGED.get()))
}

#[inline]
pub(crate) fn charge(work: u64) -> Result<()> {
    WORK.set(WORK.get() + work);
    if WORK.get() <= limits::WORK * FACTOR.get() {
        return Ok(());
    }
    refuse(
        "the scripts have done more work at once than the limit allows; is there an endless loop?",
    )
}

#[inline]
fn work_of_time() -> u64 {
    let now = clock::now();
    let time = clock::time_at_work(now, now.saturating_sub(CHARGED.replace(now)));
    time.as_nanos() as u64 / limits::NANOSECONDS_OF_WORK
}

/// Charges the time since the last look. It belongs after whatever may take long.
#[inline]
pub(crate) fn charge_time() -> Result<()> {
    charge(work_of_time())
}

/// The memory that Lua may hold on to in the present call.
#[inline]
pub(crate) fn most_memory() -> usize {
    limits::MEMORY * FACTOR.get() as usize
}

/// Charges a [`STRIDE`] of instructions, or their time if that is more, and looks at the memory.
pub(crate) fn charge_stride(lua: &Lua) -> Result<()> {
    let most = most_memory();
    // Garbage may take half as much again, so that a full sandbox isn't collected at every look.
    if lua.used_memory() > most + most / 2 {
        lua.gc_collect()?;
        if lua.used_memory() > most {
            return refuse(out_of_memory());
        }
    }
    charge(work_of_time().max(STRIDE.into()))
}

pub(crate) fn out_of_memory() -> String {
    let mebibytes = limits::MEMORY >> 20;
    format!("the scripts take more memory than the limit of {mebibytes} MiB")
}
