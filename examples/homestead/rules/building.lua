-- Workers put up walls, gates and lodges. The engine lets a team walk through its own gates.

local stock = require("rules.stock")
local tasks = require("rules.tasks")

local building = { KINDS = { "wall", "gate", "lodge" } }

local REACH = 1.2

game.kind_field("work", "integer")
game.component("site", { done = "integer", work = "integer" }, { shown = "all" })

function building.has_room(kind, at)
    -- A little less than the radius, so that the pieces of a wall may touch.
    return world.fits(kind, at) and #world.in_radius(at, world.kind_radius(kind) - 0.3) == 0
end

game.order("Build", { kind = "kind", at = "point" }, function(order, player, units)
    local workers = tasks.able(units, "worker")
    local work = world.kind_field(order.kind, "work")
    if #workers == 0 or not work then
        return "only workers build, and only " .. table.concat(building.KINDS, ", ")
    elseif not world.sees(player, order.at) or not building.has_room(order.kind, order.at) then
        return "there is no room in sight there"
    end
    local refusal = stock.pay(player, order.kind)
    if refusal then
        return refusal
    end
    -- Each stroke of work adds its share of the rest of the building's life.
    local most = world.kind_field(order.kind, "life")
    local components = { site = { work = work }, life = { now = most % work + work, most = most } }
    local site = world.spawn(order.kind, player, order.at, components)
    return tasks.assign(workers, { doing = "building", target = site })
end)

game.order("Finish", { site = "entity" }, function(order, player, units)
    if not world.unit(order.site) or world.owner(order.site) ~= player then
        return "that is no building of yours"
    elseif not world.has(order.site, "site") then
        return tasks.assign(tasks.able(units), { doing = "walking", place = world.position(order.site) })
    end
    return tasks.assign(tasks.able(units, "worker"), { doing = "building", target = order.site })
end)

local function work_on(unit)
    local site, life = world.get(unit, "site"), world.get(unit, "life")
    if site.done < site.work then
        world.set_field(unit, "site", "done", site.done + 1)
        world.set_field(unit, "life", "now", life.now + life.most // site.work - 1)
    end
    if site.done + 1 == site.work then
        world.remove(unit, "site")
    end
end

tasks.carry_out("building", function(worker, task)
    if not world.has(task.target, "site") then
        local near = { owner = world.owner(worker), with = "site" }
        task.target = world.nearest(assert(world.position(worker)), 15, near)
    end
    if not task.target then
        tasks.finish(task)
    elseif tasks.approach(worker, task.target, REACH) then
        work_on(task.target)
    end
end)

return building
