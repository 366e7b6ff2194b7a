-- The three operators whose results differ between runs or processors. The host writes `a ^ b` as
-- `a ^ false ^ b`, `a .. b` as `a .. false .. b`, and `#a` as `nil ^ a`, which leads them here.

local _, private = ...
local fail, text, length = private.fail, private.text, private.length
local power, check_length = private.power, private.check_length

-- The right operand, between the two halves of an operation. The first half gives true.
local right = nil

local function raise(a, b)
    if b == true then
        if type(a) ~= "number" or type(right) ~= "number" then
            fail("attempt to raise a " .. type(a) .. " value to a " .. type(right) .. " value")
        end
        return right == 2 and (a + 0.0) * a or power(a, right)
    elseif a == nil then
        return length(b)
    end
    right = b
    return true
end

local function join(a, b)
    if b ~= true then
        right = b
        return true
    end
    local first, second = text(a), text(right)
    check_length(#first + #second)
    return first .. second
end

debug.setmetatable(nil, { __pow = raise })
debug.setmetatable(true, { __pow = raise, __concat = join })
