//! phalanx-c
