//! phalanx-ffi
