-- Runs Lua test files: lua_tests FILE...
-- Each returns a table of name -> function, and may `require` the generator's modules and its own neighbours.
local passed, failed = 0, 0
local folder

table.insert(package.searchers, function(name)
    return loadfile(folder .. name:gsub("%.", "/") .. ".lua")
end)

local function attempt(label, action, ...)
    local sound, result = xpcall(action, debug.traceback, ...)
    if not sound then
        failed = failed + 1
        print(("FAILED %s\n%s\n"):format(label, result))
    end
    return sound, result
end

for _, path in ipairs({ ... }) do
    folder = path:match("^(.-)[^/]*$")
    local loaded, tests = attempt(path, dofile, path)
    for _, name in ipairs(loaded and require("lists").keys(tests) or {}) do
        passed = passed + (attempt(path .. ": " .. name, tests[name]) and 1 or 0)
    end
end

print(("%d passed, %d failed"):format(passed, failed))
return (failed == 0 and passed > 0) and 0 or 1
