//! Earning and spending: income, factories and construction.

pub(crate) mod construction;
pub(crate) mod factory;
pub(crate) mod income;

pub use construction::{Builder, Construction};
pub use factory::Factory;
pub use income::Earner;
