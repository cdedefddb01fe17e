-- Describes one file. Types are inferred from its first rows, and are then tried on all of it.
local failure = require("failure")
local inference = require("init.inference")
local layout = require("init.layout")
local lists = require("lists")
local names = require("host.names")
local survey = require("host.survey")

local tables = {}

local FIELDS_SAMPLED, FEWEST_ROWS_SAMPLED = 50000, 200

---Each pass learns from the values that the last one got wrong. Columns that are still wrong become strings.
local MOST_PASSES = 6

---Bad rows at the very end are a footer, up to this many.
local LONGEST_FOOTER = 5

---@class InitColumn
---@field name string
---@field at? string
---@field type ColumnType
---@field sample string[]

---@class InitTable
---@field name string
---@field format "csv"|"parquet"
---@field doubt? string
---@field reading Reading
---@field columns InitColumn[]
---@field findings Findings
---@field is_all_sampled boolean

---A name for a flow or a column, unlike those in `taken`, to which it is added.
---@param text string
---@param fallback string
---@param taken table<string, boolean>
---@return string
function tables.name(text, fallback, taken)
    local stem = text:lower():gsub("\u{a0}", " "):gsub("[^%w\128-\255]+", "_"):gsub("^_", ""):gsub("_$", "")
    return lists.claim(taken, (stem == "" or not utf8.len(stem)) and fallback or stem)
end

---@param reading Reading
---@param found ColumnType[]
---@return Findings
---@return InferredType[] tried
local function verify(reading, found)
    local tried = lists.extend({}, found)
    for _, inferred in ipairs(found) do
        tried[#tried + 1] = inferred.other_format
            and { column = inferred.column, kind = inferred.kind, format = inferred.other_format }
    end
    local findings, problem = survey.verify(reading, tried)
    failure.unless(not problem, failure.USAGE, "%s", problem)
    return findings, tried
end

---@param reading Reading
---@param columns string[][]
---@return ColumnType[]
---@return Findings
local function settle(reading, columns)
    local evidence = lists.map(columns, function(texts)
        return lists.extend({}, texts)
    end)
    local pass = 0
    while true do
        pass = pass + 1
        local found = inference.of_file(reading, evidence)
        local findings, tried = verify(reading, found)
        local is_right = true
        for index, misfits in ipairs(findings.misfits) do
            local column = tried[index].column
            lists.extend(evidence[column], misfits)
            if #misfits > 0 and pass >= MOST_PASSES then
                table.insert(evidence[column], "any text")
            end
            is_right = is_right and #misfits == 0
        end
        if is_right then
            return found, findings
        end
    end
end

---Names the columns after their titles.
---@param found ColumnType[]
---@param titles string[]
---@param samples string[][]
---@param by_name boolean  The job finds them by those titles.
---@return InitColumn[]
function tables.columns(found, titles, samples, by_name)
    local taken, spellings = {}, {}
    for _, title in ipairs(titles) do
        spellings[names.key(title)] = (spellings[names.key(title)] or 0) + 1
    end
    return lists.map(found, function(inferred, index)
        local column = {
            name = tables.name(titles[index] or "", "column_" .. index, taken),
            type = inferred,
            sample = samples[index] or {},
        }
        local is_plain = names.key(column.name) == names.key(titles[index] or "")
            and spellings[names.key(column.name)] == 1
        column.at = by_name and not is_plain and titles[index] or nil
        return column
    end)
end

---@param path string
---@param name string
---@param given InitOptions
---@return InitTable
function tables.of(path, name, given)
    local reading, header = layout.detect(path, given)
    local titles = header or {}
    local rows = survey.sample(reading, math.max(FIELDS_SAMPLED // #reading.names, FEWEST_ROWS_SAMPLED))
    local samples = layout.columns_of(rows, #reading.names)
    local found, findings = settle(reading, samples)
    if findings.rows + findings.bad_count == 0 and not header then
        failure.raise(failure.USAGE, "%s is empty", path)
    end
    if findings.bad[1] and findings.bad_count <= LONGEST_FOOTER and findings.bad[1].line > findings.last_sound_line then
        reading.footer = findings.rows > findings.bad_count and findings.bad_count or nil
    end

    return {
        name = name,
        format = "csv",
        reading = reading,
        columns = tables.columns(found, titles, samples, reading.header == true),
        findings = findings,
        is_all_sampled = #rows == findings.rows,
    }
end

return tables
