-- Finds a file's separator and header from its first rows.
local failure = require("failure")
local inference = require("init.inference")
local lists = require("lists")
local survey = require("host.survey")
local MOST_COLUMNS = require("check.columns").MOST

local layout = {}

local ROWS_SEEN = 200

---The header search of a job looks no further.
local HEADER_LINES = 50

---A comma comes last, so that it loses a tie: it also stands in numbers and prose.
local SEPARATORS = { "\t", ";", "|", "," }

---@class InitOptions
---@field separator? string
---@field encoding? string
---@field header? "yes"|"no"

---@param path string
---@param given InitOptions
---@param separator string
---@param width integer
---@return Reading
local function by_position(path, given, separator, width)
    local names = {}
    for index = 1, width do
        names[index] = "column_" .. index
    end
    return {
        path = path,
        encoding = given.encoding,
        separator = separator,
        header = false,
        ragged = true,
        names = names,
    }
end

---@param rows SampleRow[]
---@return integer width
---@return integer count  The rows that have it.
local function commonest_width(rows)
    local counts, best = { [0] = 0 }, 0
    for _, row in ipairs(rows) do
        counts[row.width] = (counts[row.width] or 0) + 1
        local margin = counts[row.width] - counts[best]
        best = (margin > 0 or (margin == 0 and row.width > best)) and row.width or best
    end
    return best, counts[best]
end

---The separator that splits the most rows alike, and those into the most fields.
---@param path string
---@param given InitOptions
---@return string separator
---@return integer width
local function choose_separator(path, given)
    local best, best_width, best_count, total, problem = given.separator or ",", 1, 0, 0, nil
    for _, separator in ipairs(given.separator and { given.separator } or SEPARATORS) do
        local rows, stopped_by = survey.sample(by_position(path, given, separator, 1), ROWS_SEEN)
        local width, count = commonest_width(lists.map(rows, function(row)
            return row.width > 1 and row
        end))
        if 3 * count >= #rows and (count > best_count or (count == best_count and width > best_width)) then
            best, best_width, best_count = separator, width, count
        end
        total, problem = total + #rows, problem or stopped_by
    end
    if total == 0 and problem then
        failure.raise(failure.USAGE, "%s", problem)
    elseif best_width > MOST_COLUMNS then
        failure.raise(failure.USAGE, "%s has %d columns, and the limit is %d", path, best_width, MOST_COLUMNS)
    end
    return best, best_width
end

---@param row SampleRow
---@return integer filled
---@return integer last  The last that is.
local function count_filled(row)
    local filled, last = 0, 0
    for index, text in ipairs(row) do
        filled, last = filled + (text ~= "" and 1 or 0), text ~= "" and index or last
    end
    return filled, last
end

---The values of each column that are not empty.
---@param rows SampleRow[]
---@param width integer
---@return string[][]
function layout.columns_of(rows, width)
    local columns = {}
    for index = 1, width do
        columns[index] = lists.map(rows, function(row)
            return row[index] ~= "" and row[index]
        end)
    end
    return columns
end

---A row is data if it has the types of the rows below it. Where those are all strings, it is taken for names.
---@param reading Reading
---@param row SampleRow
---@param below SampleRow[]
---@return boolean
local function is_data(reading, row, below)
    local columns, is_typed = layout.columns_of(#below > 0 and below or { row }, #row), false
    for index, inferred in ipairs(inference.of_file(reading, columns)) do
        if inferred.kind ~= "string" and inferred.kind ~= "null" and row[index] ~= "" then
            if inference.of_column(reading, { row[index], table.unpack(columns[index]) }).kind == "string" then
                return false
            end
            is_typed = true
        end
    end
    return is_typed
end

---@param path string
---@param given InitOptions
---@return Reading
---@return string[]? titles  What the header calls the columns, if there is one.
function layout.detect(path, given)
    local separator, width = choose_separator(path, given)
    local reading = by_position(path, given, separator, width)
    local rows = survey.sample(reading, ROWS_SEEN)
    local fullest = math.max(0, table.unpack(lists.map(rows, count_filled)))
    local first, number = lists.find(rows, function(row)
        local filled, last = count_filled(row)
        return 2 * filled > fullest and (row.width >= width or last >= width - 1) and (row.width > 1 or width == 1)
    end)
    if not first then
        return reading
    end

    local below = table.move(rows, number + 1, #rows, 1, {})
    local has_header = given.header == "yes" or (not given.header and not is_data(reading, first, below))
    reading.ragged, reading.skip = nil, first.line - 1
    if not has_header then
        -- Only what cannot be a row is passed over.
        reading.skip = lists.where(rows, "width", width)[1].line - 1
        return reading
    end

    local titles = table.move(first, 1, select(2, count_filled(first)), 1, {})
    local unnamed_data = lists.find(below, function(row)
        return row.width == width and select(2, count_filled(row)) > #titles
    end)
    if count_filled(first) == #titles and not unnamed_data and not table.concat(titles):find("\0", 1, true) then
        local by_name = by_position(path, given, separator, 0)
        by_name.header, by_name.names, by_name.ragged = true, titles, nil
        by_name.skip = first.line > HEADER_LINES and reading.skip or nil
        if not select(2, survey.sample(by_name, 1)) then
            return by_name, titles
        end
    end
    reading.header = "skip"
    return reading, titles
end

return layout
