-- Each player's wood.

local stock = {}

game.scenario_field("wood", "integer")
game.kind_field("cost", "integer")
game.resource("stock", { wood = game.map("integer", "integer") })

function stock.of(player)
    return world.resource("stock").wood[player] or 0
end

function stock.add(player, amount)
    local all = world.resource("stock")
    all.wood[player] = stock.of(player) + amount
    world.set_resource("stock", all)
end

function stock.cost(kind)
    return world.kind_field(kind, "cost") or 0
end

--- Pays for a unit, or gives the reason why not.
function stock.pay(player, kind)
    if stock.of(player) < stock.cost(kind) then
        return string.format("a %s takes %d wood", kind, stock.cost(kind))
    end
    stock.add(player, -stock.cost(kind))
end

game.on_start(function()
    for _, player in ipairs(world.players()) do
        stock.add(player, world.scenario_field("wood") or 0)
    end
end)

return stock
