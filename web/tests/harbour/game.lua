-- A game for the tests of what the page makes of declarations. The tests write its images.

game.define({ name = "harbour", version = 1 })

game.resource("purse", { wood = "integer" })
game.component("cargo", { now = "integer", most = "integer" }, { shown = "all" })

game.on_added("unit", function(unit)
    if world.kind(unit) == "ferry" then
        world.add(unit, "cargo", { now = 0, most = 4 })
    end
end)

local function earn(wood)
    world.set_resource("purse", { wood = world.resource("purse").wood + wood })
end

-- These two have the names of standard orders, and other fields.
game.order("Move", { place = "point" }, function(order, _, units)
    for _, unit in ipairs(units) do
        world.move(unit, order.place)
    end
end)

game.order("Build", { what = "kind", where = "point" }, function(order, player)
    if world.resource("purse").wood < 5 then
        return "that takes <b>5</b> wood"
    end
    earn(-5)
    world.spawn(order.what, player, order.where)
end)

game.order("Load", { from = "entity" }, function(_, _, units)
    world.set_field(units[1], "cargo", "now", world.get(units[1], "cargo").now + 2)
end)

game.order("Beg", { wood = "integer" }, function(order)
    earn(order.wood)
end)

game.bot("idler", { every = 30 }, function() end)

game.goal("Ship <i>wood</i>.")
game.counter("<u>Wood</u>", function()
    return world.resource("purse").wood
end)
game.look("ferry", { figure = "boat" })
game.look("pine", { figure = "tree" })
game.look("buoy", { image = "images/buoy.png" })
game.look("wreck", { image = "images/cut.png" })
game.look("reef", { image = "images/huge.png" })
game.bar({ label = "Cargo", component = "cargo", field = "now", most = "most", colour = { 255, 0, 255 } })

game.button({ label = "Sail", order = "Move", key = "M", kinds = { "ferry" }, point = "place", right_click = true })
game.button({
    label = "Load",
    order = "Load",
    key = "F",
    kinds = { "ferry" },
    unit = "from",
    unit_kinds = { "pine" },
    right_click = true,
})
game.button({
    label = "Build",
    order = "Build",
    key = "b",
    hint = "For 5 wood",
    kinds = { "ferry" },
    kind = "what",
    choices = { "wreck", "buoy" },
    point = "where",
})
game.button({ label = "<s>Beg</s>", order = "Beg", key = "D", fields = { wood = 7 } })
