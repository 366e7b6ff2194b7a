-- A game for the addon's tests. It sends an order's fields back as an event, and fails on request.
game.define({ name = "echo", version = 1, extends = true })

local FIELDS = { whole = "integer", part = "number", at = "point", unit = "entity?", way = "point[]", word = "text" }

game.event("echoed", FIELDS)
game.resource("last", FIELDS)
game.component("mana", { now = "integer", most = "integer" })

game.on_start(function()
    for _, tank in ipairs(world.units({ kind = "tank" })) do
        world.add(tank, "mana", { now = 10, most = 40 })
    end
end)

game.order("Echo", FIELDS, function(order)
    world.emit("echoed", order)
    world.set_resource("last", order)
end)

game.order("Refuse", {}, function()
    return "as asked"
end)

game.order("Fail", {}, function()
    error("as asked")
end)

game.order("Flood", { at = "point" }, function(order)
    world.set_terrain(order.at, "water")
end)

game.order("Place", { at = "point" }, function(order, _, units)
    world.place(units[1], order.at)
end)

game.order("Wound", { health = "integer" }, function(order, _, units)
    world.set(units[1], "health", order.health)
end)

game.order("Kill", {}, function(_, _, units)
    world.despawn(units[1])
end)
