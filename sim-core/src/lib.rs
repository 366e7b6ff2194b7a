//! The deterministic simulation engine of Phalanx.
