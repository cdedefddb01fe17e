"""Random maps, each with the queries that give its outputs' rows in the same order."""
from typing import NamedTuple

from expressions import Expression, Maker
from tables import INT, KINDS, STRING


class Output(NamedTuple):
    name: str
    sql: str
    types: list


class Map(NamedTuple):
    spec: str
    outputs: list


def lua(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def lua_list(texts):
    return "{ " + ", ".join(map(lua, texts)) + " }"


def output(name, columns, **options):
    named = lua_list(f"{e.text} as c{index}" for index, e in enumerate(columns))
    more = "".join(f"{option} = {value}, " for option, value in options.items())
    return f'  output "{name}" {{ {more}columns = {named}, to = csv {{ path = "tenon/{name}.csv" }} }},\n'


def query(name, columns, rest):
    listed = ", ".join(f"{e.sql} as c{index}" for index, e in enumerate(columns))
    return Output(name, f"select {listed} {rest}", [e.type for e in columns])


def named(name):
    return Expression(name, name, INT)


def values(maker, count, depth=2):
    return [maker.make(maker.rng.choice(KINDS), maker.rng.randint(0, depth), total=True) for _ in range(count)]


def one_expression(rng, name, main, _lookups):
    """The rows for which it fails, and its value in the others."""
    e = Maker(rng, main.columns).make(rng.choice(KINDS + ["string", "string", "bool", "decimal", "int"]), rng.randint(1, 3))
    row, failed = named(main.id), name + "_failed"
    spec = f'map "{main.name}" {{\n{output(name, [row, e])}{output(failed, [row], catch=lua("errors"))}}}'
    tried = f"from (select {main.id}, try([{e.sql}]) as tried from {main.name})"
    return Map(spec, [query(name, [row, e._replace(sql="tried[1]")], f"{tried} where tried is not null order by 1"),
                      query(failed, [row], f"{tried} where tried is null order by 1")])


def join_condition(rng, left, right):
    """Some of: equalities, within a type or across two, a range, and anything else."""
    terms = []
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        kinds = rng.choice([(kind, kind) for kind in KINDS] + [("int", "int"), ("string", "string"), ("int", "decimal"),
                           ("decimal", "int"), ("date", "timestamp"), ("timestamp", "date"), ("float", "double")])
        sides = [maker.make(kind, rng.choice([0, 0, 1]), total=True) for maker, kind in zip((left, right), kinds)]
        terms.append(("{} " + rng.choice(["=", "=", "is not distinct from"]) + " {}", rng.sample(sides, 2)))
    if not terms or rng.random() < 0.2:
        kind = rng.choice(["int", "decimal", "double", "string", "date"])
        form = rng.choice(["{0} between {1} and {2}", "{0} >= {1} and {0} < {2}", "{1} < {0} and {2} >= {0}", "{0} > {1}"])
        terms.append((form, [left.column(kind), right.column(kind), right.column(kind)]))
    if rng.random() < 0.4:
        terms.append(("{}", [Maker(rng, rng.choice([right.columns, left.columns | right.columns])).make("bool", 1, total=True)]))

    def widened(e, operands):
        scale = max(each.type.scale for each in operands)
        return f"{e.sql}::decimal(38,{scale})" if scale else e.sql

    return (" and ".join(form.format(*(e.text for e in operands)) for form, operands in terms),
            " and ".join("(" + form.format(*(widened(e, operands) for e in operands)) + ")" for form, operands in terms))


def joins(rng, name, main, lookups):
    columns, rows, ids, steps = dict(main.columns), main.name, [main.id], ""
    unmatched, ambiguous = [], [f"select -1 as {main.id}"]
    for lookup in rng.sample(lookups, rng.choice([1, 1, 2])):
        kind, match = rng.choice(["inner", "inner", "left", "left", "cross"]), rng.choice(["one", "first", "last", "all"])
        text, sql = join_condition(rng, Maker(rng, columns), Maker(rng, lookup.columns))
        if kind == "cross":
            options, sql, match = "", "true", "all"
        else:
            options = f'on = {lua(text)}, match = "{match}"'
        steps += f'  {kind}_join "{lookup.name}" {{ {options} }},\n'
        # A cross product and a filter, as DuckDB's own joins are not under test.
        pairs = f"(select * from {rows}, {lookup.name} where case when {sql} then true end)"
        key = f"concat_ws('/', {', '.join(f'coalesce({each}, -1)' for each in ids)})"
        misses = f"(select * from {rows} where {key} not in (select {key} from {pairs}))"
        if match == "one":
            ambiguous.append(f"select {main.id} from {pairs} group by {', '.join(ids)} having count(*) > 1")
        if match != "all":
            order = f"{lookup.id} {'desc' if match == 'last' else ''}"
            pairs = f"(select * from {pairs} qualify row_number() over (partition by {key} order by {order}) = 1)"
        if kind == "inner":
            unmatched.append(f"select {main.id} from {misses}")
        rows = f"(select * from {pairs} union all by name select * from {misses})" if kind == "left" else pairs
        columns |= lookup.columns
        ids.append(lookup.id)
    shown = [*map(named, ids), *values(Maker(rng, columns), 3, depth=1)]
    sound = f"{main.id} not in ({' union '.join(ambiguous)})"
    spec = f'map "{main.name}" {{\n{steps}{output(name, shown)}{output(name + "_failed", shown[:1], catch=lua("errors"))}'
    outputs = [query(name, shown, f"from {rows} where {sound} order by {', '.join(ids)}"),
               query(name + "_failed", shown[:1], f"from {main.name} where not {sound} order by 1")]
    if unmatched:
        spec += output(name + "_unmatched", shown[:1], catch=lua("unmatched"))
        outputs.append(query(name + "_unmatched", shown[:1], f"from ({' union all '.join(unmatched)}) where {sound} order by 1"))
    return Map(spec + "}", outputs)


def varying(maker, count):
    """Keys that are no constants, which SQL takes for positions or refuses. -0.0 is left out: either zero may stand for both."""
    found = []
    while len(found) < count:
        e = values(maker, 1, depth=1)[0]
        if any(name in e.text for name in maker.columns) and e not in found:
            zero = f" + cast(0 as {e.type})" if e.type.kind in ("double", "float") else ""
            found.append(Expression(e.text + zero, f"({e.sql}{zero})", e.type))
    return found


def aggregate(maker, order):
    name = maker.rng.choice(["count", "distinct", "sum", "sum", "avg", "min", "max", "first", "last", "string_agg"])
    e = varying(maker, 1)[0]
    if name in ("sum", "avg"):
        small = maker.operand("small", 1, True)
        e = small if name == "avg" else maker.rng.choice([small, maker.column("decimal")])
        return Expression(f"{name}({e.text})", f"{name}({e.sql})", e.type._replace(kind="double") if name == "avg" else e.type)
    if name == "string_agg":
        e = maker.make("string", 1, total=True)
        return Expression(f"string_agg({e.text}, '; ')", f"string_agg({e.sql}, '; ' order by {order})", STRING)
    if name in ("count", "distinct"):
        form = "count(distinct {})" if name == "distinct" else maker.rng.choice(["count({})", "count(*)"])
        return Expression(form.format(e.text), form.format(e.sql), INT)
    return Expression(f"{name}({e.text})", f"{name}({e.sql} order by {order})", e.type)


def groups(rng, name, main, _lookups):
    maker = Maker(rng, main.columns)
    keys, condition = varying(maker, rng.randint(0, 3)), maker.make("bool", 1, total=True)
    shown = keys + [aggregate(maker, main.id) for _ in range(4)]
    options = {"group_by": lua_list(e.text for e in keys)} if keys else {}
    grouping = "group by " + ", ".join(str(index + 1) for index in range(len(keys))) if keys else ""
    spec = f'map "{main.name}" {{\n{output(name, shown, where=lua(condition.text), **options)}}}'
    return Map(spec, [query(name, shown, f"from {main.name} where {condition.sql} {grouping} order by min({main.id})")])


def sort(rng, name, main, _lookups):
    maker = Maker(rng, main.columns)
    keys = [(e, rng.choice(["", "asc", "desc"]) + rng.choice(["", "", " nulls first"])) for e in varying(maker, rng.randint(1, 3))]
    order = "order by " + ", ".join(f"{e.sql} {way}" for e, way in keys) + f", {main.id}"
    earlier = maker.column(rng.choice(KINDS))
    shown = [named(main.id), *values(maker, 2)]
    if rng.random() < 0.4:
        shown += [Expression("row_number()", f"row_number() over ({order})", INT),
                  Expression(f"lag({earlier.text})", f"lag({earlier.sql}) over ({order})", earlier.type)]
    limit = rng.choice([{}, {}, {"limit": rng.choice([0, 1, 7, 1000])}])
    spec = output(name, shown, order_by=lua_list(f"{e.text} {way}" for e, way in keys), **limit)
    rest = f"from {main.name} {order} " + "".join(f"limit {count}" for count in limit.values())
    return Map(f'map "{main.name}" {{\n{spec}}}', [query(name, shown, rest)])


def duplicates(rng, name, main, _lookups):
    keys, row = varying(Maker(rng, main.columns), rng.randint(1, 3)), [named(main.id)]
    rank = f"from {main.name} qualify row_number() over (partition by {', '.join(e.sql for e in keys)} order by {main.id})"
    if rng.random() < 0.5:
        keys.append(named("1"))  # In a CSV file of one column, null is written as empty text is.
        return Map(f'map "{main.name}" {{\n{output(name, keys, distinct="true")}}}', [query(name, keys, f"{rank} = 1 order by {main.id}")])
    outputs = output(name, row) + output(name + "_again", row, catch=lua("duplicates"))
    return Map(f'map "{main.name}" {{\n  unique {lua_list(e.text for e in keys)},\n{outputs}}}',
               [query(name, row, f"{rank} = 1 order by 1"), query(name + "_again", row, f"{rank} > 1 order by 1")])
