-- Splits a job into subjobs, which are components joined by rows, and puts those in the order in which they ran.
local lists = require("lists")

---@alias Subjob Component[]  Each after those that feed it.

local STAGES = { tPrejob = 1, tPostjob = 3 }

---@param component Component
---@return Link[]  Those that tie it to its subjob.
local function feeders(component)
    local loops = lists.filter(component.causes, function(link)
        return link.kind == "ITERATE"
    end)
    return lists.extend(loops, component.inputs)
end

---@param components Component[]
---@return table<Component, Component>  For each, one member that stands for its subjob.
local function group(components)
    local leaders = {}
    local function leader_of(component)
        while leaders[component] do
            component = leaders[component]
        end
        return component
    end
    for _, component in ipairs(components) do
        for _, link in ipairs(feeders(component)) do
            local own, other = leader_of(component), leader_of(link.source)
            leaders[own] = own ~= other and other or nil
        end
    end
    local groups = {}
    for _, component in ipairs(components) do
        groups[component] = leader_of(component)
    end
    return groups
end

---@param job TalendJob
---@return Subjob[]
return function(job)
    local groups, members, found, is_placed = group(job.components), {}, {}, {}
    ---@param component Component
    local function place(component)
        if is_placed[component] then
            return
        end
        is_placed[component] = true
        for _, link in ipairs(feeders(component)) do
            place(link.source)
        end
        local leader = groups[component]
        if not members[leader] then
            members[leader] = {}
            table.insert(found, members[leader])
        end
        table.insert(members[leader], component)
    end
    for _, component in ipairs(job.components) do
        place(component)
    end

    local ordered, has_run = {}, {}
    ---@param subjob Subjob
    local function run(subjob)
        if has_run[subjob] then
            return
        end
        has_run[subjob] = true
        table.insert(ordered, subjob)
        -- What a component starts runs before its subjob has ended.
        for _, after_subjob in ipairs({ false, true }) do
            for _, component in ipairs(subjob) do
                for _, link in ipairs(component.effects) do
                    if (link.kind:find("^SUBJOB") ~= nil) == after_subjob then
                        run(members[groups[link.target]])
                    end
                end
            end
        end
    end
    for stage = 1, 4 do
        for _, subjob in ipairs(found) do
            local is_caused = lists.find(subjob, function(component)
                return lists.find(component.causes, function(link)
                    return link.kind ~= "ITERATE"
                end)
            end)
            if stage == 4 or (not is_caused and (STAGES[subjob[1].kind] or 2) == stage) then
                run(subjob)
            end
        end
    end
    return ordered
end
