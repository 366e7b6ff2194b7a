//! Earning and spending: income, factories and construction.

pub(crate) mod construction;
pub(crate) mod factory;
pub(crate) mod income;
mod pockets;
