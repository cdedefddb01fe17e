-- Infers the types of a file's columns, and how it spells numbers and null, from some of their values.
local lists = require("lists")
local survey = require("host.survey")

local inference = {}

---@class ColumnType: InferredType
---@field other_format? string  One with day and month the other way round, which fits as well.
---@field doubt? string

local NULL_TEXTS = { "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A" }

---In order of preference, where they make as many columns numeric.
local NUMBER_STYLES = {
    {},
    { decimal = "," },
    { thousands = "," },
    { decimal = ",", thousands = "." },
    { decimal = ",", thousands = " " },
    { decimal = ",", thousands = "\u{a0}" },
    { decimal = ",", thousands = "\u{202f}" },
    { thousands = "'" },
}

---Each with its rival, if it has one.
local DATE_FORMATS = {
    { "%d/%m/%Y", "%m/%d/%Y" },
    { "%d-%m-%Y", "%m-%d-%Y" },
    { "%d.%m.%Y" },
    { "%d-%b-%Y" },
    { "%b %d, %Y" },
    { "%B %d, %Y" },
    { "%d %B %Y" },
}
local TIME_FORMATS = { "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p" }

local LONGEST_SHOWN = 40

---The most digits of a decimal that fits in 64 bits, and of any. The rest are room for larger values to come.
local NARROW_DIGITS, WIDE_DIGITS = 18, 38

---@param reading Reading
---@param texts string[]
---@return ColumnType?
local function number_type(reading, texts)
    local whole, scale, is_whole = 0, 0, true
    for _, text in ipairs(texts) do
        local mantissa, power = text:match("^(.-)[eE]([+-]?%d%d?%d?)$")
        local before, after = (mantissa or text):match("^([^" .. (reading.decimal or ".") .. "]*)(.*)$")
        local exponent = tonumber(power) or 0
        if not text:find("^%-?[%d.,]") and not lists.index_of(reading.nulls or {}, text) then
            return nil
        end
        whole = math.max(whole, select(2, before:gsub("%d", "")) + exponent)
        scale = math.max(scale, select(2, after:gsub("%d", "")) - exponent)
        is_whole = is_whole and after == "" and not power
    end
    ---@type ColumnType
    local inferred = { kind = "double" }
    if is_whole then
        inferred = { kind = "int" }
    elseif whole + scale <= WIDE_DIGITS then
        local precision = whole + scale <= NARROW_DIGITS and NARROW_DIGITS or WIDE_DIGITS
        inferred = { kind = "decimal", precision = precision, scale = scale }
    end
    return survey.fits(reading, inferred, texts) and inferred or nil
end

---@param reading Reading
---@param texts string[]
---@return ColumnType?
local function formatted_date_type(reading, texts)
    for _, time in ipairs(TIME_FORMATS) do
        local kind = time == "" and "date" or "timestamp"
        for _, rivals in ipairs(DATE_FORMATS) do
            local fitting = lists.map(rivals, function(date)
                return survey.fits(reading, { kind = kind, format = date .. time }, texts) and date .. time
            end)
            if fitting[1] then
                return { kind = kind, format = fitting[1], other_format = fitting[2] }
            end
        end
    end
    return nil
end

---@param reading Reading
---@param texts string[]  None is empty.
---@return ColumnType
function inference.of_column(reading, texts)
    local function plain(kind)
        return survey.fits(reading, { kind = kind }, texts) and { kind = kind }
    end
    local found = plain("null") or plain("bool") or number_type(reading, texts)
    return found or plain("date") or plain("timestamp") or formatted_date_type(reading, texts) or { kind = "string" }
end

---@param reading Reading
---@param columns string[][]
---@param style table
---@return table<integer, boolean> is_numeric
---@return integer count
local function try_style(reading, columns, style)
    reading.decimal, reading.thousands = style.decimal, style.thousands
    local is_numeric, count = {}, 0
    for index, texts in ipairs(columns) do
        is_numeric[index] = number_type(reading, texts) ~= nil
        count = count + (is_numeric[index] and 1 or 0)
    end
    return is_numeric, count
end

---@param reading Reading
---@param columns string[][]
---@return table<integer, boolean> doubtful  Columns that are numbers with either decimal mark, and so stay text.
local function choose_number_style(reading, columns)
    local plain, most = try_style(reading, columns, NUMBER_STYLES[1])
    local best, doubtful = NUMBER_STYLES[1], {}
    for _, style in ipairs(NUMBER_STYLES) do
        local is_numeric, count = try_style(reading, columns, style)
        if count > most then
            best, most, doubtful = style, count, {}
        elseif count == most and best ~= NUMBER_STYLES[1] and style.decimal ~= best.decimal then
            for index in ipairs(columns) do
                doubtful[index] = is_numeric[index] and not plain[index] or nil
            end
        end
    end
    best = next(doubtful) and NUMBER_STYLES[1] or best
    reading.decimal, reading.thousands = best.decimal, best.thousands
    return doubtful
end

---Names the value that keeps a column of numbers or dates from its type, as a total or a spreadsheet's error does.
---@param reading Reading
---@param texts string[]
---@return string?
local function odd_value_doubt(reading, texts)
    local usual = inference.of_column(reading, { texts[#texts // 2 + 1] })
    if usual.kind == "string" or usual.kind == "null" then
        return nil
    end
    local odd = lists.map(texts, function(text)
        return inference.of_column(reading, { text }).kind == "string" and text
    end)
    local shown = odd[1] and odd[1]:sub(1, (utf8.offset(odd[1], LONGEST_SHOWN + 1) or 0) - 1)
    return shown and 3 * #odd <= #texts and ("a string only because of values such as '%s'"):format(shown) or nil
end

---A file's order of day and month is the same in every column.
---@param found ColumnType[]
local function settle_date_order(found)
    for _, inferred in ipairs(found) do
        local sure = inferred.other_format
            and lists.find(found, function(other)
                local order = other.format and not other.other_format and other.format:sub(1, #"%d/%m")
                return order
                    and (inferred.format:sub(1, #order) == order or inferred.other_format:sub(1, #order) == order)
            end)
        if sure then
            local is_same = inferred.format:sub(1, #"%d") == sure.format:sub(1, #"%d")
            inferred.format, inferred.other_format = is_same and inferred.format or inferred.other_format, nil
        end
    end
end

---Also sets the reading's `decimal`, `thousands` and `nulls`.
---@param reading Reading
---@param columns string[][]  Some values of each, none of them empty.
---@return ColumnType[]
function inference.of_file(reading, columns)
    ---@param text string
    ---@param found? ColumnType[]  Then only the columns that are strings or empty count.
    ---@return boolean
    local function occurs(text, found)
        for index, texts in ipairs(columns) do
            local kind = found and found[index].kind or "string"
            if (kind == "string" or kind == "null") and lists.index_of(texts, text) then
                return true
            end
        end
        return false
    end

    -- A text means null only if no column of strings has it: NA is also Namibia.
    reading.nulls = lists.filter(NULL_TEXTS, occurs)
    while true do
        local doubtful, before = choose_number_style(reading, columns), #reading.nulls
        local found = lists.map(columns, function(texts, index)
            local inferred = inference.of_column(reading, texts)
            inferred.column = index
            inferred.doubt = doubtful[index] and "numbers whose comma may be decimal or thousands; set one, and a type"
                or inferred.kind == "string" and odd_value_doubt(reading, texts)
                or nil
            return inferred
        end)
        reading.nulls = lists.filter(reading.nulls, function(text)
            return not occurs(text, found)
        end)
        if #reading.nulls == before then
            settle_date_order(found)
            return found
        end
    end
end

return inference
