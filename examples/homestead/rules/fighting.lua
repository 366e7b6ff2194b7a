-- Units with a `damage` strike what they can reach, and warriors look for fights by themselves.

local life = require("rules.life")
local tasks = require("rules.tasks")

local REACH = 0.8
local WATCH = 8

game.kind_field("damage", "integer")

game.order("Attack", { target = "entity" }, function(order, player, units)
    if not world.are_enemies(player, world.owner(order.target)) then
        return "that is no enemy"
    end
    return tasks.assign(tasks.able(units), { doing = "attacking", target = order.target })
end)

game.order("Advance", { to = "point" }, function(order, _, units)
    return tasks.assign(tasks.able(units), { doing = "advancing", place = order.to })
end)

--- The nearest enemy that walks, if no building is at hand first.
local function enemy_near(unit)
    local at, owner = assert(world.position(unit)), world.owner(unit)
    local at_hand = world.nearest(at, 0.5 + REACH, { enemies_of = owner })
    return at_hand
        or world.nearest(at, WATCH, { enemies_of = owner, with = "task" })
        or world.nearest(at, WATCH, { enemies_of = owner })
end

local function fight(unit, target)
    if tasks.approach(unit, target, REACH) then
        life.hurt(target, world.kind_field(assert(world.kind(unit)), "damage") or 0)
    end
end

tasks.carry_out("attacking", function(unit, task)
    if world.is_alive(task.target) then
        fight(unit, task.target)
    else
        tasks.finish(task)
    end
end)

tasks.carry_out("advancing", function(unit, task)
    local enemy = enemy_near(unit)
    if enemy then
        fight(unit, enemy)
    elseif world.distance(unit, task.place) < WATCH / 2 then
        tasks.finish(task)
    elseif not world.is_marching(unit) then
        world.move(unit, task.place)
    end
end)

tasks.carry_out("nothing", function(unit, task)
    if world.kind(unit) == "warrior" and enemy_near(unit) then
        task.doing, task.place = "advancing", world.position(unit)
    end
end)
