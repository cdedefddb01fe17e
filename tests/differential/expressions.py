"""Random typed expressions, each written for Tenon and for DuckDB.

The two texts differ only by the departures that docs/expressions.md lists, which MACROS spells out in DuckDB's terms."""
import re
from typing import NamedTuple

from tables import INT, KINDS, Type, quoted, random_type, random_value

MACROS = """
create macro must(x, holds) as case when holds is not false then x when cast(concat('x', x) as int) = 0 then null end;
create macro finite(x) as must(x, isfinite(x));
create macro nonzero(b, a) as must(b, b <> 0 or a is null);
create macro in_calendar(x) as must(x, year(x) between 1 and 9999);
create macro digits(x) as replace(cast(x as varchar), '.', '')::hugeint;
create macro rounded_quotient(a, b) as (2 * abs(a) + abs(b)) // (2 * abs(b)) * sign(a) * sign(b);
"""


class Expression(NamedTuple):
    text: str
    sql: str
    type: Type


def rule(gives, text, sql=None, fails=False):
    """In the texts, <kind> is a new operand, and in the SQL $1, $2... are those of the first text."""
    return gives, text, sql, fails


def same(gives, *texts, fails=False):
    return [rule(gives, text, fails=fails) for text in texts]


CHOICES = {
    "count": [-40, -3, -1, 0, 1, 2, 3, 5, 17, 33, 40],
    "start": [0, 1, 2, 3, 7, 33],
    "size": [0, 1, 2, 5, 35],
    "places": [-3, -1, 0, 1, 2, 5],
    "comparison": ["=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from"],
    "not": ["", "not"],
    "like": ["'a%'", "'%b'", "'%a%'", "'_'", "'a_%'", "'%'", "''", "'%a%b%'", "'a%b%a'", "'%é_'", "'_%_%_'", "'%ж%'", "'%$1%'"],
    "regex": ["'a+'", "'(a|b)(.)'", "'^(.)'", "'(.)$'", "'([^a]*)'", r"'(\d+)'", "'(é|ж)'", r"'(\w)\s'", "'(b*)'", "'(a)?b'"],
    "grouped": ["'(a|b)(.)'", "'^(.)'", "'(.)$'", "'([^a]*)'", r"'(\d+)'", "'(é|ж)'", "'(b*)'", "'(a)?b'"],
    "options": ["'i'", "'s'", "'c'", "'is'"],
    "unit": ["year", "quarter", "month", "week", "day"],
    "fine": ["hour", "minute", "second", "millisecond"],
    "part": ["year", "quarter", "month", "week", "isoyear", "day", "dayofweek", "isodow", "dayofyear", "hour", "minute",
             "second", "millisecond", "microsecond"],
    "format": ["'%d/%m/%Y'", "'%Y%m%d %H:%M:%S'", "'%a %d %b %y, %I %p'", "'%j $1 %A %B'", "'%-d.%-m. %f'"],
    "trim": ["trim", "ltrim", "rtrim"],
    "pad": ["lpad", "rpad"],
    "sign": ["+", "-"],
    "operator": ["+", "-", "*"],
    "rounding": ["round", "trunc", "floor", "ceil"],
}

