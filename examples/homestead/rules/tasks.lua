-- What each unit that walks has been told to do.

local tasks = {}

--- Tasks are looked at once in so many ticks.
tasks.PERIOD = 6

local WALKERS = { worker = true, warrior = true, shaman = true }

game.component("task", {
    doing = game.choice("nothing", "walking", "gathering", "building", "attacking", "advancing"),
    target = "entity?",
    place = "point?",
}, { shown = "team" })

game.on_added("unit", function(unit)
    if WALKERS[world.kind(unit) or ""] then
        world.add(unit, "task")
    end
end)

--- Those of some units that are of a kind, or without one all that walk.
function tasks.able(units, kind)
    local able = {}
    for _, unit in ipairs(units) do
        if world.has(unit, "task") and (kind == nil or world.kind(unit) == kind) then
            able[#able + 1] = unit
        end
    end
    return able
end

--- Gives units a task, or the reason why there are none to take it.
function tasks.assign(units, task)
    if #units == 0 then
        return "none of these units can do that"
    end
    for _, unit in ipairs(units) do
        world.set(unit, "task", task)
        if task.place and not task.target then
            world.move(unit, task.place)
        else
            world.stop(unit)
        end
    end
end

--- Whether a unit is within reach of another. If not, it walks there.
function tasks.approach(unit, target, reach)
    local state = assert(world.unit(unit))
    local there = assert(world.position(target))
    if world.gap(unit, target) <= reach then
        if state.is_marching then
            world.stop(unit)
        end
        return true
    end
    if not state.is_marching or world.distance(assert(state.destination), there) > 1 then
        world.move(unit, there)
    end
    return false
end

--- Declares the system that goes on with every task of one sort.
function tasks.carry_out(doing, step)
    game.system(doing, { every = tasks.PERIOD }, function()
        world.each("task", function(unit, task)
            if task.doing == doing then
                step(unit, task)
            end
        end)
    end)
end

function tasks.finish(task)
    task.doing, task.target, task.place = "nothing", nil, nil
end

game.order("Move", { to = "point" }, function(order, _, units)
    return tasks.assign(tasks.able(units), { doing = "walking", place = order.to })
end)

tasks.carry_out("walking", function(unit, task)
    if not world.is_marching(unit) then
        tasks.finish(task)
    end
end)

return tasks
