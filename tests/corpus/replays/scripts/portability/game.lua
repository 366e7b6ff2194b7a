-- Does whatever could come out otherwise on another processor or with another C library. Each topic's
-- results go into a field of its own, so a keyframe that differs names the topic.

game.define({ name = "portability", version = 1, extends = true })

local LAST_TICK = 60
local NAN = 0 / 0
-- stylua: ignore
local EDGES = {
    0.0, -0.0, 0.1, 0.5, 1.5, 2.5, -2.5, 0.125, 1e15, 1e14 + 0.5, 999999.5, 1e-5, 1e22, 1e23, 1e100,
    5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 0x1p53, 0x1p63, -0x1p63, math.huge, -math.huge, NAN,
}
local WORDS = { "", "a", "B", "ab", "a\0b", "a\0c", "a b", "Zoë", "zoe", "é", "_", "10", "9", "\255", "\127" }

local topics = {}

--- A float of any sign and of many sizes.
local function any_float()
    return (math.random() - 0.5) * 10.0 ^ math.random(-12, 12)
end

local function any_of(list)
    return list[math.random(#list)]
end

local function edge()
    return EDGES[world.tick() % #EDGES + 1]
end

function topics.functions(note)
    for _, x in ipairs({ any_float(), math.random(), edge() }) do
        note(math.sin(x), math.cos(x), math.tan(x), math.asin(x), math.acos(x), math.atan(x, any_float()))
        note(math.exp(x), math.log(x), math.log(x, 2), math.log(x, 10), math.log(x, 7), math.sqrt(x))
        note(x ^ 2, x ^ 3, x ^ 0.5, x ^ -1.7, 1.0001 ^ x, 2.5 ^ 0.3, math.deg(x), math.rad(x))
    end
end

function topics.arithmetic(note)
    local a, b = any_float(), any_float()
    -- A fused multiplication would leave the rounding error in the first of these.
    note(a * b - a * b, a * b + a, a / b, a // b, a % b, math.fmod(a, b), math.modf(a))
    note(edge() % b, a % edge(), edge() // b, math.max(a, edge()), math.min(edge(), a), -edge())
    local whole = math.random(math.mininteger, math.maxinteger)
    note(whole * whole, whole // 7, whole % -7, whole >> 33, whole << 31, ~whole, math.ult(whole, 1 << 40))
    note(math.mininteger // -1, math.mininteger % -1, math.abs(math.mininteger), math.fmod(whole, -9))
    for x = 0.1, 1, 0.1 + math.random() do
        note(x)
    end
end

function topics.conversions(note)
    local whole = math.random(math.mininteger, math.maxinteger)
    note(whole + 0.0, whole < whole + 0.0, whole == whole + 0.0, math.maxinteger < 0x1p63, whole <= edge())
    note(math.tointeger(edge()), math.floor(any_float()), math.ceil(any_float()), math.type(1e15 // 1))
    note(tonumber(tostring(any_float())), tonumber(("%.17e"):format(any_float())), tonumber(("%x"):format(whole), 16))
    -- stylua: ignore
    for _, text in ipairs({
        "9007199254740993.0", "9223372036854775808", "2.4703282292062328e-324", "1e400", "0x.8p-1074",
        "0x1.00000000000008p0", "0xffffffffffffffffff", " 5. ", "1,5", "1e", "inf", "nan", "-0.0",
    }) do
        note(tonumber(text))
    end
end

function topics.formats(note)
    for _, x in ipairs({ any_float(), edge() }) do
        note(tostring(x), x .. "", ("%g %#.0f %.0g %G %.30g"):format(x, x, x, x, x))
        note(("%.0f %.2f %+012.3f %e %-14.0E|% .20e"):format(x, x, x, x, x, x))
    end
    local whole = math.random(math.mininteger, math.maxinteger)
    note(("%d %+25i %#o %#x %.20X %c"):format(whole, whole, whole, whole, whole, whole & 0xff))
    note(("%8s|%-8s|%.2s|%s|%s"):format("Zoë", "ab", "abc", {}, note))
end

function topics.ordering(note)
    local records, keyed, holed = {}, { [true] = 1, [false] = 2 }, {}
    for index = 1, 24 do
        records[index] = { rank = math.random(5), index = index }
        keyed[any_of(WORDS)], keyed[any_float()], keyed[math.random(1 << 40)] = index, index, index
        holed[math.random(32)] = true
    end
    table.sort(records, function(a, b)
        return a.rank < b.rank
    end)
    for _, record in ipairs(records) do
        note(record.index)
    end
    for key, value in pairs(keyed) do
        note(key, value)
    end
    note(#holed, next(keyed))
end

function topics.strings(note)
    local a, b = any_of(WORDS), any_of(WORDS)
    note(a < b, a <= b, a:upper(), b:lower(), a:reverse(), a:rep(3, b), b:byte(1, -1))
    local line = table.concat({ a, any_float(), "(x(y))", b, "Key=Value" }, " ")
    note(line:sub(1 << 32), line:byte((1 << 32) + 1), line:sub(-(1 << 32), (1 << 32) + 2), line:find("x", (1 << 32) + 1))
    note(line:gsub("%f[%w](%a+)", "<%1>"))
    note(line:match("%b()"), line:find("[\128-\255]+"), line:match("(%u%l-)=()(.*)$"))
    for word in line:gmatch("[^%s%p%c]+") do
        note(word)
    end
end

-- Each step is a call within Lua's C, of which it allows 200. A module's stack must hold them too.
function topics.nesting(note)
    local depths = setmetatable({ [0] = 0 }, {
        __index = function(self, depth)
            return self[depth - 1] + 1
        end,
    })
    note(depths[180])
end

local fields = {}
for name in pairs(topics) do
    fields[name] = "integer"
end
game.resource("digests", fields)

game.system("probe", function()
    local digests = world.resource("digests")
    for name, probe in pairs(topics) do
        probe(function(...)
            for index = 1, select("#", ...) do
                local value = select(index, ...)
                local text = math.type(value) == "float" and ("%.17g"):format(value) or tostring(value)
                for _, byte in ipairs({ text:byte(1, -1) }) do
                    digests[name] = digests[name] * 1000003 + byte
                end
            end
        end)
    end
    world.set_resource("digests", digests)
end)

-- Floats become the engine's fixed-point numbers here.
game.system("circle", { every = 10 }, function()
    for index, unit in ipairs(world.units()) do
        local angle = index + world.tick() / 7
        world.move(unit, { x = 16 + 9 * math.cos(angle), y = 16 + 9 * math.sin(angle) })
    end
end)

game.verdict(function()
    return world.tick() >= LAST_TICK and { winners = {}, reason = "done" } or nil
end)