RULES = [
    *same("bool", "<bool> and <total bool>", "<bool> or <total bool>", "not <bool>", "<any> is <not> null",
          "<bool> and <total bool> or not <total bool>", "<bool> is <not> true",
          *[f"<{kind}> <comparison> <{kind}>" for kind in KINDS],
          *[f"<{kind}> <not> between <total {kind}> and <total {kind}>" for kind in ("int", "string", "decimal", "date")],
          *[f"<{kind}> <not> in (<total {kind}>, <list {kind}>)" for kind in KINDS],
          "<date> <comparison> <timestamp>", "<int> <comparison> <decimal>", "<float> <comparison> <double>",
          "<small> <comparison> <double>", "<float> <comparison> <small>", "<small> in (<list decimal>, null)",
          "<string> <not> like <like>", "<string> like <string>", "<string> ilike <like>", "<string> like '%!%%' escape '!'",
          "contains(<string>, <string>)", "starts_with(<string>, <string>)", "ends_with(<string>, <string>)",
          "cast(<int> as bool)"),
    *same("bool", "regexp_matches(<string>, <regex>)", "regexp_full_match(<string>, <regex>, <options>)",
          "regexp_matches(<string>, regexp_escape(<string>))", fails=True),
    *same("int", "length(<string>)", "strlen(<string>)", "strpos(<string>, <string>)", "sign(<number>)", "ascii(<string>)",
          "unicode(<string>)", "<part>(<date>)", "<part>(<timestamp>)", "<date> - <date>", "cast(<bool> as int)",
          "date_diff('<unit>', <date>, <date>)", "date_diff('<unit>', <timestamp>, <timestamp>)",
          "date_diff('<fine>', <timestamp>, <timestamp>)", "<int> % 7", "<int> // -3", "epoch_ms(<timestamp>)"),
    *same("int", "<int> <operator> <int>", "abs(<int>)", "-<int>", "round(<small>, <places>)", fails=True),
    rule("int", "<int> // <int>", "$1 // nonzero($2, $1)", fails=True),
    rule("int", "<small> % <int>", "$1 % nonzero($2, $1)", fails=True),
    rule("int", "cast(<decimal> as int)", "must($1, $1 = trunc($1))::bigint", fails=True),
    rule("int", "cast(<double> as int)", "must($1, $1 = trunc($1))::bigint", fails=True),
    rule("int", "try_cast(cast(<int> as string) as int)", "$1"),
    *same("double", "abs(<double>)", "-<double>", "<rounding>(<double>)", "round(<double>, <places>)", "epoch(<timestamp>)",
          "cast(<float> as double)", "cast(<small> as double)", "sqrt(abs(<double>))"),
    *same("double", "ln(<double>)", "log10(<small>)", "sqrt(<int>)", fails=True),
    rule("double", "<double> <operator> <double>", "finite($1 $2 $3)", fails=True),
    rule("double", "<int> <operator> <double>", "finite($1 $2 $3)", fails=True),
    rule("double", "<double> / <double>", "finite($1 / $2)", fails=True),
    rule("double", "<int> / <int>", "finite($1 / $2)", fails=True),
    rule("double", "<double> % <double>", "finite($1 % $2)", fails=True),
    rule("double", "pow(<double>, <small>)", "finite(pow($1, $2))", fails=True),
    rule("double", "exp(<double>)", "finite(exp($1))", fails=True),
    rule("double", "cast(<decimal> as double)", "$1::varchar::double"),
    *same("float", "abs(<float>)", "<rounding>(<float>)", "cast(<small> as float)"),
    rule("float", "<float> <operator> <float>", "finite($1 $2 $3)", fails=True),
    rule("float", "<float> * <int>", "finite($1 * $2)", fails=True),
    *same("string", "<string> || <string>", "<string> || <exact> || <string>", "concat(<string>, <exact>, <string>)",
          "concat_ws(<string>, <string>, <exact>, <string>)", "upper(<string>)", "lower(<string>)", "<trim>(<string>)",
          "<trim>(<string>, <string>)", "left(<string>, <count>)", "right(<string>, <count>)", "left(<string>, <small>)",
          "right(<string>, <small>)", "substring(<string>, <start>)", "substring(<string>, <start>, <size>)",
          "substring('crème' || <string>, -3, <count>)", "substring('é' || <string>, <small>, <small>)",
          "replace(<string>, <string>, <string>)", "replace(<string>, 'a', 'b')", "translate(<string>, <string>, <string>)",
          "split_part(<string>, <total string>, <total int> % 5)", "split_part(<string>, 'a', <count>)", "repeat(<string>, <small>)",
          "reverse(<string>)", "strip_accents(<string>)", "nfc_normalize(<string>)", "md5(<string>)", "sha256(<string>)",
          "hex(<int>)", "hex(<string>)", "regexp_escape(<string>)", "cast(<exact> as string)", "cast(<double> as string)",
          "strftime(<date>, <format>)", "strftime(<timestamp>, <format>)",
          "dayname(<date>)", "printf('%.0f %.7f %.15f', <double> % 1e9, <double> % 1, <double> % 1)",
          "printf('%5d|%-4d|%+05d|%x', <small>, <int>, <int>, abs(<small>))", "printf('%s|%%|%.2f|%10.3e', <string>, <double> % 1000, <double>)"),
    *same("string", "<pad>(<string>, <count>, <string>)",
          "regexp_extract(<string>, <regex>)", "regexp_extract(<string>, <grouped>, 1, <options>)",
          r"regexp_replace(<string>, <grouped>, '[\1\\\0]')", "regexp_replace(<string>, <regex>, '-', 'g')", fails=True),
    rule("string", "<pad>(<string>, <small>, '0')", "$1($2, $3::int, '0')", fails=True),
    rule("string", "chr(<small> * 300 + 1)", "chr($1::int * 300 + 1)", fails=True),
    *same("date", "last_day(<date>)", "last_day(<timestamp>)", "cast(<timestamp> as date)", "cast(cast(<date> as string) as date)"),
    rule("date", "date_trunc('<unit>', <date>)", "date_trunc('$1', $2)::date"),
    rule("date", "<date> <sign> <small>", "in_calendar($1 $2 $3::int)", fails=True),
    rule("date", "<date> <sign> interval (<small>) <unit>", "in_calendar($1 $2 interval ($3) $4)::date", fails=True),
    rule("date", "make_date(2000 + <small>, <small>, 28 + <small>)", fails=True),
    *same("timestamp", "cast(<date> as timestamp)", "date_trunc('<unit>', <timestamp>)", "date_trunc('<fine>', <timestamp>)",
          "try_strptime(strftime(<timestamp>, '%d/%m/%Y %H.%M'), '%d/%m/%Y %H.%M')"),
    rule("timestamp", "<timestamp> <sign> interval (<small>) <unit>", "in_calendar($1 $2 interval ($3) $4)", fails=True),
    rule("timestamp", "<timestamp> <sign> interval (<small>) <fine>", "in_calendar($1 $2 interval ($3) $4)", fails=True),
]

