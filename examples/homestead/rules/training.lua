-- Halls and lodges train one unit at a time, from a queue.

local stock = require("rules.stock")

local SECONDS = 4
local LONGEST_QUEUE = 5

game.kind_field("trains", "kind[]")
game.component("school", { queue = "kind[]" }, { shown = "team" })

game.on_added("unit", function(unit)
    local kind = world.kind(unit)
    if kind and world.kind_field(kind, "trains") then
        world.add(unit, "school")
    end
end)

local function can_train(unit, kind)
    local school = world.get(unit, "school")
    if not school or world.has(unit, "site") or #school.queue == LONGEST_QUEUE then
        return false
    end
    for _, trained in ipairs(world.kind_field(assert(world.kind(unit)), "trains")) do
        if trained == kind then
            return true
        end
    end
    return false
end

game.order("Train", { kind = "kind" }, function(order, player, units)
    for _, unit in ipairs(units) do
        if can_train(unit, order.kind) then
            local refusal = stock.pay(player, order.kind)
            if refusal then
                return refusal
            end
            local school = world.get(unit, "school")
            table.insert(school.queue, order.kind)
            world.set(unit, "school", school)
            if #school.queue == 1 then
                world.after(SECONDS, "lesson", { school = unit })
            end
            return
        end
    end
    return "no building of these is ready to train a " .. order.kind
end)

game.timer("lesson", { school = "entity" }, function(lesson)
    local building, school = world.unit(lesson.school), world.get(lesson.school, "school")
    if not building then
        return
    end
    local door = { x = building.position.x + math.random() - 0.5, y = building.position.y + building.radius + 1 }
    world.spawn(table.remove(school.queue, 1), building.owner, door)
    world.set(lesson.school, "school", school)
    if #school.queue > 0 then
        world.after(SECONDS, "lesson", lesson)
    end
end)
