-- Homestead, a whole game in Lua that uses nothing of the standard one. Fell trees, wall in your hall,
-- raise warriors and a shaman, and burn the other hall.

game.define({ name = "homestead", version = 1 })

require("rules.life")
require("rules.stock")
require("rules.tasks")
require("rules.gathering")
require("rules.building")
require("rules.training")
require("rules.fighting")
require("rules.storm")
require("rules.victory")
require("bot")
require("page")
