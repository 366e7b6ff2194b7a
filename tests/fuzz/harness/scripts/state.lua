-- Declares and writes every sort of state.

game.define({ name = "state", version = 1 })

game.component("bag", {
    coins = game.default("integer", 3),
    weight = "number",
    gems = game.list("kind"),
    debts = game.map("text", "point"),
    mood = game.choice("calm", "wild"),
    friend = game.optional("entity"),
}, { shown = "team" })
game.event("shout", { at = "point" }, { shown = "seen" })
game.resource("bank", { sum = "integer" })

game.on_added("unit", function(unit)
    world.add(unit, "bag", { weight = 1.5, friend = unit, gems = { "post" }, debts = { smith = { x = 1, y = 2 } } })
end)

game.on_removed("bag", function(_, bag)
    world.set_resource("bank", { sum = bag.coins })
end)

game.timer("bell", { unit = "entity" }, function(bell)
    world.remove(bell.unit, "bag")
end)

game.order("Ring", { unit = "entity", times = "integer" }, function(order)
    world.after(0.1, "bell", { unit = order.unit })
end)

game.system("spend", { every = 2 }, function()
    world.set_column("bag", "coins", world.column("bag", "coins"))
    world.each("bag", function(unit, bag)
        bag.coins = math.max(bag.coins, 9)
        world.set_field(unit, "bag", "mood", "wild")
    end)
    world.emit("shout", { at = { x = 8, y = 8 } })
end)

game.bot("bot", { every = 1, memory = { n = "integer" } }, function(player, memory)
    memory.n = math.max(memory.n, 1)
    world.order(player, world.units(), "Ring", { unit = world.units()[1], times = 2 })
end)

game.counter("Bank", function()
    return world.resource("bank").sum
end)
game.bar({ label = "Coins", component = "bag", field = "coins", most = 9, colour = { 1, 2, 3 } })
game.button({ label = "Ring", order = "Ring", unit = "unit", fields = { times = 1 } })
