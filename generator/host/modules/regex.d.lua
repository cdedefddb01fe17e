---@meta host.regex
local regex = {}

---@param pattern string
---@param options string  As for tn_fn_regex_constant().
---@return integer? groups  Nil if the pattern is refused.
---@return string? problem
function regex.count_groups(pattern, options) end

---@param replacement string
---@param groups integer
---@return string?
function regex.replacement_problem(replacement, groups) end

return regex
