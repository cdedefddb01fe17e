---@meta host.parquet
-- Reads the schema of a Parquet file with the runtime's own parser.

---@class ParquetColumn
---@field path string  With points between a struct and its fields.
---@field kind TypeKind
---@field precision integer
---@field scale integer
---@field is_readable boolean

local parquet = {}

---The columns, with the fields of a struct in its place. A damaged file ends the process.
---@param path string
---@return ParquetColumn[]
function parquet.columns(path) end

return parquet
