-- What a call of an aggregate or a window says beyond its arguments: `distinct`, `ignore nulls`, `filter` and `over`.
-- Their expressions follow the call's own in `args`, so the passes that walk or rewrite a tree need not know of them.
local lists = require("lists")

local modifiers = {}

---Its bounds are offsets from the current row, and infinite where they are unbounded.
---@class Frame
---@field first number
---@field last number
---@field has_peers? boolean  `range`: an offset of zero takes in the current row's peers.

---@class OrderKey
---@field expr Expr
---@field descending? boolean
---@field nulls_first? boolean

---@class Over
---@field partition Expr[]
---@field order OrderKey[]
---@field frame Frame

---A call taken apart.
---@class CallParts
---@field args Expr[]
---@field distinct? boolean
---@field ignore_nulls? boolean
---@field filter? Expr
---@field over? Over

---@class Expr
---@field shape? CallParts  Only for its flags and the lengths of its lists: the expressions in it may be stale.

---A distance in rows that no partition reaches, and that cannot overflow when a row's number is added.
modifiers.FARTHEST = 1 << 61

---The frame of a window that names none.
---@type Frame
modifiers.DEFAULT_FRAME = { first = -math.huge, last = 0, has_peers = true }

---@type Frame
modifiers.WHOLE_FRAME = { first = -math.huge, last = math.huge }

---@param e Expr
---@return Over?  Only for its presence and its frame.
function modifiers.over(e)
    return e.shape and e.shape.over
end

---@param e Expr
---@return CallParts  New lists, which may be changed.
function modifiers.parts(e)
    local shape, taken = e.shape or { args = e.args }, 0
    local function take()
        taken = taken + 1
        return e.args[taken]
    end
    local parts = { args = lists.map(shape.args, take), distinct = shape.distinct, ignore_nulls = shape.ignore_nulls }
    parts.filter = shape.filter and take()
    if shape.over then
        parts.over = { partition = lists.map(shape.over.partition, take), frame = shape.over.frame }
        parts.over.order = lists.map(shape.over.order, function(key)
            return { expr = take(), descending = key.descending, nulls_first = key.nulls_first }
        end)
    end
    return parts
end

---@param offset number
---@return string
local function bound_text(offset)
    local distance = math.abs(offset) == math.huge and "unbounded" or ("%d"):format(math.abs(offset))
    return offset == 0 and "current row" or distance .. (offset < 0 and " preceding" or " following")
end

---@param over Over
---@param show fun(e: Expr): string
---@return string
local function over_text(over, show)
    local frame, said = over.frame, {}
    local order = lists.map(over.order, function(key)
        return show(key.expr) .. (key.descending and " desc" or "") .. (key.nulls_first and " nulls first" or "")
    end)
    said[#said + 1] = #over.partition > 0 and "partition by " .. table.concat(lists.map(over.partition, show), ", ")
        or nil
    said[#said + 1] = #order > 0 and "order by " .. table.concat(order, ", ") or nil
    if frame ~= (#order > 0 and modifiers.DEFAULT_FRAME or modifiers.WHOLE_FRAME) then
        local unit = frame.has_peers and "range" or "rows"
        table.insert(said, ("%s between %s and %s"):format(unit, bound_text(frame.first), bound_text(frame.last)))
    end
    return (" over (%s)"):format(table.concat(said, " "))
end

---The call as a spec would write it.
---@param name string
---@param parts CallParts
---@param show fun(e: Expr): string
---@return string
function modifiers.text(name, parts, show)
    return ("%s(%s%s%s)%s%s"):format(
        name,
        parts.distinct and "distinct " or "",
        (name == "count" and #parts.args == 0) and "*" or table.concat(lists.map(parts.args, show), ", "),
        parts.ignore_nulls and " ignore nulls" or "",
        parts.filter and (" filter (where %s)"):format(show(parts.filter)) or "",
        parts.over and over_text(parts.over, show) or ""
    )
end

---A copy of a call with these parts. With `over` it is a window, even if its function is an aggregate.
---@param e Expr
---@param parts CallParts
---@return Expr
function modifiers.with(e, parts)
    local copy = {}
    for key, value in pairs(e) do
        copy[key] = value
    end
    copy.args = lists.extend(lists.extend({}, parts.args), { parts.filter })
    if parts.over then
        lists.extend(lists.extend(copy.args, parts.over.partition), lists.pluck(parts.over.order, "expr"))
    end
    copy.kind, copy.shape = parts.over and "window" or e.definition.kind, parts
    copy.variant = modifiers.text("", parts, function()
        return "_"
    end)
    return copy
end

return modifiers
