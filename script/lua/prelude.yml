# What the prelude uses of Lua 5.4, beyond what scripts have.
base: phalanx
globals:
  _ENV:
    any: true
  debug:
    any: true
