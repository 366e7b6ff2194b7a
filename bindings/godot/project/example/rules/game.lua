-- Outpost: the standard game, in which factories mend the units near them and funds can buy a barrage.
game.define({ name = "outpost", version = 1, extends = true })

local MENDING = { reach = 9, health = 5 }
local BARRAGE = { cost = 200, delay = 1.5, radius = 4, damage = 90 }

game.system("mend", { every = 30 }, function()
    for _, factory in ipairs(world.units({ kind = "factory" })) do
        local at = assert(world.position(factory))
        local filter = { owner = world.owner(factory), with = "health", except = factory }
        for _, unit in ipairs(world.in_radius(at, MENDING.reach, filter)) do
            if not world.has(unit, "construction") then
                local full = world.kind_field(assert(world.kind(unit)), "health")
                world.set(unit, "health", math.min(world.get(unit, "health") + MENDING.health, full))
            end
        end
    end
end)

game.order("Barrage", { at = "point" }, function(order, player)
    local funds = world.player_value(player, "funds")
    if funds < BARRAGE.cost then
        return "a barrage costs " .. BARRAGE.cost
    end
    if not world.sees(player, order.at) then
        return "nobody sees that spot"
    end
    world.set_player_value(player, "funds", funds - BARRAGE.cost)
    world.after(BARRAGE.delay, "shells", { at = order.at, player = player })
end)

game.timer("shells", { at = "point", player = "integer" }, function(shells)
    world.emit("burst", { at = shells.at, splash = BARRAGE.radius })
    for _, victim in ipairs(world.in_radius(shells.at, BARRAGE.radius, { enemies_of = shells.player })) do
        world.emit("hit", { target = victim, by = victim, player = shells.player, damage = BARRAGE.damage })
    end
end)

game.goal("Raze the enemy's buildings, or hold all three zones for 90 seconds.")
game.button({ label = "Barrage", order = "Barrage", point = "at", hint = "Shells a spot that you see, for 200" })
