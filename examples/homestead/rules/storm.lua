-- A shaman's spell: a cloud that hangs for a while, and hurts and slows every enemy under it.

local life = require("rules.life")

local storm = { COST = 50, RANGE = 18, MOST_MANA = 100 }

local RADIUS = 4
local SECONDS = 4
local SLOWED = 2

game.component("mana", { now = "integer" }, { shown = "team" })

-- The tick at which a cloud last hurt a unit. Several clouds hurt no more than one.
game.component("struck", { tick = "integer" })

game.on_added("task", function(unit)
    world.add(unit, "struck")
end)

game.on_added("unit", function(unit)
    if world.kind(unit) == "shaman" then
        world.add(unit, "mana", { now = storm.COST })
    end
end)

game.system("meditate", { every = 10 }, function()
    local mana = world.column("mana", "now")
    for index, now in ipairs(mana) do
        mana[index] = math.min(now + 1, storm.MOST_MANA)
    end
    world.set_column("mana", "now", mana)
end)

game.order("Storm", { at = "point" }, function(order, player, units)
    for _, unit in ipairs(units) do
        local mana = world.get(unit, "mana")
        if mana and mana.now >= storm.COST and world.distance(unit, order.at) <= storm.RANGE then
            world.set(unit, "mana", { now = mana.now - storm.COST })
            local cloud = world.spawn("cloud", player, order.at)
            world.set_collider(cloud, { sensor = true, shapes = { { radius = RADIUS } } })
            world.after(SECONDS, "calm", { cloud = cloud })
            return
        end
    end
    return string.format("that takes a shaman with %d mana, within %d of the spot", storm.COST, storm.RANGE)
end)

game.timer("calm", { cloud = "entity" }, function(calm)
    world.despawn(calm.cloud)
end)

local function is_victim(cloud, other)
    return other and world.has(other, "struck") and world.are_enemies(world.owner(cloud), world.owner(other))
end

game.on_stay(function(cloud, other)
    local tick = world.tick()
    if tick % 2 == 0 and is_victim(cloud, other) and world.get(other, "struck").tick < tick then
        world.set(other, "struck", { tick = tick })
        world.set_speed(other, SLOWED)
        life.hurt(other, 1)
    end
end)

-- The cloud may be gone by now, so whoever leaves it gets its speed back. Any other cloud takes that again.
game.on_leave(function(_, other)
    if other and world.has(other, "task") then
        world.set_speed(other, nil)
    end
end)

return storm
