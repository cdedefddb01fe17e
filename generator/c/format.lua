-- Lays out finished C, so that templates and passes need neither indent nor wrap.
local c = require("c")

local WIDTH, SHORTEST_PIECE, CONTINUATION = 120, 30, "        "
local BREAKS_BEFORE = { [" + "] = true, [" | "] = true, [" ||"] = true, [" &&"] = true, [" ? "] = true, [" : "] = true }

---@param line string
---@return {at: integer, depth: integer}[]  The spaces at which it may be broken, with how deep each is in brackets.
local function breaks_of(line)
    local breaks, depth, quote, is_escaped = {}, 0, nil, false
    for at = 1, #line do
        local byte = line:sub(at, at)
        if quote then
            quote = (is_escaped or byte ~= quote) and quote or nil
            is_escaped = byte == "\\" and not is_escaped
        elseif byte == '"' or byte == "'" then
            quote = byte
        elseif byte == " " and (line:sub(at - 1, at - 1) == "," or BREAKS_BEFORE[line:sub(at, at + 2)]) then
            table.insert(breaks, { at = at, depth = depth })
        else
            depth = depth + (byte:find("[({]") and 1 or byte:find("[)}]") and -1 or 0)
        end
    end
    return breaks
end

---Breaks a long line at its outermost commas and operators, as late as fits.
---@param line string
---@param indent string
---@return string
local function wrapped(line, indent)
    local pieces, start, lead, breaks, index = {}, 1, indent, breaks_of(line), 1
    while #lead + #line - start >= WIDTH and breaks[index] do
        local best = breaks[index]
        for next = index + 1, #breaks do
            if #lead + breaks[next].at - start > WIDTH then
                break
            elseif breaks[next].depth <= best.depth or best.at - start < SHORTEST_PIECE then
                best, index = breaks[next], next
            end
        end
        table.insert(pieces, lead .. line:sub(start, best.at - 1))
        start, lead, index = best.at + 1, indent .. CONTINUATION, index + 1
    end
    table.insert(pieces, lead .. line:sub(start))
    return table.concat(pieces, "\n")
end

---@param source string
---@return string
return function(source)
    local lines, depth, hanging, is_users = {}, 0, false, false
    for line in source:gmatch("[ \t]*([^\n]*)\n?") do
        local bare = c.without_text(line)
        if bare:match("^/?%*%s") or bare:match("^/%*") then
            lines[#lines + 1] = ("    "):rep(depth) .. (line:match("^%*") and " " or "") .. line
        elseif line == "" then
            if #lines > 0 and lines[#lines] ~= "" and not lines[#lines]:match("{$") then
                lines[#lines + 1] = ""
            end
        else
            local outdent = bare:match("^}") or bare:match("^case .*:$") or bare:match("^[%w_]+:;? ?$")
            if bare:match("^}") and lines[#lines] == "" then
                lines[#lines] = nil
            end
            local level = bare:match("^#") and 0 or depth - (outdent and 1 or 0) + (hanging and 1 or 0)
            local indent = ("    "):rep(level)
            -- A user's own C keeps its lines, which the compiler's messages count.
            if bare:match("^#line ") then
                is_users = line ~= c.BACK_TO_GENERATED
            end
            local may_wrap = #indent + #line > WIDTH and not is_users and not line:find("/*", 1, true)
            lines[#lines + 1] = may_wrap and wrapped(line, indent) or indent .. line
            depth = depth + select(2, bare:gsub("{", "")) - select(2, bare:gsub("}", ""))
            local opener = bare:match("^}? ?else if %b()$") or bare:match("^(%l+) %b()$") or bare:match("^}? ?else$")
            hanging = opener ~= nil
        end
    end
    return table.concat(lines, "\n"):gsub("\n*$", "") .. "\n"
end
