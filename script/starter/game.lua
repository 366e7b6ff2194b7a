-- A small whole game: hold the shrine to gain favour, and spend it on lightning or save it to win.
--
--     phalanx play --game . --open    plays it, and reloads this file whenever you save it
--     phalanx check .                 finds its mistakes
--
-- phalanx.d.lua lists all that `game` and `world` can do.

-- With `extends`, the standard game's units, orders and fights are there already.
game.define({ name = "shrine", version = 1, extends = true })

-- Constants are fine. What changes must be in a component or a resource, where the engine can
-- hash, save and replay it.
local SHRINE_REACH = 7
local SMITE = { cost = 10, delay = 1, radius = 4, damage = 70 }
local RECRUITS = { seconds = 10, count = 3 }

game.scenario_field("favour_to_win", "integer")
game.resource("favour", { by_player = game.map("integer", "integer") })

local function favour_of(player)
    return world.resource("favour").by_player[player] or 0
end

local function add_favour(player, amount)
    local favour = world.resource("favour")
    favour.by_player[player] = favour_of(player) + amount
    world.set_resource("favour", favour)
end

-- A system runs in every tick, or in every so many. A second has 30.
game.system("worship", { every = 30 }, function()
    for _, shrine in ipairs(world.units({ kind = "shrine" })) do
        local at = assert(world.position(shrine))
        for _, player in ipairs(world.players()) do
            local is_there = world.nearest(at, SHRINE_REACH, { owner = player })
            if is_there and not world.nearest(at, SHRINE_REACH, { enemies_of = player }) then
                add_favour(player, 2)
            end
        end
    end
end)

game.system("recruit", { every = 30 * RECRUITS.seconds }, function()
    for _, turret in ipairs(world.units({ kind = "turret" })) do
        local at = assert(world.position(turret))
        for number = 1, RECRUITS.count do
            world.spawn("infantry", world.owner(turret), { x = at.x + number - 2, y = at.y + 3 })
        end
    end
end)

-- An order is the only way for a player to change the match. Returning a text refuses it.
game.order("Smite", { at = "point" }, function(order, player)
    if favour_of(player) < SMITE.cost then
        return "that takes " .. SMITE.cost .. " favour"
    end
    add_favour(player, -SMITE.cost)
    world.after(SMITE.delay, "lightning", { at = order.at, caster = player })
end)

game.timer("lightning", { at = "point", caster = "integer" }, function(strike)
    -- The standard game draws a `burst`, and takes the damage of a `hit` from its target.
    world.emit("burst", { at = strike.at, splash = SMITE.radius })
    for _, victim in ipairs(world.in_radius(strike.at, SMITE.radius, { enemies_of = strike.caster })) do
        world.emit("hit", { target = victim, by = victim, player = strike.caster, damage = SMITE.damage })
    end
end)

game.verdict(function()
    local winners = {}
    for _, player in ipairs(world.players()) do
        if favour_of(player) >= (world.scenario_field("favour_to_win") or 100) then
            table.insert(winners, player)
        end
    end
    return #winners > 0 and { winners = winners, reason = "favour" } or nil
end)

-- The opponent. A bot reads the world, and gives orders as a person would.
game.bot("pilgrim", { every = 90 }, function(player)
    local shrine = world.units({ kind = "shrine" })[1]
    local at = shrine and world.position(shrine)
    local soldiers = world.units({ owner = player, kind = "infantry" })
    if not at or #soldiers == 0 then
        return
    end
    world.order(player, soldiers, "AttackMove", { to = at })
    local enemy = world.nearest(at, 15, { enemies_of = player })
    if enemy and favour_of(player) >= SMITE.cost then
        world.order(player, {}, "Smite", { at = world.position(enemy) })
    end
end)

-- What the page shows of all this.
game.goal("Stand at the shrine with no enemy near, until you have the favour to win.")
game.look("shrine", { figure = "crystal" })
game.counter("Favour", favour_of)
game.button({ label = "Smite", order = "Smite", point = "at", key = "Z", hint = "Lightning, for 10 favour" })
