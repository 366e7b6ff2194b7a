-- The rest of what a script finds in its globals, and the freezing of all that it keeps from loading.

local env, private = ...
local fail, SHADOW = private.fail, private.SHADOW
-- A script may replace what is in `env`, and its code must not run while tables are frozen.
local all = env.world.all
local libraries = { env.string, env.table, env.math, env.world, env.game }

for _, name in ipairs({ "assert", "error", "ipairs", "rawequal", "select", "type", "_VERSION" }) do
    env[name] = _ENV[name]
end
env._G = env

for _, name in ipairs({ "huge", "maxinteger", "mininteger", "pi", "type" }) do
    env.math[name] = math[name]
end

local math_type = math.type

--- Lua's own functions read strings as numbers, which C libraries do differently. Its `max` and `min`
--- compare any values, and long strings where no work is counted.
local function of_numbers(native)
    return function(...)
        local a, b = ...
        local count = select("#", ...)
        if not (math_type(a) and (count == 1 or count == 2 and math_type(b))) then
            local values = table.pack(...)
            for index = 1, count do
                if not math_type(values[index]) then
                    fail("expected a number, got " .. type(values[index]))
                end
            end
        end
        return native(...)
    end
end

for _, name in ipairs({ "abs", "ceil", "deg", "floor", "fmod", "max", "min", "modf", "rad", "ult" }) do
    env.math[name] = of_numbers(math[name])
end

function env.math.tointeger(value)
    return math_type(value) and math.tointeger(value)
end

-- Without the usual metamethods, no string is taken for a number.
debug.setmetatable("", { __index = env.string })

function env.world.each(component, visit)
    for _, entity in ipairs(all(component)) do
        local value, before = private.borrow(entity, component)
        visit(entity, value)
        private.give_back(entity, component, value, before)
    end
end

local modules, is_frozen = {}, false
-- It is no table, which a module's `__eq` could get hold of and keep state in.
local LOADING = false

function env.require(name)
    local path = private.path_of(name)
    if modules[path] == LOADING then
        fail(path .. " requires itself, perhaps through other files")
    elseif modules[path] == nil then
        if is_frozen then
            fail("require " .. path .. " at the top of a file, since no file is loaded during a match")
        end
        modules[path] = LOADING
        local module = private.compile(path)(name)
        modules[path] = module or true
    end
    return modules[path]
end

function private.refuse_change(t, key)
    local what = "a table that was made while the scripts loaded"
    if type(key) == "string" then
        what = rawequal(t, env) and "the global `" .. key .. "`" or "`" .. key .. "` in " .. what
    end
    fail(what .. " can't change; keep state in a component or a resource")
end

local function freeze_table(t)
    local shadow = {}
    for key, value in next, t do
        shadow[key] = value
        rawset(t, key, nil)
    end
    local meta = debug.getmetatable(t) or {}
    local fallback = meta.__index
    meta[SHADOW], meta.__index, meta.__newindex = shadow, shadow, private.refuse_change
    if fallback ~= nil then
        function meta.__index(_, key)
            local value = shadow[key]
            if value ~= nil then
                return value
            elseif type(fallback) == "function" then
                return fallback(t, key)
            end
            return fallback[key]
        end
    end
    debug.setmetatable(t, meta)
end

--- All tables and functions that can be reached from the roots, but for what the library's functions hold.
local function reachable(roots)
    local found, seen = {}, {}
    local function add(value)
        local kind = type(value)
        if (kind == "table" or kind == "function") and not seen[value] then
            seen[value] = true
            found[#found + 1] = value
        end
    end
    add(roots)
    for _, value in ipairs(found) do
        if type(value) == "table" then
            for key, item in next, value do
                add(key)
                add(item)
            end
            -- Both the script's metatable, and the metamethods that were copied from it.
            for _, item in next, debug.getmetatable(value) or {} do
                add(item)
            end
        elseif string.sub(debug.getinfo(value, "S").source, 1, 1) == "@" then
            for index = 1, debug.getinfo(value, "u").nups do
                add((select(2, debug.getupvalue(value, index))))
            end
        end
    end
    return found
end

local is_library = { [ipairs({})] = true }
for _, value in ipairs(reachable(env)) do
    is_library[value] = true
end

--- Freezes every table that outlasts the loading, and gives the scripts' functions that do.
function private.freeze(callbacks)
    local roots, functions = { env, libraries, callbacks }, {}
    for _, module in next, modules do
        roots[#roots + 1] = module
    end
    for _, value in ipairs(reachable(roots)) do
        if type(value) == "table" then
            freeze_table(value)
        elseif string.sub(debug.getinfo(value, "S").source, 1, 1) == "@" then
            functions[#functions + 1] = value
        elseif not is_library[value] then
            fail("game.lua: an iterator of `pairs` or `gmatch` is kept from loading, and would be state")
        end
    end
    is_frozen = true
    return functions
end
