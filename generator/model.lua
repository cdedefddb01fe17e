---@meta
-- The checked job, as formats and tools see it.

---Where something stands in a spec. Lua strings have no positions, so `line` is that of the
---enclosing constructor, and a diagnostic looks for `text` in the source from there on.
---@class Place
---@field file string
---@field line integer
---@field text? string   The string or the option's name that is at fault.
---@field from? integer  The bytes of `text` that the caret marks.
---@field to? integer
---@field is_repeat? boolean  The text stands twice, and this is the second.

---@class Column
---@field name string
---@field type Type
---@field nullable boolean
---@field place Place
---@field at? string         Inputs: the header name or path, where it differs from `name`.
---@field formats? string[]  Inputs: date formats.
---@field default? string    Inputs: the text that stands in for null.
---@field options? table     Inputs: the long form's options, with those that the format adds.

---A source or a destination: `csv { ... }`.
---@class Endpoint
---@field format Format
---@field options table     Checked against the format's options, with defaults filled in.
---@field items any[]       The positional entries, for formats that take them.
---@field place Place
---@field flow string       The name that --in, --out and --set know it by.
---@field columns Column[]
---@field id string         A prefix for C names, unique in the job.
---@field after string[]    The outputs that its flow waits for.
---@field is_output boolean
---@field is_main? boolean  A source that --shard splits.

---@class Param
---@field name string
---@field type Type
---@field c string          The C variable that holds its value, which is never null.
---@field secret boolean
---@field place Place

---@class Job
---@field path string
---@field name string
---@field files_read string[]      The spec, and every file that it requires.
---@field sources table<string, string>  Their contents, by path.
---@field params Param[]
---@field param_named table<string, Param>
---@field endpoints Endpoint[]     In the spec's order.
---@field read_file? fun(relative: string, place: Place): string?  A file beside the spec, which joins `files_read`.
---@field flows Flow[]             The spec's inputs and outputs, in its order.
---@field maps Map[]               The spec's own.
---@field pipelines? Pipeline[]     In the order that they run.
---@field own_c? string            The heads of its c_functions, which may define any name.
---@field is_wide? boolean         Inlining every column would take the C compiler too long.
---@field batch_rows? integer      How many rows go through each step at a time.
---@field unshardable? string      Why the parts of --shard would not add up to the whole.
---@field reads_clock? boolean     An expression uses now().
---@field repeated? string[]        The flows that every shard goes through whole.

---@class CheckContext
---@field job Job
---@field report Report

---A value in generated C. Each field is a C expression that is free of side effects.
---@class Value
---@field type Type
---@field value? string  In the type's C form; the type's zero when null. A string always has it.
---@field text? string   A tn_str of its default text, where that is already at hand; empty when null.
---@field null? string   Absent when it is never null.

---A file `formats/NAME.lua` that returns one of these gives specs the constructor NAME.
---@class Format
---@field name string
---@field source? SourceFormat
---@field destination? DestinationFormat
---@field words? string[]  More constructors for its options, called as `word "name" { ... }`. Each gives a Node.

---@class SourceFormat
---@field options table<string, Option>
---@field takes_items? boolean
---@field column_options? table<string, Option>  More options for a column's long form.
---@field check? fun(source: Endpoint, context: CheckContext)
---@field open fun(source: Endpoint, unit: Unit): string  Gives a C expression for the `tn_source *`, evaluated as its pipeline starts.
---@field null_flags? boolean  Its reader fills `tn_rows.nulls`.
---@field at? "name"|"path"  What a column's `at` is. Without this, a column takes none.
---@field typed? boolean  It has numbers and dates of its own, so flows carry values. A column with a `format` also takes default text.
---@field numbers_as_text? boolean  It is `typed`, but its numbers arrive as text, which flows can pass on unparsed.

---@class DestinationFormat
---@field options table<string, Option>
---@field check? fun(destination: Endpoint, context: CheckContext)
---@field open fun(destination: Endpoint, unit: Unit): string  Gives a C expression for the `tn_sink *`, evaluated as the job starts.
---@field native? boolean  `append` needs every `Value.value`. Otherwise it may be given `Value.text` alone.
---@field can_refuse? fun(destination: Endpoint): boolean  Whether `append` may give a row error.
---@field append fun(destination: Endpoint, values: Value[], code: Code)  Adds one row to `tn_buffer *out`. Called after `open`.

---A call of a constructor, as the spec made it.
---@class Node
---@field word string
---@field name? any
---@field body table
---@field place Place
