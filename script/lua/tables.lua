-- Tables for scripts. Nothing here lets a table's layout show, which differs from run to run.

local env, private = ...
local fail = private.fail

local get_meta, set_meta = debug.getmetatable, debug.setmetatable
local math_type, native_sort, native_unpack = math.type, table.sort, table.unpack

-- The slots of a private metatable. The first is known to the host too.
local SHADOW = 1
local ORIGINAL = 2

local MOST_ITEMS = 0x10000000000
local MOST_VALUES = 65536
-- No work is counted within a sort of keys, so a longer one is paid for beforehand.
local UNCHARGED_BYTES = 4096

local EVENTS = {
    "__index", "__newindex", "__call", "__tostring", "__eq", "__lt", "__le", "__unm", "__add", "__sub",
    "__mul", "__div", "__idiv", "__mod", "__band", "__bor", "__bxor", "__shl", "__shr", "__bnot",
}
-- The first three would show when the collector runs. The host needs the others for itself.
local REFUSED_EVENTS = { "__gc", "__mode", "__close", "__len", "__pairs", "__pow", "__concat" }

--- The table that holds the entries of one that may be frozen.
local function contents(t)
    if type(t) ~= "table" then
        fail("expected a table, got " .. type(t))
    end
    local meta = get_meta(t)
    return meta and meta[SHADOW] or t
end

--- Lua may give any border of a table with holes. This search finds the same one for the same entries.
local function border(t)
    local low, high = 0, 1
    while t[high] ~= nil do
        if high > MOST_ITEMS then
            fail("the table is too long")
        end
        low, high = high, high * 2
    end
    while high - low > 1 do
        local middle = (low + high) // 2
        if t[middle] == nil then
            high = middle
        else
            low = middle
        end
    end
    return low
end

local function length(value)
    local kind = type(value)
    if kind == "string" then
        return #value
    elseif kind ~= "table" then
        fail("attempt to get the length of a " .. kind .. " value")
    end
    local meta = get_meta(value)
    if not meta then
        return border(value)
    end
    local result = border(meta[SHADOW] or set_meta(value, nil))
    set_meta(value, meta)
    return result
end

--- Numbers, then strings, then false and true.
local function sorted_keys(t)
    local keys, strings, bytes = {}, {}, 0
    for key in next, t do
        local kind = type(key)
        if kind == "number" then
            keys[#keys + 1] = key
        elseif kind == "string" then
            strings[#strings + 1] = key
            bytes = bytes + #key
        elseif kind ~= "boolean" then
            fail("keys that are tables or functions have no order to go through; use ids or names")
        end
    end
    native_sort(keys)
    if bytes > UNCHARGED_BYTES then
        private.charge(bytes * math.ceil(math.log(#strings, 2)))
    end
    native_sort(strings)
    table.move(strings, 1, #strings, #keys + 1, keys)
    for _, key in ipairs({ false, true }) do
        if rawget(t, key) ~= nil then
            keys[#keys + 1] = key
        end
    end
    return keys
end

function env.pairs(t)
    local entries = contents(t)
    local keys, index = sorted_keys(entries), 0
    return function()
        while true do
            index = index + 1
            local key = keys[index]
            if key == nil then
                return nil
            end
            local value = rawget(entries, key)
            if value ~= nil then
                return key, value
            end
        end
    end
end

local RANKS = { number = 1, string = 2, boolean = 3 }

local function comes_before(a, b)
    local rank, other_rank = RANKS[type(a)], RANKS[type(b)]
    if rank ~= other_rank then
        return rank < (other_rank or 0)
    elseif rank == RANKS.boolean then
        return b and not a
    end
    return a < b
end

function env.next(t, previous)
    local entries = contents(t)
    for _, key in ipairs(sorted_keys(entries)) do
        if previous == nil or comes_before(previous, key) then
            return key, rawget(entries, key)
        end
    end
    return nil
end

--- A script never holds a real metatable, or it could make a table weak later.
local function copy_of_metatable(original)
    local events, meta = contents(original), { [ORIGINAL] = original }
    for _, event in ipairs(EVENTS) do
        meta[event] = rawget(events, event)
    end
    for _, event in ipairs(REFUSED_EVENTS) do
        if rawget(events, event) ~= nil then
            fail("scripts have no metamethod " .. event)
        end
    end
    -- Lua would follow a chain of tables within one instruction, where no work is counted.
    if meta.__call ~= nil and type(meta.__call) ~= "function" then
        fail("__call must be a function")
    end
    return meta
end

local function writable(t)
    if not rawequal(contents(t), t) then
        private.refuse_change(t, nil)
    end
    return t
end

function env.setmetatable(t, original)
    return set_meta(writable(t), original and copy_of_metatable(original))
end

function env.getmetatable(value)
    local meta = type(value) == "table" and get_meta(value)
    return meta and meta[ORIGINAL] or nil
end

function env.rawget(t, key)
    return rawget(contents(t), key)
end

function env.rawset(t, key, value)
    return rawset(writable(t), key, value)
end

env.rawlen = length

local function whole(value, default)
    local number = value == nil and default or math_type(value) and math.tointeger(value)
    return number or fail("expected a whole number, got " .. type(value))
end

local library = { pack = table.pack }
env.table = library

function library.insert(t, ...)
    local last = length(t) + 1
    local place, value = last, ...
    if select("#", ...) > 1 then
        place, value = whole((...)), select(2, ...)
        if place < 1 or place > last then
            fail("the position is outside the list")
        end
    end
    for index = last, place + 1, -1 do
        t[index] = t[index - 1]
    end
    t[place] = value
end

function library.remove(t, place)
    local last = length(t)
    place = whole(place, last)
    if place ~= last and (place < 1 or place > last + 1) then
        fail("the position is outside the list")
    end
    local removed = t[place]
    for index = place, last - 1 do
        t[index] = t[index + 1]
    end
    t[math.max(place, last)] = nil
    return removed
end

local function move(from, first, last, place, to)
    first, last, place, to = whole(first), whole(last), whole(place), to or from
    if last < first then
        return to
    end
    local start, stop, step = 0, last - first, 1
    if place > first then
        start, stop, step = stop, start, -1
    end
    for offset = start, stop, step do
        to[place + offset] = from[first + offset]
    end
    return to
end

library.move = move

--- Lua's own would follow metatables where no work is counted.
function library.unpack(t, first, last)
    first, last = whole(first, 1), whole(last or length(t))
    if last < first then
        return
    elseif last + 0.0 - first >= MOST_VALUES then
        fail("too many values to unpack; the limit is " .. MOST_VALUES)
    end
    return native_unpack(move(t, first, last, 1, {}), 1, last - first + 1)
end

local function is_less(a, b)
    return a < b
end

local function merge(from, to, first, middle, last, less)
    local left, right = first, middle + 1
    for index = first, last do
        if right <= last and (left > middle or less(from[right], from[left])) then
            to[index], right = from[right], right + 1
        else
            to[index], left = from[left], left + 1
        end
    end
end

--- A stable merge sort. Lua's own takes its pivots from the clock.
function library.sort(t, less)
    local count = length(t)
    local from, to = move(t, 1, count, 1, {}), {}
    local width = 1
    while width < count do
        for first = 1, count, 2 * width do
            local middle = math.min(first + width - 1, count)
            merge(from, to, first, middle, math.min(middle + width, count), less or is_less)
        end
        from, to, width = to, from, 2 * width
    end
    move(from, 1, count, 1, t)
end

private.SHADOW = SHADOW
private.length = length
private.whole = whole
