//! phalanx-godot
