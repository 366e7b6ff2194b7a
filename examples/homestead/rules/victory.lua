-- A player without a hall is out, and the last team with one wins.

local function is_out(player)
    return #world.units({ owner = player, kind = "hall" }) == 0
end

game.is_out(is_out)

game.on_forfeit(function(player)
    for _, hall in ipairs(world.units({ owner = player, kind = "hall" })) do
        world.despawn(hall)
    end
end)

game.verdict(function()
    local halls = world.units({ kind = "hall" })
    local holder = halls[1] and world.owner(halls[1])
    for _, hall in ipairs(halls) do
        if world.are_enemies(holder, world.owner(hall)) then
            return nil
        end
    end
    local winners = {}
    for _, player in ipairs(world.players()) do
        if world.are_allies(holder, player) then
            winners[#winners + 1] = player
        end
    end
    return { winners = winners, reason = "conquest" }
end)
