# Generated from phalanx.d.lua.
base: luau
globals:
  assert:
    args: [{ type: any }, { type: "...", required: false }]
  require:
    args: [{ type: string }]
  math.maxinteger:
    property: read-only
  math.mininteger:
    property: read-only
  math.tointeger:
    args: [{ type: any }]
  math.type:
    args: [{ type: any }]
  string.rep:
    args: [{ type: any }, { type: number }, { type: string, required: false }]
  game.define:
    args: [{ type: any }]
  game.component:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.resource:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.event:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.scenario_field:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.kind_field:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.list:
    args: [{ type: any }]
  game.map:
    args: [{ type: any }, { type: any }]
  game.optional:
    args: [{ type: any }]
  game.choice:
    args: [{ type: "..." }]
  game.default:
    args: [{ type: any }, { type: any }]
  game.system:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.order:
    args: [{ type: any }, { type: any }, { type: any }]
  game.timer:
    args: [{ type: any }, { type: any }, { type: any }]
  game.on_start:
    args: [{ type: any }]
  game.on_added:
    args: [{ type: any }, { type: any }]
  game.on_removed:
    args: [{ type: any }, { type: any }]
  game.on_altered:
    args: [{ type: any }]
  game.on_enter:
    args: [{ type: any }]
  game.on_stay:
    args: [{ type: any }]
  game.on_leave:
    args: [{ type: any }]
  game.on_forfeit:
    args: [{ type: any }]
  game.on_upgrade:
    args: [{ type: any }]
  game.verdict:
    args: [{ type: any }]
  game.is_out:
    args: [{ type: any }]
  game.sight:
    args: [{ type: any }]
  game.without_fog:
    args: []
  game.bot:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  game.without_system:
    args: [{ type: any }]
  game.without_order:
    args: [{ type: any }]
  game.goal:
    args: [{ type: any }]
  game.look:
    args: [{ type: any }, { type: any }]
  game.counter:
    args: [{ type: any }, { type: any }]
  game.bar:
    args: [{ type: any }]
  game.button:
    args: [{ type: any }]
  world.tick:
    args: []
  world.ticks:
    args: [{ type: any }]
  world.players:
    args: []
  world.are_allies:
    args: [{ type: any }, { type: any }]
  world.are_enemies:
    args: [{ type: any }, { type: any }]
  world.kinds:
    args: []
  world.kind_radius:
    args: [{ type: any }]
  world.scenario_field:
    args: [{ type: any }]
  world.kind_field:
    args: [{ type: any }, { type: any }]
  world.player_value:
    args: [{ type: any }, { type: any }]
  world.set_player_value:
    args: [{ type: any }, { type: any }, { type: any }]
  world.has:
    args: [{ type: any }, { type: any }]
  world.get:
    args: [{ type: any }, { type: any }]
  world.set:
    args: [{ type: any }, { type: any }, { type: any }]
  world.set_field:
    args: [{ type: any }, { type: any }, { type: any }, { type: any }]
  world.all:
    args: [{ type: any }]
  world.each:
    args: [{ type: any }, { type: any }]
  world.column:
    args: [{ type: any }, { type: any, required: false }]
  world.set_column:
    args: [{ type: any }, { type: any }, { type: any }]
  world.resource:
    args: [{ type: any }]
  world.set_resource:
    args: [{ type: any }, { type: any }]
  world.events:
    args: [{ type: any }]
  world.is_alive:
    args: [{ type: any }]
  world.position:
    args: [{ type: any }]
  world.kind:
    args: [{ type: any }]
  world.owner:
    args: [{ type: any }]
  world.is_marching:
    args: [{ type: any }]
  world.unit:
    args: [{ type: any }]
  world.distance:
    args: [{ type: any }, { type: any }]
  world.gap:
    args: [{ type: any }, { type: any }]
  world.sees:
    args: [{ type: any }, { type: any }]
  world.units:
    args: [{ type: any, required: false }]
  world.in_radius:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.in_rect:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.nearest:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.nearest_k:
    args: [{ type: any }, { type: any }, { type: any }, { type: any, required: false }]
  world.cast:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.size:
    args: []
  world.terrain_at:
    args: [{ type: any }]
  world.height_at:
    args: [{ type: any }]
  world.fits:
    args: [{ type: any }, { type: any }]
  world.is_sight_clear:
    args: [{ type: any }, { type: any }]
  world.is_shot_clear:
    args: [{ type: any }, { type: any }]
  world.can_reach:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.time_to:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.way_to:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.spawn:
    args: [{ type: any }, { type: any }, { type: any }, { type: any, required: false }]
  world.create:
    args: [{ type: any, required: false }]
  world.despawn:
    args: [{ type: any }]
  world.add:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.remove:
    args: [{ type: any }, { type: any }]
  world.emit:
    args: [{ type: any }, { type: any, required: false }]
  world.after:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.order:
    args: [{ type: any }, { type: any }, { type: any }, { type: any, required: false }]
  world.move:
    args: [{ type: any }, { type: any }]
  world.stop:
    args: [{ type: any }]
  world.hold:
    args: [{ type: any }]
  world.place:
    args: [{ type: any }, { type: any }]
  world.impulse:
    args: [{ type: any }, { type: any }]
  world.turn_to:
    args: [{ type: any }, { type: any }]
  world.set_facing:
    args: [{ type: any }, { type: any }]
  world.set_active:
    args: [{ type: any }, { type: any }]
  world.set_owner:
    args: [{ type: any }, { type: any }]
  world.set_kind:
    args: [{ type: any }, { type: any }]
  world.set_radius:
    args: [{ type: any }, { type: any }]
  world.set_speed:
    args: [{ type: any }, { type: any }]
  world.set_sight:
    args: [{ type: any }, { type: any }]
  world.set_visibility:
    args: [{ type: any }, { type: any }, { type: any, required: false }]
  world.set_collider:
    args: [{ type: any }, { type: any }]
  world.set_terrain:
    args: [{ type: any }, { type: any }]
  world.fill_terrain:
    args: [{ type: any }, { type: any }, { type: any }]
