-- Asks every question, and uses the standard library.

game.define({ name = "questions", version = 1 })

game.resource("answers", { text = "text" })

game.system("ask", function()
    local a = world.units({ owner = 0 })[1]
    local here, there = { x = 8, y = 8 }, { x = 30, y = 20 }
    local answers = {
        world.ticks(1.5),
        world.are_allies(0, 1),
        world.kind_radius("pawn"),
        world.unit(a),
        world.distance(a, there),
        world.gap(here, a),
        world.sees(1, there),
        world.in_radius(here, 5, { enemies_of = 1 }),
        world.in_rect(here, there, { except = a }),
        world.nearest(there, 40, { allies_of = 0 }),
        world.nearest_k(here, 9, 2, { sensors = true }),
        world.cast(here, there, { kind = "pawn" }),
        world.terrain_at(there),
        world.height_at(there),
        world.fits("post", there),
        world.is_sight_clear(here, there),
        world.is_shot_clear(there, here),
        world.can_reach(a, there, 2),
        world.time_to(a, there, 1),
        world.way_to(a, there, 3),
        string.format("%5.1f %d", math.random(), math.random(2, 9)),
        string.gsub("one two", "(%w+)", "<%1>", 1),
        string.find("one two", "t.-o", 2),
        string.rep("ab", 3, "-"),
        math.log(9, 3) ^ 2,
    }
    local texts = {}
    for key, answer in pairs(answers) do
        table.insert(texts, 1, key .. tostring(answer))
    end
    table.sort(texts)
    world.set_resource("answers", { text = table.concat(texts, " ", 1) })
end)

game.verdict(function()
    return { winners = { math.min(1, 1) }, reason = "luck", scores = { [0] = 3 } }
end)
