-- Strings for scripts: none longer than a limit, none that tells an address or the sign of a NaN, and
-- patterns whose work is counted.

local env, private = ...
local fail, whole, search = private.fail, private.whole, private.search
local LONGEST = private.LONGEST_STRING

local sub = string.sub

local function check_length(bytes)
    if bytes > LONGEST then
        fail("a string would be longer than the limit of " .. LONGEST .. " bytes")
    end
end

--- A string or a number as a string.
local function text(value)
    local kind = type(value)
    if kind == "string" then
        return value
    elseif kind == "number" then
        return value ~= value and "nan" or tostring(value)
    end
    return fail("expected a string or a number, got " .. kind)
end

local function any_text(value)
    local kind = type(value)
    local meta = kind == "table" and debug.getmetatable(value)
    if meta and meta.__tostring then
        return text(meta.__tostring(value))
    elseif kind == "table" or kind == "function" then
        return kind
    end
    return kind == "number" and text(value) or tostring(value)
end

local function concat(list, separator, first, last)
    separator = text(separator or "")
    local parts, bytes = {}, -#separator
    for index = whole(first, 1), whole(last, private.length(list)) do
        local part = text(list[index])
        bytes = bytes + #separator + #part
        check_length(bytes)
        parts[#parts + 1] = part
    end
    return table.concat(parts, separator)
end

function env.print(...)
    local parts = table.pack(...)
    for index = 1, parts.n do
        parts[index] = any_text(parts[index])
    end
    private.log(concat(parts, "\t"))
end

env.tostring, env.table.concat = any_text, concat

local library = {}
env.string = library

function library.char(...)
    check_length(select("#", ...))
    return string.char(...)
end

for _, name in ipairs({ "len", "lower", "reverse", "upper" }) do
    local native = string[name]
    library[name] = function(subject, ...)
        return native(text(subject), ...)
    end
end

-- Lua casts the first position to a `size_t`, which has 32 bits on wasm32.
for _, name in ipairs({ "byte", "sub" }) do
    local native = string[name]
    library[name] = function(subject, first, ...)
        subject = text(subject)
        return native(subject, math.min(whole(first, 1), #subject + 1), ...)
    end
end

function library.rep(subject, count, separator)
    subject, count, separator = text(subject), whole(count), text(separator or "")
    local period = #subject + #separator
    if period == 0 or count <= 0 then
        return ""
    end
    check_length(period * math.min(count, 2 * LONGEST) - #separator)
    return string.rep(subject, count, separator)
end

local function to_number(...)
    local number = tonumber(...)
    if math.type(number) == "float" and type((...)) == "string" then
        return private.hexadecimal((...)) or number
    end
    return number
end

env.tonumber = to_number

--- A format that gives the same for this value as the one named, if that one has a fault in MinGW.
local function safer_format(flags, conversion, value)
    if conversion == "o" and string.find(flags, "#.*%.0?0?$") then
        -- It would leave out the digit of a zero.
        return "%" .. string.match(flags, "^[^.]*") .. ".1o"
    elseif string.lower(conversion) == "g" and math.type(value) then
        -- It would give too little width to a whole number that ends in zeros.
        local layout, precision = string.match(flags, "^([^.]*)(.*)")
        if string.find(string.format("%" .. precision .. "g", value), "^%-?%d+$") then
            return "%" .. layout .. ".0f"
        end
    end
    return nil
end

function library.format(form, ...)
    local values, count = table.pack(...), 0
    form = string.gsub(text(form), "%%([%-+ #%d.]*)(.?)", function(flags, conversion)
        if not string.find("%cdioxXeEfgGs", conversion, 1, true) then
            fail("scripts have no format %" .. conversion)
        elseif string.lower(conversion) == "g" and string.find(flags, "#", 1, true) then
            -- C libraries disagree on it where a number rounds up to a power of ten.
            fail("scripts have no format %#" .. conversion)
        end
        count = conversion == "%" and count or count + 1
        if conversion ~= "%" and conversion ~= "s" and type(values[count]) == "string" then
            values[count] = to_number(values[count]) or values[count]
        end
        return flags ~= "" and safer_format(flags, conversion, values[count])
    end)
    for index = 1, values.n do
        local value = values[index]
        if type(value) ~= "number" then
            values[index] = any_text(value)
        elseif value ~= value then
            values[index] = math.abs(value)
        end
    end
    local result = string.format(form, table.unpack(values, 1, values.n))
    check_length(#result)
    return result
end

local function start_of(subject, start)
    start = whole(start, 1)
    return math.max(start < 0 and #subject + start + 1 or start, 1)
end

--- The captures of a search, or without any the whole match.
local function captures(subject, first, last, ...)
    if first and select("#", ...) == 0 then
        return sub(subject, first, last)
    end
    return ...
end

function library.find(subject, pattern, start, is_plain)
    subject = text(subject)
    pattern = is_plain and string.gsub(text(pattern), "%p", "%%%0") or text(pattern)
    return search(subject, pattern, start_of(subject, start))
end

local function or_nil(first, ...)
    return first, ...
end

function library.match(subject, pattern, start)
    subject = text(subject)
    return or_nil(captures(subject, search(subject, text(pattern), start_of(subject, start))))
end

function library.gmatch(subject, pattern, start)
    subject = text(subject)
    pattern = string.gsub(text(pattern), "^%^", "%%^")
    start = start_of(subject, start)
    local last_end = nil
    local function advance(first, last, ...)
        if first then
            start, last_end = last + 1, last
        end
        return or_nil(captures(subject, first, last, ...))
    end
    return function()
        return advance(search(subject, pattern, start, last_end))
    end
end

local function filled(template, matched, ...)
    local found, bytes = { ... }, #template
    found[0] = matched
    local result = string.gsub(template, "%%(.?)", function(mark)
        local part = mark == "%" and mark or found[tonumber(mark) or -1]
        part = text(part or fail("the replacement has a bad %" .. mark))
        bytes = bytes + #part - 2
        check_length(bytes)
        return part
    end)
    return result
end

local function replaced(replacement, matched, ...)
    local kind = type(replacement)
    if kind == "table" then
        return text(replacement[...] or matched)
    elseif kind == "function" then
        return text(replacement(...) or matched)
    end
    return filled(text(replacement), matched, ...)
end

function library.gsub(subject, pattern, replacement, most)
    subject, pattern = text(subject), text(pattern)
    most = whole(most, math.maxinteger)
    if sub(pattern, 1, 1) == "^" then
        most = math.min(most, 1)
    end
    local parts, start, last_end, count = {}, 1, nil, 0
    local bytes = 0
    local function replace(first, last, ...)
        if first then
            parts[#parts + 1] = sub(subject, start, first - 1)
            local part = replaced(replacement, sub(subject, first, last), captures(subject, first, last, ...))
            bytes = bytes + #part
            check_length(bytes)
            parts[#parts + 1] = part
            start, last_end = last + 1, last
        end
        return first
    end
    while count < most and replace(search(subject, pattern, start, last_end)) do
        count = count + 1
    end
    parts[#parts + 1] = sub(subject, start)
    return concat(parts), count
end

private.text = text
private.check_length = check_length