ANY_KIND = ["case when <total bool> then <T> else <T> end", "case when <total bool> then <T> when <total bool> then <T> end",
            "case <total int> when 0 then <T> when <total int> then <T> else <T> end", "if(<total bool>, <T>, null)",
            "coalesce(<T>, <T>)", "nullif(<T>, <T>)", "least(<T>, <T>)", "greatest(<T>, <T>, <T>)"]

KIND_GROUPS = {"any": KINDS, "number": ["int", "decimal", "double", "float"],
               "exact": ["int", "decimal", "bool", "date", "timestamp", "string"]}


def as_decimal(e):
    return Type("decimal", 19, 0) if e.type == INT else e.type


def decimal(text, sql, whole, scale):
    """None past 38 digits: DuckDB has no room to compute those, and tests/jobs/test_decimals.py covers them."""
    type = Type("decimal", max(whole + scale, 1), scale)
    return Expression(f"({text})", f"({sql})::{type.sql}", type) if type.precision < 38 else None


class Maker:
    """Makes expressions over {name: Type}. A total one raises no row error."""

    def __init__(self, rng, columns):
        self.rng, self.columns = rng, columns

    def literal(self, kind):
        type = random_type(self.rng, kind)
        value = random_value(self.rng, type)
        plain = {"string": quoted(value), "int": f"({value})", "bool": value, "date": f"date '{value}'"}
        text = f"({value})" if type.scale else plain.get(kind, f"cast('{value}' as {type})")
        return Expression(text, f"{quoted(value)}::{type.sql}", type)

    def column(self, kind):
        name = self.rng.choice([name for name, type in self.columns.items() if type.kind == kind])
        return Expression(name, name, self.columns[name])

    def operand(self, word, depth, total):
        if word in CHOICES:
            choice = str(self.rng.choice(CHOICES[word]))
            return Expression(choice, choice, None)
        if word == "small":
            e = self.make("int", depth - 1, total)
            return Expression(f"({e.text} % 14)", f"({e.sql} % 14)", INT)
        if word.startswith("list "):
            items = [self.literal(word[5:]) for _ in range(self.rng.choice([1, 3, 12]))]
            widest = max(item.type for item in items if item.type.scale == max(each.type.scale for each in items))
            sqls = [f"{item.sql}::{widest.sql}" for item in items]
            return Expression(", ".join(item.text for item in items), ", ".join(sqls), widest._replace(kind="list"))
        kind = word.removeprefix("total ")
        return self.make(self.rng.choice(KIND_GROUPS.get(kind, [kind])), depth, total or kind != word)

    def fill(self, text, sql, depth, total):
        """Gives both texts, and the operands."""
        hole = re.compile(r"<([a-z]+(?: [a-z]+)?)>")
        operands = [self.operand(word, depth - 1, total) for word in hole.findall(text)]
        # Among decimals of 38 digits, DuckDB would give up places to keep the digits before the point.
        scale = max([0] + [e.type.scale for e in operands if e.type]) if text.count("decimal>") > 1 else None
        sqls = iter([f"{e.sql}::decimal(38,{scale})" if scale and e.type and e.type.kind == "decimal" else e.sql for e in operands])
        texts = iter([e.text for e in operands])
        sql = re.sub(r"\$(\d)", lambda at: operands[int(at[1]) - 1].sql, sql) if sql else hole.sub(lambda _: next(sqls), text)
        return hole.sub(lambda _: next(texts), text), sql, operands

    def make(self, kind, depth, total=False):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.1:
            return self.literal(kind) if rng.random() < 0.2 else self.column(kind)
        if rng.random() < 0.15:
            return self.choice(kind, depth, total)
        if kind == "decimal":
            return self.decimal(depth, total) or self.column(kind)
        _, text, sql, _ = rng.choice([each for each in RULES if each[0] == kind and not (total and each[3])])
        text, sql, _ = self.fill(text, sql, depth, total)
        return Expression(f"({text})", f"({sql})::{Type(kind).sql}", Type(kind))

    def choice(self, kind, depth, total):
        form = self.rng.choice(ANY_KIND).replace("<T>", f"<{kind}>")
        text, sql, operands = self.fill(form, None, depth, total)
        if kind != "decimal":
            return Expression(f"({text})", f"({sql})", Type(kind))
        types = [e.type for e in operands if e.type.kind == "decimal"][:1 if form.startswith("nullif") else None]
        whole, scale = max(type.precision - type.scale for type in types), max(type.scale for type in types)
        return decimal(text, sql, whole, scale) or self.column(kind)

    def decimal(self, depth, total):
        rng = self.rng
        a, b = self.make("decimal", depth - 1, total), self.make(rng.choice(["decimal", "decimal", "int"]), depth - 1, total)
        operation = rng.choice(["+", "-", "*", "round", "whole", "abs"] + ([] if total else ["/", "%", "cast"]))
        whole, scale = a.type.precision - a.type.scale, a.type.scale
        if operation == "round":
            name, places = rng.choice(["round", "trunc"]), rng.choice(CHOICES["places"])
            return decimal(f"{name}({a.text}, {places})", f"{name}({a.sql}, {places})", whole + 1, max(0, min(places, scale)))
        if operation in ("whole", "abs"):
            name = rng.choice(CHOICES["rounding"] if operation == "whole" else ["abs", "-"])
            return decimal(f"{name}({a.text})", f"{name}({a.sql})", whole + 1, 0 if operation == "whole" else scale)
        if operation == "cast":
            type = random_type(rng, "decimal")
            # By way of text, as DuckDB refuses to make a decimal(1,1) of 0.800.
            exact = f"must({b.sql}, {b.sql} = round({b.sql}, {type.scale}))::varchar::{type}"
            return decimal(f"cast({b.text} as {type})", exact, type.precision - type.scale, type.scale)
        a, b = rng.sample([a, b], 2)
        (whole_a, scale_a), (whole_b, scale_b) = ((t.precision - t.scale, t.scale) for t in map(as_decimal, (a, b)))
        text, scale = f"{a.text} {operation} {b.text}", max(scale_a, scale_b)
        if operation == "*":
            return decimal(text, f"{a.sql} * {b.sql}", whole_a + whole_b, scale_a + scale_b)
        if operation == "/":
            scale = max(scale, 12)
            digits = f"rounded_quotient(digits({a.sql}) * {10**(scale - scale_a + scale_b)}, nonzero(digits({b.sql}), {a.sql}))"
            return decimal(text, f"({digits})::decimal(38,0) * 0.{1:0{scale}}", whole_a + scale_b + 1, scale)
        left, right = (f"{e.sql}::decimal(38,{scale})" for e in (a, b))
        right = f"nonzero({right}, {left})" if operation == "%" else right
        return decimal(text, f"{left} {operation} {right}", max(whole_a, whole_b) + 1, scale)
