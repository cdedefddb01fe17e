#!/usr/bin/env python3
"""Each family of functions, from CSV to CSV, beside DuckDB and Polars."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import timing

TARGET = 4
COLUMNS = {"id": "int", "name": "string", "foreign_name": "string", "email": "string", "note": "string", "quantity": "int",
           "price": "decimal(12,2)", "weight": "double", "day": "date", "stamp": "string"}
DATA = """
copy (select i as id,
    (['Ada', 'grace', ' Linus', 'Margaret ', 'Ken'])[1 + (hash(i, 1) % 5)::int] || ' ' || left(md5(i::varchar), 3 + (hash(i, 2) % 9)::int) as name,
    (['Zoë', 'Жанна', 'François', 'Ελένη', '東京'])[1 + (hash(i, 3) % 5)::int] || ' Müller' || hash(i, 4) % 1000 as foreign_name,
    'user' || hash(i, 5) % 10000000 || '@' || (['example.com', 'mail.example.org', 'test.net'])[1 + (hash(i, 6) % 3)::int] as email,
    'order ' || hash(i, 7) % 100000 || ' sent by ' || (['air', 'express courier', 'sea freight'])[1 + (hash(i, 8) % 3)::int]
        || ' to depot-' || hash(i, 9) % 500 as note,
    1 + hash(i, 10) % 50 as quantity, (hash(i, 11) % 100000 * 0.01)::decimal(12,2) as price, hash(i, 12) % 100000 / 100 as weight,
    date '2000-01-01' + (hash(i, 13) % 9000)::int as day,
    strftime(timestamp '2020-01-01' + to_seconds((hash(i, 14) % 100000000)::int), '%d/%m/%Y %H:%M:%S') as stamp
    from range({rows}) t(i)) to 'in.csv'
