-- The user's cache of compiled jobs and runtime objects.
--
-- An entry is a file named by a hash. It appears by a rename and is never changed in place, so
-- concurrent runs need no lock: at worst two of them make the same entry.
local failure = require("failure")
local files = require("build.files")
local system = require("host.system")

local cache = {}

local MOST_BYTES = 256 << 20
local LEAST_ENTRY_BYTES = 64 << 10 -- Charging this for a small entry bounds their number too.
local IN_USE_SECONDS = 600
local ABANDONED_SECONDS = 24 * 3600
local OWNER_ONLY = tonumber("700", 8)

---What is found there will be executed, so nobody else may be able to put it there.
---@param path string
---@param link_itself boolean
---@return boolean
local function claim(path, link_itself)
    files.make_folder(path, OWNER_ONLY)
    local status = system.stat(path, link_itself)
    return status ~= nil and status.kind == "folder" and status.owner == system.user and status.mode & 511 == OWNER_ONLY
end

---@param variable string
---@return string?
local function absolute(variable)
    return (os.getenv(variable) or ""):match("^/.*")
end

---@type string?
local folder

---@return string
function cache.folder()
    if not folder then
        local base = absolute("XDG_CACHE_HOME") or (absolute("HOME") and absolute("HOME") .. "/.cache")
        local homeless = ("%s/tenon-%d"):format(absolute("TMPDIR") or "/tmp", system.user)
        if base and claim(base .. "/tenon", false) then
            folder = base .. "/tenon"
        elseif claim(homeless, true) then
            folder = homeless
        else
            local advice = "Set XDG_CACHE_HOME to a folder of your own."
            failure.raise(failure.SYSTEM, "cannot cache in %s: it is not a private folder.\n%s", homeless, advice)
        end
    end
    return folder --[[@as string]]
end

---@param ... string  All that decides the entry's content.
---@return string path
function cache.entry(...)
    return cache.folder() .. "/" .. system.hash(table.concat({ ... }, "\0"))
end

---Tells whether an entry is there, and keeps it from being removed while it is used.
---@param path string
---@return boolean
function cache.use(path)
    local status = system.touch(path) and system.stat(path)
    return status and status.size > 0 or false -- A crash of the machine can leave an empty file.
end

---Removes the entries that were used longest ago, down to the limit.
function cache.trim()
    local entries, total, now = {}, 0, os.time()
    for _, name in ipairs(system.list(cache.folder()) or {}) do
        local path = cache.folder() .. "/" .. name
        local status = system.stat(path, true)
        if status and name:find("^%x+$") then
            local size = math.max(status.size, LEAST_ENTRY_BYTES)
            table.insert(entries, { path = path, size = size, used = status.modified })
            total = total + size
        elseif status and name:find("^%.tenon%-") and now - status.modified > ABANDONED_SECONDS then
            files.remove(path)
        end
    end
    table.sort(entries, function(a, b)
        return a.used < b.used
    end)
    for _, entry in ipairs(entries) do
        if total > MOST_BYTES and now - entry.used > IN_USE_SECONDS then
            os.remove(entry.path)
            total = total - entry.size
        end
    end
end

return cache
