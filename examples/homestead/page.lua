-- What the page shows, and the orders that it offers.

local building = require("rules.building")
local stock = require("rules.stock")
local storm = require("rules.storm")

game.goal("Burn the other hall, or harm it more in 20 minutes.")
game.counter("Wood", stock.of)
game.counter("In training", function(player)
    local count = 0
    for _, unit in ipairs(world.units({ owner = player, with = "school" })) do
        count = count + #world.get(unit, "school").queue
    end
    return count
end)

local FIGURES = {
    hall = "tower",
    lodge = "house",
    wall = "wall",
    gate = "gate",
    tree = "tree",
    worker = "worker",
    warrior = "soldier",
    shaman = "crystal",
}
for kind, figure in pairs(FIGURES) do
    game.look(kind, { figure = figure })
end
game.look("cloud", { image = "images/cloud.png" })

game.bar({ label = "Life", component = "life", field = "now", most = "most", colour = { 90, 200, 90 } })
game.bar({ label = "Built", component = "site", field = "done", most = "work", colour = { 230, 190, 70 } })
game.bar({ label = "Mana", component = "mana", field = "now", most = storm.MOST_MANA, colour = { 90, 140, 250 } })

local WALKERS = { "worker", "warrior", "shaman" }

game.button({
    label = "Gather",
    order = "Gather",
    key = "G",
    kinds = { "worker" },
    unit = "tree",
    unit_kinds = { "tree" },
    right_click = true,
})
game.button({
    label = "Finish",
    order = "Finish",
    key = "N",
    hint = "Go on with an unfinished building.",
    kinds = { "worker" },
    unit = "site",
    unit_kinds = building.KINDS,
    unit_whose = "ally",
    right_click = true,
})
game.button({
    label = "Attack",
    order = "Attack",
    key = "X",
    kinds = WALKERS,
    unit = "target",
    unit_whose = "enemy",
    right_click = true,
})
game.button({ label = "Move", order = "Move", key = "M", kinds = WALKERS, point = "to", right_click = true })
game.button({
    label = "Advance",
    order = "Advance",
    key = "A",
    hint = "Walk there, and fight on the way.",
    kinds = WALKERS,
    point = "to",
})
game.button({
    label = "Build",
    order = "Build",
    key = "B",
    hint = "A wall takes 5 wood, a gate 20 and a lodge 80. Only your own units pass a gate.",
    kinds = { "worker" },
    kind = "kind",
    choices = building.KINDS,
    point = "at",
})
game.button({
    label = "Hire",
    order = "Train",
    key = "W",
    hint = "A worker takes 20 wood.",
    kinds = { "hall" },
    kind = "kind",
    choices = { "worker" },
})
game.button({
    label = "Train",
    order = "Train",
    key = "R",
    hint = "A warrior takes 30 wood, and a shaman 60.",
    kinds = { "lodge" },
    kind = "kind",
    choices = { "warrior", "shaman" },
})
game.button({
    label = "Storm",
    order = "Storm",
    key = "T",
    hint = string.format("Hurts and slows enemies up to %d away, for %d mana.", storm.RANGE, storm.COST),
    kinds = { "shaman" },
    point = "at",
})
