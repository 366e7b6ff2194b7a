//! The C library with the standard game, which also hosts games in Lua.

phalanx_ffi::export_game!(phalanx::script::standard(), phalanx::Catalogue::standard());
