"""Random maps of every kind of join, with alternatives, open ranges and an order."""
from expressions import Maker
from maps import Map, join_condition, lua, lua_list, named, output, query, values, varying

RANGES = [
    "{since} <= {x}",
    "{until} > {x}",
    "{since} <= {x} and ({until} is null or {x} < {until})",
    "({since} < {x} or {since} is null) and ({x} <= {until} or {until} is null)",
    "{until} is null or {until} >= {x}",
    "{since} <= {x} and {x} <= coalesce({until}, {x})",
    "{x} < coalesce({until}, {y})",
    "coalesce({x} < {until}, true) and {since} < {y}",
    "({until} is null or {x} <= {until}) and ({y} is null or {since} <= {y})",
    "{x} in ({since}, {until})",
    "{since} is null or {since} = {x}",
]


def range_condition(rng, left, right):
    kind = rng.choice(["int", "int", "double", "string", "date", "timestamp"])
    columns = {"x": left.column(kind), "y": left.column(kind), "since": right.column(kind), "until": right.column(kind)}
    form = rng.choice(RANGES)
    return tuple(form.format(**{name: getattr(e, field) for name, e in columns.items()}) for field in ("text", "sql"))


def condition(rng, left, right, depth=2):
    if depth == 0 or rng.random() < 0.5:
        return rng.choice([join_condition, range_condition])(rng, left, right)
    joiner = rng.choice([" or ", " or ", " and "])
    parts = [condition(rng, left, right, depth - 1) for _ in range(rng.choice([2, 2, 3]))]
    return tuple(joiner.join(f"({each})" for each in spellings) for spellings in zip(*parts))


def every_join(rng, name, main, lookups):
    """In SQL, `place` numbers the rows so far, and `origin` the main or tail row that an error would cancel."""
    columns, ids, steps, left, failed = dict(main.columns), [main.id], "", [], []
    tables = [f"rows0 as materialized (select *, {main.id} as origin, {main.id} as place from {main.name})"]
    for number, lookup in enumerate(rng.sample(lookups, rng.choice([1, 2, 2])), 1):
        kind = rng.choice(["full", "full", "full", "semi", "anti", "left", "inner"])
        text, sql = condition(rng, Maker(rng, columns), Maker(rng, lookup.columns))
        only_tests, rows, pairs = kind in ("semi", "anti"), f"rows{number - 1}", f"pairs{number}"
        match = "first" if only_tests else rng.choice(["one", "unique", "first", "last", "all"])
        is_single = match in ("one", "unique")
        keys = varying(Maker(rng, lookup.columns), 0 if only_tests or is_single else rng.choice([0, 1, 2]))
        order = [(e, rng.choice(["", " desc", " nulls first"])) for e in keys]
        options = f"on = {lua(text)}" + ("" if only_tests else f', match = "{match}"')
        options += f", order_by = {lua_list(e.text + way for e, way in order)}" if order else ""
        steps += f'  {kind}_join "{lookup.name}" {{ {options} }},\n'

        ranked = f"(select *, row_number() over (order by {''.join(f'{e.sql}{way}, ' for e, way in order)}{lookup.id}) as rank from {lookup.name})"
        chosen = {"first": "qualify rank = min(rank) over (partition by place)", "last": "qualify rank = max(rank) over (partition by place)"}
        tables.append(f"{pairs} as materialized (select * from {rows}, {ranked} where case when {sql} then true end {chosen.get(match, '')})")
        hits, misses = (f"from {rows} where place {test} (select place from {pairs})" for test in ("in", "not in"))
        parts = [f"select *, 0 as rank {misses if kind == 'anti' else hits}" if only_tests else f"select * from {pairs}"]
        if is_single:
            parts[0] += " qualify count(*) over (partition by place) = 1"
            failed.append(f"select origin from {pairs} qualify count(*) over (partition by place) > 1")
        if kind in ("left", "full"):
            parts.append(f"select * {misses}")
        else:
            left.append(f"select origin, {main.id} {hits if kind == 'anti' else misses}")
        if kind == "full":
            parts.append(f"select *, {1000 * number} + {lookup.id} as origin from {lookup.name} where {lookup.id} not in (select {lookup.id} from {pairs})")
        united = " union all by name ".join(f"({part})" for part in parts)
        tables.append(f"rows{number} as materialized (select * exclude (place, rank), row_number() over (order by origin, place, rank) as place from ({united}))")
        if not only_tests:
            columns |= lookup.columns
            ids.append(lookup.id)

    # In a CSV file of one column, null is written as empty text is.
    shown, row = [*map(named, ids), *values(Maker(rng, columns), 3, depth=1)], [named(main.id), named("1")]
    cancelled = f"({' union '.join(failed + ['select -1 as origin'])})"
    spec = f'map "{main.name}" {{\n{steps}{output(name, shown)}{output(name + "_failed", row, catch=lua("errors"))}'
    outputs = [query(name, shown, f"from rows{number} where origin not in {cancelled} order by place"),
               query(name + "_failed", row, f"from (select origin, if(origin < 1000, origin, null) as {main.id} from {cancelled} where origin >= 0) order by origin")]
    if left:
        spec += output(name + "_left", row, catch=lua_list(["unmatched", "filtered"]))
        outputs.append(query(name + "_left", row, f"from ({' union all '.join(left)}) where origin not in {cancelled} order by origin"))
    return Map(spec + "}", [each._replace(sql=f"with {', '.join(tables)} {each.sql}") for each in outputs])
