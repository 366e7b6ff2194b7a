-- A game whose state has all that a locale changes: decimal points, and the order of letters.
game.define({ name = "words", version = 1 })
game.resource("words", { written = "text", formatted = "text", is_read = "boolean", is_sorted = "boolean" })

game.system("write", function()
    local number = world.tick() + 0.5
    world.set_resource("words", {
        written = tostring(number),
        formatted = string.format("%.2f", number),
        is_read = tonumber("1,5") == nil,
        is_sorted = "B" < "a",
    })
end)
