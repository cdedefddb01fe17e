local Code = require("c.code")
local Unit = require("c.unit")
local diagnostics = require("diagnostics")
local formats = require("value.formats")
local parse = require("value.parse")
local text = require("value.text")
local types = require("types")

local tests = {}

local function assert_has(whole, part)
    assert(whole:find(part, 1, true), ("%q lacks %q"):format(whole, part))
end

function tests.literals_are_c_constants_with_their_default_text()
    for _, case in ipairs({
        { types.int, " +007", "7", "7" },
        { types.int, "-9223372036854775808", "INT64_MIN", "-9223372036854775808" },
        { types.decimal(5, 2), "-1.5", "INT64_C(-150)", "-1.50" },
        { types.decimal(38, 0), "-1", "(tn_int128)INT64_C(-1)", "-1" },
        {
            types.decimal(38, 0),
            "18446744073709551617",
            "(tn_int128)((tn_uint128)UINT64_C(0x1) << 64 | UINT64_C(0x1))",
            "18446744073709551617",
        },
        { types.double, "-.5", "(-0x1p-1)", "-0.5" },
        { types.float, "2", "0x1p+1f", "2.0" },
        { types.bool, "N", "false", "false" },
        { types.date, "2 Jan 1970", "1", "1970-01-02" },
        { types.timestamp, "1970-01-01T00:00:01", "1000000", "1970-01-01 00:00:01" },
        { types.string, 'a"b', 'TN_STR("a\\"b")', 'a"b' },
    }) do
        local expression, rendered = parse.literal(case[1], case[2])
        assert(expression == case[3], expression)
        assert(rendered == case[4], rendered)
    end
    assert(select(2, parse.literal(types.date, "5/3/2024", { "%Y%m%d", "%d/%m/%Y" })) == "2024-03-05")
end

function tests.a_refused_literal_has_a_reason()
    for _, case in ipairs({ { types.int, "1.5", "not a whole number" }, { types.string, "\xff", "not valid UTF-8" } }) do
        local expression, reason = parse.literal(case[1], case[2])
        assert(expression == nil)
        assert_has(reason, case[3])
    end
end

function tests.formats_are_checked_for_their_use()
    local report, place = diagnostics.new(), { file = "job.lua", line = 1 }
    assert(formats.check("%d/%m/%Y", types.date, place, report, true))
    assert(formats.check("%d/%m", types.date, place, report, false))
    assert(report.error_count == 0)
    assert(not formats.check("%d/%m", types.date, place, report, true))
    assert(not formats.check("%Q", types.date, place, report, false))
    assert(not formats.check("%Y", types.int, place, report, true))
    for _, part in ipairs({ "no year", "'%Q' is not a date specifier", "this is int" }) do
        assert_has(report:render(), part)
    end
end

function tests.only_fixed_width_formats_get_a_shape()
    local unit = Unit.new({}, {})
    assert(formats.shape(unit, "%d/%m/%Y %H:%M"))
    assert_has(unit.definitions[1], '{TN_STR_INIT("00/00/0000 00:00"), 6, 3, 0, 11, 14, -1}')
    for _, format in ipairs({ "%d %b %Y", "%Y-%m", "%d/%m/%Y 00:00", "%d/%m/%Y %H:%M", "%Y%m%d" .. ("x"):rep(30) }) do
        assert(not formats.pattern(format, types.date), format)
    end
end

function tests.columns_of_one_type_share_a_rule()
    local unit = Unit.new({}, {})
    local call = parse.emit(unit, { type = types.decimal(20, 2), text = "field", value = "row.price" })
    assert(call == "tn_read_decimal128(&decimal_rule, &tn_plain_numbers, field, &row.price, NULL, &ev->arena)", call)
    assert_has(parse.why(unit, { type = types.decimal(20, 2), text = "field" }), "&decimal_rule")
    assert(#unit.definitions == 1)
end

function tests.text_at_hand_is_copied_and_never_printed()
    local code = Code.new(Unit.new({}, {}), "return false;")
    local value = { type = types.double, value = "x", text = "x_text", null = "x_null" }
    local _, put = text.print(value, code)
    assert(put("at") == "tn_put(at, x_text)")
    assert(text.of(value, code) == "x_text")
    value.text = nil
    assert_has(text.of(value, code), '(x_null) ? TN_STR("")')
end

return tests
