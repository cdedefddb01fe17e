---@meta host.survey
-- Looks at delimited files with the runtime's own reader and parsers.

---How to read a file, in the terms of `csv { ... }`.
---@class Reading
---@field path string
---@field encoding? string
---@field separator string
---@field header boolean|"skip"
---@field names string[]  One for each column.
---@field skip? integer
---@field footer? integer
---@field ragged? boolean
---@field decimal? string
---@field thousands? string
---@field nulls? string[]  Besides the empty text.

---@class SampleRow
---@field line integer
---@field width integer  Its fields in the file.
---@field [integer] string

---What is expected of a column's values. Numbers must also keep all their digits, and strings be unlike `nulls`.
---@class InferredType
---@field column? integer  For `verify`.
---@field kind TypeKind  "null" expects no values.
---@field precision? integer
---@field scale? integer
---@field format? string

---@class Findings
---@field rows integer          The sound ones.
---@field last_sound_line integer
---@field bad_count integer
---@field bad { line: integer, reason: string }[]  The first few.
---@field misfits string[][]    For each type, some values that do not fit it.

---@class HostSurvey
---@field sample fun(reading: Reading, most: integer): SampleRow[], string?  The first sound rows, and what would stop a job.
---@field verify fun(reading: Reading, types: InferredType[]): Findings, string?  Reads the whole file.
---@field fits fun(reading: Reading, type: InferredType, texts: string[]): boolean
local survey = {}

return survey
