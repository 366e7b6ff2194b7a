-- Workers fell trees, and carry the wood to a hall.

local stock = require("rules.stock")
local tasks = require("rules.tasks")

local TIMBER = 120
local ARMFUL = 10
local REACH = 1.2
local NEXT_TREE = 25

game.component("timber", { left = "integer" }, { shown = "all" })
game.component("load", { wood = "integer" }, { shown = "team" })

game.on_added("unit", function(unit)
    if world.kind(unit) == "tree" then
        world.add(unit, "timber", { left = TIMBER })
    elseif world.kind(unit) == "worker" then
        world.add(unit, "load")
    end
end)

game.order("Gather", { tree = "entity" }, function(order, _, units)
    if not world.has(order.tree, "timber") then
        return "that is no tree"
    end
    local task = { doing = "gathering", target = order.tree, place = world.position(order.tree) }
    return tasks.assign(tasks.able(units, "worker"), task)
end)

local function deliver(worker, wood)
    local owner = assert(world.owner(worker))
    local hall = world.nearest(assert(world.position(worker)), 1000, { owner = owner, kind = "hall" })
    if hall and tasks.approach(worker, hall, REACH) then
        stock.add(owner, wood)
        world.set(worker, "load", { wood = 0 })
    end
end

local function chop(worker, tree, wood)
    local left = world.get(tree, "timber").left
    if left > 0 then
        world.set(tree, "timber", { left = left - 1 })
        world.set(worker, "load", { wood = wood + 1 })
    end
    if left == 1 then
        world.despawn(tree)
    end
end

tasks.carry_out("gathering", function(worker, task)
    local wood = world.get(worker, "load").wood
    if wood >= ARMFUL then
        return deliver(worker, wood)
    end
    -- A tree in the middle of a grove is out of reach, so any that is at hand will do.
    local at_hand = world.nearest(assert(world.position(worker)), 0.5 + REACH, { with = "timber" })
    if at_hand or not world.is_alive(task.target) then
        task.target = at_hand or world.nearest(task.place, NEXT_TREE, { with = "timber" })
    end
    if not task.target then
        tasks.finish(task)
    elseif tasks.approach(worker, task.target, REACH) then
        task.place = world.position(task.target)
        chop(worker, task.target, wood)
    end
end)
