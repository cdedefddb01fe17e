"""Decimals of up to 38 digits against Python's fractions: the exact result, or a row error where it does not fit."""
import math
import random
from fractions import Fraction

from expression_jobs import Error, agrees, evaluate

TYPES = {"a": (38, 0), "b": (38, 10), "c": (38, 37), "d": (18, 2), "e": (19, 19), "i": (19, 0)}
FAILS = Error("")


def shown(value, scale, precision=38):
    digits = value * 10**scale
    if digits.denominator != 1 or abs(digits) >= 10**precision:
        return FAILS
    whole, fraction = divmod(abs(int(digits)), 10**scale)
    return "-" * (digits < 0) + str(whole) + (f".{fraction:0{scale}}" if scale else "")


def half_away(value, places):
    unit = Fraction(10)**-places
    return math.floor(abs(value) / unit + Fraction(1, 2)) * unit * (-1 if value < 0 else 1)


def random_row(rng):
    row = {}
    for name, (precision, scale) in TYPES.items():
        limit = 2**63 if name == "i" else 10**precision
        size = rng.choice([rng.randrange(10**rng.randint(1, precision)), 10**scale * rng.randrange(3), -1, 2**63, 2**63 - 1,
                           5 * 10**rng.randrange(precision)])
        row[name] = Fraction(size % limit * rng.choice([1, -1]), 10**scale)
    return row


def oracles():
    found = {}
    for x, y in "ab", "ba", "bb", "ca", "bc", "db", "di", "ie", "ed", "ac":
        sx, sy = TYPES[x][1], TYPES[y][1]
        scale = max(sx, sy)
        found[f"{x} - {y}"] = lambda r, x=x, y=y, s=scale: shown(r[x] - r[y], s)
        found[f"{x} / {y}"] = lambda r, x=x, y=y, s=max(scale, 12): shown(half_away(r[x] / r[y], s), s) if r[y] else FAILS
        found[f"{x} % {y}"] = lambda r, x=x, y=y, s=scale: shown(r[x] - int(r[x] / r[y]) * r[y], s) if r[y] else FAILS
        found[f"concat({x} < {y}, {x} = {y})"] = lambda r, x=x, y=y: f"{r[x] < r[y]}{r[x] == r[y]}".lower()
        if sx + sy <= 38:
            found[f"{x} * {y}"] = lambda r, x=x, y=y, s=sx + sy: shown(r[x] * r[y], s)
    for x in "abcd":
        scale = TYPES[x][1]
        for places in 1, -2:
            kept = max(0, min(places, scale))
            found[f"round({x}, {places})"] = lambda r, x=x, p=places, s=kept: shown(half_away(r[x], p), s)
        found[f"round_even({x}, 1)"] = lambda r, x=x, s=min(1, scale): shown(round(r[x], 1), s)
        found[f"floor({x}) || ' ' || ceil({x})"] = lambda r, x=x: f"{math.floor(r[x])} {math.ceil(r[x])}"
        found[f"cast({x} as decimal(12,1))"] = lambda r, x=x: shown(r[x], 1, 12)
        found[f"cast({x} as int)"] = lambda r, x=x: shown(r[x], 0) if -2**63 <= r[x] < 2**63 else FAILS
        found[f"cast({x} as double)"] = lambda r, x=x: repr(float(r[x]))
    return found


def test_wide_decimals_are_exact_or_fail(tenon):
    rng = random.Random(38)
    rows, wanted = [random_row(rng) for _ in range(3000)], oracles()
    columns = [f"{name} int" if name == "i" else f"{name} decimal{size}" for name, size in TYPES.items()]
    texts = [[shown(row[name], scale) for name, (_, scale) in TYPES.items()] for row in rows]
    for expression, results in evaluate(tenon, columns, texts, list(wanted)).items():
        for row, text, result in zip(rows, texts, results):
            assert agrees(result, wanted[expression](row)), f"{expression} gives {result} with {dict(zip(TYPES, text))}"
