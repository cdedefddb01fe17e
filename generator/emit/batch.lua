-- The loops that take a batch of rows through a map. Steps add their statements to `code`, until one of them ends
-- the loop: `code` then becomes a function of one row, and the loop calls it for the rows that are still live.
local MapCode = require("emit.map_code")
local c = require("c")
local lists = require("lists")
local template = require("template")

---The loops of one function. A map has several only if it has wide steps after an ordered one.
---@class MapPart
---@field loops (string|fun(later: LaterUse): string)[]  A filter gives only what later loops use.
---@field counts string[]  Those that its loops add to.
---@field may_split? boolean  If it makes too much text, it starts again on fewer rows at a time.

---@alias LaterUse {count: boolean, list: boolean}  Whether they read how many rows are live, and which.

---Some of the batch's rows, as the holes of a loop over them.
---@class Selection: { [string]: any }
---@field count string
---@field i string  The loop's counter. The row's own index is always `r`.
---@field head string  Opens the loop.
---@field list? string

---@class Batch: MapCode
---@field code Code
---@field parameters? string[]  What the function in `code` takes beside the row,
---@field arguments? table<string, string>  and what its loop passes for them.
---@field parts MapPart[]
---@field is_filtered? boolean  `live` lists the rows that go on. Until then, they all do.
---@field private check? string  Follows each row in the next loop.
local Batch = setmetatable({ fan_out = require("emit.fan_outs") }, MapCode)
Batch.__index = Batch

Batch.ROW = { ["in"] = "&in[r]", row = "&rows[r]" }

---@param map Map
---@param layout Layout
---@return Batch
function Batch.new(map, layout)
    local self = setmetatable(MapCode.new(map, layout), Batch) --[[@as Batch]]
    self.code, self.parts = self:new_code(), { { loops = {}, counts = {} } }
    return self
end

---@param list? string  The array of their indexes, unless they are all the rows.
---@param count string
---@return Selection
function Batch.selection(list, count)
    local holes = { list = list, count = count, i = list and "i" or "r" }
    holes.head = template.render(list and "map.for_listed" or "map.for_all", holes)
    return holes
end

---@param rows Selection
---@param statements string[]
---@return string
function Batch.loop(rows, statements)
    local body = table.concat(statements, "\n"):gsub("\n+$", "")
    local has_index = rows.list and c.variables(body).r
    local head = (rows.list and not has_index) and rows.head:match("^[^\n]*") or rows.head
    local is_one_line = not has_index and not body:find("\n")
    return is_one_line and head:sub(1, -3) .. "\n" .. body or ("%s\n%s\n}"):format(head, body)
end

---@return Selection  The rows that have not left.
function Batch:live()
    return self.is_filtered and Batch.selection("live", "alive") or Batch.selection(nil, "count")
end

---@param text? string|fun(later: LaterUse): string  Statements, or a loop.
function Batch:add(text)
    local loops = self.parts[#self.parts].loops
    loops[#loops + 1] = text ~= "" and text or nil
end

---@param counts string[]  Those that the part must put back if it starts again.
function Batch:note_counts(counts)
    local own = self.parts[#self.parts].counts
    for _, count in ipairs(counts) do
        own[#own + 1] = not lists.index_of(own, count) and count or nil
    end
end

---Makes a function of `code`, and starts another.
---@param role string
---@param frees_text? boolean  Its loop does so row by row, and need never start again.
---@return string call  For the row `r`.
function Batch:take_call(role, frees_text)
    local code, arguments = self.code, self.arguments or {}
    arguments["in"], arguments.row = Batch.ROW["in"], Batch.ROW.row
    local call = self:define(code, role, self.parameters):call(arguments)
    self.code, self.parameters, self.arguments = self:new_code(), nil, nil
    self.check = code.is_wide and not frees_text and template.render("map.split_check") or nil
    self:note_counts(code.draws)
    return call
end

---@return string
function Batch:take_check()
    local check, part = self.check, self.parts[#self.parts]
    self.check, part.may_split = nil, part.may_split or check ~= nil
    return check or ""
end

---@param body string  In which `r` is the row's index.
---@param selection? Selection  By default, the live rows.
function Batch:each_row(body, selection)
    self:add(Batch.loop(selection or self:live(), { body, self:take_check() }))
end

---Adds a loop that keeps the rows for which `fate` is TN_GOES_ON, with no branch.
---@param fate string
---@param step? Step  Where they leave, unless that is at the outputs.
---@param kind? string  The leavers that it counts. By default, the step's.
function Batch:filter(fate, step, kind)
    kind = kind or step and step.leaves_as
    local rows, tally, check = self:live(), kind and self:tally(kind, step), self:take_check()
    self:note_counts({ tally })
    self:add(function(later)
        local total = ("chunk->counts[%s]"):format(tally)
        local body = { self.has_catches and "rows[r].fate = fate;" or nil }
        body[#body + 1] = tally
            and ("%s += fate == %s;"):format(later.count and "left" or total, MapCode.fate_of(kind or ""))
        body[#body + 1] = later.list and "live[kept] = (uint32_t)r;" or nil
        body[#body + 1] = later.count and "kept += fate == TN_GOES_ON;" or nil
        table.insert(body, 1, (#body > 0 and "const tn_fate fate = %s;" or "(void)(%s);"):format(fate))
        local holes = { loop = Batch.loop(rows, lists.extend(body, { check })), left = tally and ", left = 0" or "" }
        holes.tally = tally and total .. " += left;" or ""
        return later.count and template.render("map.filter", holes) or holes.loop
    end)
    self.is_filtered = true
end

---Ends the loop that `code` is for, if it has anything to do.
---@param role string  Names its function.
---@param step? Step
---@param passes? string  A C condition. Other rows leave as the step has it, or at the outputs as filtered.
function Batch:end_loop(role, step, passes)
    local code, kind = self.code, passes and (step and assert(step.leaves_as) or "filtered")
    if kind then
        code.gives_fate = true
        code:line("return %s ? TN_GOES_ON : %s;", passes, MapCode.fate_of(kind))
    elseif #code.lines == 0 or (#code.lines == 1 and code.lines[1]:find("^/%*")) then
        return
    end
    local call = self:take_call(role)
    self:note_counts(self.cancelled_counts)
    if code.gives_fate then
        self:filter(call, step, kind)
    else
        self:each_row(call .. ";")
    end
end

return Batch
