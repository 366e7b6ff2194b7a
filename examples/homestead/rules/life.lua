-- Life and sight, which the scenario gives to each kind.

local life = {}

game.kind_field("life", "integer")
game.kind_field("sight", "number")
game.component("life", { now = "integer", most = "integer" }, { shown = "all" })

game.sight(function(kind)
    return world.kind_field(kind, "sight") or 14
end)

game.on_added("unit", function(unit)
    local kind = world.kind(unit)
    local most = kind and world.kind_field(kind, "life")
    if most and not world.has(unit, "life") then
        world.add(unit, "life", { now = most, most = most })
    end
end)

function life.hurt(unit, damage)
    local left = world.get(unit, "life")
    if left then
        world.set_field(unit, "life", "now", left.now - damage)
    end
end

-- All blows of a tick fall before anybody dies, so neither side strikes first.
game.system("die", { phase = "cleanup" }, function()
    local units = world.all("life")
    for index, now in ipairs(world.column("life", "now")) do
        if now <= 0 then
            world.despawn(units[index])
        end
    end
end)

return life
