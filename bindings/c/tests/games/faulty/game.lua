-- A game whose script fails in the middle of a match.
game.define({ name = "faulty", version = 1 })

game.system("fail", function()
    assert(world.tick() < 5, "a planted fault")
end)
