-- The opponent: it gathers, builds a lodge and a gate, and raids with ever larger bands.

local building = require("rules.building")
local stock = require("rules.stock")
local storm = require("rules.storm")

local WORKERS = 7
local FIRST_BAND = 5

local function own(player, kind)
    return world.units({ owner = player, kind = kind })
end

local function idle(units)
    local found = {}
    for _, unit in ipairs(units) do
        if world.get(unit, "task").doing == "nothing" then
            found[#found + 1] = unit
        end
    end
    return found
end

local function build(player, worker, kind, home)
    local angle = math.random() * 2 * math.pi
    local at = { x = home.x + 9 * math.cos(angle), y = home.y + 9 * math.sin(angle) }
    if stock.of(player) >= stock.cost(kind) and building.has_room(kind, at) then
        world.order(player, { worker }, "Build", { kind = kind, at = at })
    end
end

local function train(player, school, kind)
    local is_free = #world.get(school, "school").queue == 0 and not world.has(school, "site")
    if is_free and stock.of(player) >= stock.cost(kind) then
        world.order(player, { school }, "Train", { kind = kind })
    end
end

local function grow(player, hall, home)
    local workers, lodge = own(player, "worker"), own(player, "lodge")[1]
    local tree = world.nearest(home, 1000, { with = "timber" })
    if tree and #idle(workers) > 0 then
        world.order(player, idle(workers), "Gather", { tree = tree })
    end
    if #workers < WORKERS then
        train(player, hall, "worker")
    elseif not lodge then
        build(player, workers[1], "lodge", home)
    elseif #own(player, "gate") == 0 then
        build(player, workers[2], "gate", home)
    else
        local wants_shaman = #own(player, "warrior") >= FIRST_BAND - 1 and #own(player, "shaman") == 0
        train(player, lodge, wants_shaman and "shaman" or "warrior")
    end
end

local function cast(player)
    for _, shaman in ipairs(own(player, "shaman")) do
        local near = { enemies_of = player, with = "task" }
        local enemy = world.nearest(assert(world.position(shaman)), storm.RANGE - 4, near)
        if enemy and world.get(shaman, "mana").now >= storm.COST then
            world.order(player, { shaman }, "Storm", { at = world.position(enemy) })
        end
    end
end

local function raid(player, memory)
    local band = idle(own(player, "warrior"))
    local target = world.units({ enemies_of = player, kind = "hall" })[1]
    if target and #band >= FIRST_BAND + 2 * memory.raids then
        local shamans = own(player, "shaman")
        table.move(shamans, 1, #shamans, #band + 1, band)
        world.order(player, band, "Advance", { to = world.position(target) })
        memory.raids = memory.raids + 1
    end
end

game.bot("settler", { every = 30, memory = { raids = "integer" } }, function(player, memory)
    local hall = own(player, "hall")[1]
    if hall then
        grow(player, hall, assert(world.position(hall)))
        cast(player)
        raid(player, memory)
    end
end)
