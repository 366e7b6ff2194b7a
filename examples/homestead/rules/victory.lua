-- A player without a hall is out, and the last team with one wins. When the time is up, the soundest hall does.

local MINUTES = 20

local function is_out(player)
    return #world.units({ owner = player, kind = "hall" }) == 0
end

game.is_out(is_out)

game.on_forfeit(function(player)
    for _, hall in ipairs(world.units({ owner = player, kind = "hall" })) do
        world.despawn(hall)
    end
end)

local function won_by(holder, reason)
    local winners = {}
    for _, player in ipairs(world.players()) do
        if world.are_allies(holder, player) then
            winners[#winners + 1] = player
        end
    end
    return { winners = winners, reason = reason }
end

--- The owner of the soundest hall, or nil if an enemy's is as sound.
local function leader(halls)
    local function life(hall)
        return world.get(hall, "life").now
    end
    table.sort(halls, function(a, b)
        return life(a) > life(b)
    end)
    local holder = world.owner(halls[1])
    for _, hall in ipairs(halls) do
        if life(hall) == life(halls[1]) and world.are_enemies(holder, world.owner(hall)) then
            return nil
        end
    end
    return holder
end

game.verdict(function()
    local halls = world.units({ kind = "hall" })
    local holder = halls[1] and world.owner(halls[1])
    for _, hall in ipairs(halls) do
        if world.are_enemies(holder, world.owner(hall)) then
            return world.tick() >= world.ticks(60 * MINUTES) and won_by(leader(halls), "time") or nil
        end
    end
    return won_by(holder, "conquest")
end)
