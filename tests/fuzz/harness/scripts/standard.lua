-- Writes all that the standard game offers.

game.define({ name = "mod", version = 1, extends = true })

game.on_start(function()
    world.spawn("tank", 0, { x = 20, y = 20 })
    world.spawn("tank", 1, { x = 24, y = 20 })
end)

game.system("meddle", { phase = "script" }, function()
    local a = world.units({ owner = 0, kind = "tank" })[1]
    local b = world.units({ owner = 1, kind = "tank" })[1]
    world.set(a, "health", math.abs(50))
    world.set_player_value(0, "funds", 500)
    world.set_player_value(1, "score", 5)
    world.emit("hit", { target = b, by = a, player = 0, damage = 3 })
    world.emit("burst", { at = { x = 3, y = 3 }, splash = 2 })
    world.order(0, { a }, "Attack", { target = b, queue = true })
    world.order(1, { b }, "Move", { to = { x = 3, y = 30 } })
    world.set_kind(world.spawn("infantry", 0, { x = 5, y = 25 }), "turret")
    world.remove(world.spawn("infantry", 1, { x = 7, y = 25 }), "health")
    world.set_owner(world.spawn("factory", 1, { x = 26, y = 6 }), 0)
    world.events("fired")
end)
