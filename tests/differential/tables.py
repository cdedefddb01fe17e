"""Random tables, rich in nulls, repeats, edge values and text that is not ASCII."""
import datetime
from typing import NamedTuple


class Type(NamedTuple):
    kind: str
    precision: int = 0
    scale: int = 0

    def __str__(self):
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind

    @property
    def sql(self):
        """Decimals are all 38 digits wide, as DuckDB's narrower ones overflow where Tenon's grow."""
        return f"decimal(38,{self.scale})" if self.kind == "decimal" else SQL_NAMES.get(self.kind, self.kind)


SQL_NAMES = {"int": "bigint", "string": "varchar"}
KINDS = ["string", "int", "decimal", "double", "float", "bool", "date", "timestamp"]
STRING, INT, _, DOUBLE, FLOAT, BOOL, DATE, TIMESTAMP = map(Type, KINDS)

PIECES = ["a", "b", "ab", "A", "Z", "z", " ", "  ", "-", ",", "%", "_", "0", "12", "'", '"', "\\", "$1", "\t", "\n", "é", "É",
          "e\u0301", "ß", "İ", "ɐ", "Ж", "ж", "\u00a0", "\u3000", "東京", "한", "が", "😀", "👩\u200d💻", "The quick brown fox"]
EDGES = {
    "int": [2**63 - 1, -2**63, 2**31, -2**31, 2**53 + 1, 10**18],
    "double": ["1e308", "-1e308", "5e-324", "1e16", "0.1", "-0.0", "2.5", "-2.5", "1e-5", "9007199254740992"],
    "float": ["3e38", "0.1", "-0.0", "2.5", "16777216"],
    "date": ["0001-01-01", "9999-12-31", "1969-12-31", "1970-01-01", "2000-02-29", "1900-02-28", "2021-01-03", "2024-12-30"],
}


def random_type(rng, kind):
    if kind != "decimal":
        return Type(kind)
    precision = rng.choice([1, 3, 6, 9, 12, 18, 19, 24])
    return Type(kind, precision, rng.randint(0, min(precision, 6)))


def random_value(rng, type):
    """As text that Tenon and DuckDB both read."""
    kind = type.kind
    if kind in EDGES and rng.random() < 0.1:
        return str(rng.choice(EDGES[kind]))
    if kind == "string":
        pieces = PIECES[:rng.choice([4, 20, len(PIECES)])]
        return "".join(rng.choices(pieces, k=rng.choice([0, 1, 1, 2, 3, 5, 8, 13, 30])))
    if kind == "int":
        return str(rng.randint(-1, 1) * rng.randrange(rng.choice([4, 4, 10, 100, 10**6, 10**12])))
    if kind == "decimal":
        limit = 10**type.precision
        digits = rng.choice([rng.randrange(limit), rng.randrange(4) * 10**type.scale, 5 * rng.randrange(300), -1]) % limit
        whole, fraction = divmod(digits, 10**type.scale)
        return rng.choice(["", "", "-"]) + str(whole) + (f".{fraction:0{type.scale}}" if type.scale else "")
    if kind in ("double", "float"):
        return repr(rng.choice([float(rng.randint(-3, 3)), round(rng.uniform(-100, 100), 2), rng.uniform(-1e6, 1e6)]))
    if kind == "bool":
        return rng.choice(["true", "false"])
    if kind == "date":
        return str(datetime.date(2024, 1, 29) + datetime.timedelta(rng.randint(-1, 1) * rng.randrange(rng.choice([4, 400, 40000]))))
    time = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    return random_value(rng, DATE) + " " + rng.choice(["00:00:00", time, time + ".25", "23:59:59.999999"])


def quoted(text, quote="'"):
    return quote + text.replace(quote, quote * 2) + quote


class Table:
    """Its first column, NAME_id, numbers the rows."""

    def __init__(self, rng, name, row_count):
        self.name, self.id = name, f"{name}_id"
        kinds = KINDS + ["string", "int", "decimal"] + rng.choices(KINDS, k=2)
        rng.shuffle(kinds)
        self.columns = {f"{name}_{kind}{index}": random_type(rng, kind) for index, kind in enumerate(kinds)}
        self.null_rates = [rng.choice([0, 0.1, 0.3]) for _ in kinds]
        self.rows = [[None if rng.random() < rate else random_value(rng, type)
                      for type, rate in zip(self.columns.values(), self.null_rates)] for _ in range(row_count)]

    def csv(self):
        lines = [[self.id, *self.columns]]
        lines += [[str(number), *("NULL" if value is None else quoted(value, '"') for value in row)]
                  for number, row in enumerate(self.rows)]
        return "".join(",".join(line) + "\n" for line in lines)

    def spec(self):
        columns = [f'"{name} {type}{"" if rate else " not null"}"'
                   for (name, type), rate in zip(self.columns.items(), self.null_rates)]
        return (f'input "{self.name}" {{ from = csv {{ path = "{self.name}.csv", nulls = {{ "NULL" }} }},\n'
                f'  columns = {{ "{self.id} int not null", {", ".join(columns)} }} }}')

    def sql(self):
        columns = ", ".join(f"{name} {type.sql}" for name, type in self.columns.items())
        rows = ", ".join(f"({number}, {', '.join('null' if value is None else quoted(value) for value in row)})"
                         for number, row in enumerate(self.rows))
        return f"create table {self.name} ({self.id} bigint, {columns}); insert into {self.name} values {rows};"