"""

# Each has its expressions for Tenon and DuckDB, and for Polars where it has them. `c` is pl.col.
WORKLOADS = {
    "text": {
        "upper(trim(name))": "c('name').str.strip_chars(' ').str.to_uppercase()",
        "split_part(email, '@', 2)": "c('email').str.split_exact('@', 1).struct[1]",
        "substring(note, 7, 12) || '/' || length(note)": "pl.concat_str(c('note').str.slice(6, 12), pl.lit('/'), c('note').str.len_chars())",
        "replace(note, ' by ', ', ')": "c('note').str.replace_all(' by ', ', ', literal=True)",
        "lpad(left(name, 4), 8, '*')": "c('name').str.head(4).str.pad_start(8, '*')",
    },
    "other scripts": {
        "upper(foreign_name)": "c('foreign_name').str.to_uppercase()",
        "left(foreign_name, 7)": "c('foreign_name').str.head(7)",
        "length(foreign_name)": "c('foreign_name').str.len_chars()",
    },
    "accents": {"lower(strip_accents(foreign_name))": None, "nfc_normalize(foreign_name)": None, "reverse(foreign_name)": None},
    "like and in": {
        "note like '%express%depot-1%'": "c('note').str.contains('express.*depot-1')",
        "email ilike '%.ORG'": "c('email').str.to_lowercase().str.ends_with('.org')",
        "email like 'user1_3%'": "c('email').str.contains('^user1.3')",
        f"id in {tuple(range(0, 3000, 7))}": "c('id').is_in(list(range(0, 3000, 7)))",
    },
    "regex": {
        r"regexp_full_match(email, '[a-z0-9.]+@[a-z.]+\.(com|org)')": r"c('email').str.contains(r'^[a-z0-9.]+@[a-z.]+\.(com|org)$')",
        r"regexp_extract(note, 'depot-(\d+)', 1)": r"c('note').str.extract(r'depot-(\d+)', 1)",
        "regexp_replace(note, '[0-9]+', '#', 'g')": "c('note').str.replace_all('[0-9]+', '#')",
    },
    "numbers": {
        "round(quantity * price * 1.075, 2)": "(c('quantity') * c('price') * 1.075).round(2)",
        "round(price / quantity, 2)": "(c('price') / c('quantity')).round(2)",
        "round(sqrt(weight) * 2.5, 3)": "(c('weight').sqrt() * 2.5).round(3)",
        "case when quantity > 40 then 'bulk' when price > 500 then 'dear' else 'plain' end":
            "pl.when(c('quantity') > 40).then(pl.lit('bulk')).when(c('price') > 500).then(pl.lit('dear')).otherwise(pl.lit('plain'))",
    },
    "dates": {
        "strptime(stamp, '%d/%m/%Y %H:%M:%S')": "c('stamp').str.to_datetime('%d/%m/%Y %H:%M:%S')",
        "strftime(day + interval 3 month, '%d.%m.%Y')": "c('day').dt.offset_by('3mo').dt.strftime('%d.%m.%Y')",
        "week(day)": "c('day').dt.week()",
        "date_diff('day', day, date '2025-01-01')": "(pl.date(2025, 1, 1) - c('day')).dt.total_days()",
    },
    "printf": {"printf('%08d %-12s %.2f', id, name, weight)": None},
    "digests": {"md5(email)": None, "sha256(email)": None},
}
SQL_TYPES = {"int": "bigint", "string": "varchar"}
POLARS_TYPES = {"int": "Int64", "string": "String", "decimal(12,2)": "Decimal(12, 2)", "double": "Float64", "date": "Date"}


def commands(options, folder, expressions):
    used = [f"{name} {type}" for name, type in COLUMNS.items() if any(name in text for text in expressions)]
    named = [f"{text} as c{index}" for index, text in enumerate(expressions)]
    Path(folder, "job.lua").write_text(f'''
        input "rows" {{ from = csv {{ path = "in.csv" }}, columns = {{ {json.dumps(used)[1:-1]} }} }}
        map "rows" {{ output "out" {{ columns = {{ {json.dumps(named)[1:-1]} }}, to = csv {{ path = "out.csv" }} }} }}''')
    subprocess.run([options.tenon, "build", "job.lua", "-o", "job"], cwd=folder, check=True)
    types = {name: SQL_TYPES.get(type, type) for name, type in COLUMNS.items()}
    query = f"copy (select {', '.join(named)} from read_csv('in.csv', header = true, auto_detect = false, columns = {types})) to 'out.csv'"
    found = {"Tenon": ["./job", "--quiet"], "DuckDB": [timing.DUCKDB, "-c", query]}
    if all(expressions.values()):
        schema = ", ".join(f"'{name}': pl.{POLARS_TYPES[type]}" for name, type in COLUMNS.items())
        selected = ", ".join(f"c{index}={text}" for index, text in enumerate(expressions.values()))
        found["Polars"] = [timing.PEER_PYTHON, "-c", "import time, polars as pl; c = pl.col; start = time.perf_counter(); "
                           f"pl.scan_csv('in.csv', schema={{{schema}}}).select({selected}).sink_csv('out.csv'); "
                           "print(time.perf_counter() - start)"]
    return found


def main():
    parser = timing.option_parser(__doc__)
    parser.add_argument("workloads", nargs="*", help="by default all")
    options = parser.parse_args()
    timing.install_peers()
    table = timing.Table("Functions", "Tenon", "DuckDB", "Polars", "Ratio", "Target")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        subprocess.run([timing.DUCKDB, "-c", DATA.format(rows=int(3_000_000 * options.scale))], cwd=folder, check=True)
        for name in options.workloads or WORKLOADS:
            times = timing.side_by_side(commands(options, folder, WORKLOADS[name]), folder, options.runs,
                                        before=lambda _: Path(folder, "out.csv").unlink(missing_ok=True), self_timed=["Polars"])
            ratio = min(each.seconds for tool, each in times.items() if tool != "Tenon") / times["Tenon"].seconds
            shown = [f"{times[tool].seconds:.2f} s" if tool in times else "" for tool in ("Tenon", "DuckDB", "Polars")]
            table.row(name, *shown, f"{ratio:.1f}x", f"{TARGET}x", met=ratio >= TARGET)
    return 1 if table.missed else 0


if __name__ == "__main__":
    sys.exit(main())
