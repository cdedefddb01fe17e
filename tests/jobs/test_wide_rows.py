"""--memory holds however much more text a job copies or computes than it reads, and changes no row."""
import hashlib
import os
import resource
import subprocess

import pytest

WIDE = 250_000
MOST_MIB = 110  # Each job below goes through about 250 MB of text.

# The wide rows come late and all together, so that nothing learnt from the first rows helps.
SIZES = [3] * 3000 + [WIDE] * 1000 + [2] * 500
ROWS = list(enumerate(SIZES))

HEAD = """
input "m" { from = csv { path = "m.csv" }, columns = { "id int", "n int" } }
input "l" { from = csv { path = "l.csv" }, columns = { "k int", "s string" } }
local out = csv { path = "-", header = false }
local errors = function() return output "e" { catch = "errors", columns = { "id" }, to = csv { path = "e.csv" } } end
"""
OWN_KEYS = 'input "big" { from = csv { path = "big.csv" }, columns = { "key int", "t string" } }'
EVERY = 'input "every" { from = csv { path = "m.csv" }, columns = { { "other int", at = "id" } } }'


def lines(rows):
    return (",".join(map(str, row)) + "\n" for row in rows)


def texts(rows=ROWS):
    return lines((id, "z" * n) for id, n in rows)


def tagged(id, n):
    return f"{id:04}" + "z" * n


# For each kind of map or sink: its spec, and the lines that it prints.
JOBS = {
    "lookup value": ("""map "m" { inner_join "l" { on = "k = n" }, output "o" { columns = { "id", "s" }, to = out } }""",
                     texts),
    "lets, conditions and a chained map": ("""
        map "m" { where "id % 7 <> 0", let { "repeat('z', n) as t" }, where "length(t || 'a') > 3",
                  output "a" { where = "length(upper(t)) > 0", columns = { "id", "t" } },
                  output "left" { catch = "filtered", columns = { "id" }, to = csv { path = "e.csv" } } }
        map "a" { output "o" { columns = { "id", "lower(t) as t" }, to = out } }""",
        lambda: texts(row for row in ROWS if row[0] % 7 and row[1] > 2)),
    "keys and a tested condition": (EVERY + """
        map "m" { inner_join "l" { on = "s = repeat('z', n) and k = n" },
                  left_join "every" { on = "id = 4002 and length(repeat('y', 99999) || other) = 100000", match = "last" },
                  output "o" { columns = { "id", "k" }, to = out } }""",
        lambda: lines(ROWS)),
    "steps before and after unique": ("""
        map "m" { inner_join "l" { on = "k = n" }, unique { "s" }, unique { "id" },
                  output "o" { columns = { "id" }, to = out } }
        map "m" { where "id % 3 <> 0", unique { "id // 2" }, let { "repeat('z', n) as t" }, unique { "id" },
                  where "length(t || t) > 4", output "p" { columns = { "id", "t" }, to = csv { path = "/dev/null" },
                                                          min_rows = 2000, max_rows = 2000 } }""",
        lambda: lines([[0], [3000], [4000]])),
    "distinct": ("""map "m" { output "o" { distinct = true, to = out,
                                          columns = { "lpad(cast(id // 2 * 2 as string), 4, '0') || repeat('z', n) as t" } } }""",
                 lambda: lines([tagged(id, n)] for id, n in ROWS if id % 2 == 0)),
    "windows and a limit": ("""
        map "m" { inner_join "l" { on = "k = n" },
                  output "o" { limit = 4400, to = out, columns = { "row_number() as r", "lag(s) as a",
                                                                   "length(repeat('y', 60 * row_number())) as b" } } }""",
        lambda: lines((id + 1, "z" * SIZES[id - 1] if id else "", 60 * (id + 1)) for id in range(4400))),
    "one row's matches": (EVERY + """
        map "m" { where "id = 3000", inner_join "l" { on = "k = n" }, inner_join "every" { on = "other < 1000", match = "all" },
                  output "o" { columns = { "other", "s" }, to = out } }""",
        lambda: texts((id, WIDE) for id in range(1000))),
    "matches that an error cancels": (EVERY + """
        map "m" { where "id between 3000 and 3002", inner_join "every" { on = "other < 500", match = "all" },
                  output "o" { columns = { "id + 0 // (id + 499 - other - 3001 + 1000 * abs(id - 3001)) as id", "repeat('z', n) as t" }, to = out },
                  errors() }""",
        lambda: texts([(3000, WIDE)] * 500 + [(3002, WIDE)] * 500)),
    "caught errors": ("""
        map "m" { let { "repeat('z', n) as t" }, output "o" { columns = { "id + 0 // (id % 5) as id", "t" }, to = out }, errors() }""",
        lambda: texts(row for row in ROWS if row[0] % 5)),
    "groups": ("""
        map "m" { inner_join "l" { on = "k = n" },
                  output "o" { group_by = { "id % 1000" }, columns = { "id % 1000 as g", "max(s) as s" }, to = out } }""",
        lambda: texts((id, WIDE) for id in range(1000))),
    "group keys": ("""
        map "m" { output "o" { group_by = { "t" }, to = out,
                               columns = { "lpad(cast(id as string), 4, '0') || repeat('z', n) as t", "count(*) as c" } } }""",
        lambda: lines((tagged(id, n), 1) for id, n in ROWS)),
    "a sort": ("""map "m" { inner_join "l" { on = "k = n" },
                            output "o" { order_by = { "id desc" }, columns = { "id", "s" }, to = out } }""",
               lambda: texts(reversed(ROWS))),
    "sort keys": ("""map "m" { output "o" { order_by = { "repeat('z', n) || (9999 - id)" }, columns = { "id" }, to = out } }""",
                  lambda: lines([id] for id, n in sorted(ROWS, key=lambda row: (row[1], -row[0])))),
    "a spool and a console": ("""
        map "m" { inner_join "l" { on = "k = n" }, output "a" { columns = { "id", "s" } },
                  output "all" { columns = { "count(*) as c" } } }
        map "a" { cross_join "all" {},
                  output "o" { columns = { "s" }, to = console { style = "basic", header = false } } }""",
        lambda: lines(["z" * n] for n in SIZES)),
    "a spilled join": (OWN_KEYS + """
        map "m" { inner_join "big" { on = "key = id" }, output "o" { columns = { "id", "t" }, to = out } }""", texts),
}


@pytest.fixture(scope="module")
def tenon(new_tenon):
    tenon = new_tenon()
    tenon.write({"m.csv": "id,n\n" + "".join(lines(ROWS)), "l.csv": "k,s\n" + "".join(texts((n, n) for n in (2, 3, WIDE)))})
    with open(tenon.folder / "big.csv", "w") as big:
        big.write("key,t\n")
        big.writelines(texts())
    yield tenon
    (tenon.folder / "big.csv").unlink()


@pytest.mark.parametrize("kind", JOBS)
def test_wide_text_stays_within_the_limit(tenon, kind):
    spec, expected = JOBS[kind]
    job = tenon.build(HEAD + spec)
    wanted = hashlib.md5()
    for line in expected():
        wanted.update(line.encode())

    # A process's peak starts from that of the one that forked it, so a small program stands between.
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak", job.path, "--quiet", "--threads", "2", "--memory", "32M", "--temp", "."]
    with subprocess.Popen(command, cwd=tenon.folder, stdout=subprocess.PIPE) as running:
        printed = hashlib.file_digest(running.stdout, "md5")
    assert running.returncode == 0
    assert printed.digest() == wanted.digest()
    assert int(tenon.read("peak")) // 1024 < MOST_MIB


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_threads_leave_address_space_for_rows(tenon, limit):
    count = 400_000
    tenon.write({"many.csv": "id,n\n" + "".join(lines((id * 7919 % count, 1) for id in range(count)))})
    job = tenon.build(HEAD + 'map "m" { output "o" { order_by = { "id" }, columns = { "id" }, to = out } }')
    done = subprocess.run([job.path, "--quiet", "--threads", "64", "--in", "m=many.csv"], cwd=tenon.folder, text=True,
                          capture_output=True, env=os.environ | {"TENON_CHUNK_BYTES": "32768"},
                          preexec_fn=lambda: resource.setrlimit(limit, (256 << 20, 256 << 20)))
    assert done.returncode == 0, done.stderr
    assert done.stdout == "".join(lines([id] for id in range(count)))


def test_hundreds_of_columns_are_kept_sorted_and_told_apart(tenon):
    kinds = [("int", "{}"), ("string", "s{}"), ("decimal(6,1)", "{}.5"), ("double", "{}.25")] * 50
    columns = ", ".join(f'"c{index} {kind}"' for index, (kind, _) in enumerate(kinds))
    rows = [[str(key)] + ["" if (key + index) % 7 == 0 else form.format(index) for index, (_, form) in enumerate(kinds)][1:]
            for key in (3, 1, 2, 1, 3)]
    rows[-1][-1] = "9.5"
    tenon.write({"wide.csv": "".join(lines(rows))})
    done = tenon.run(f'''input "a" {{ from = csv {{ path = "wide.csv", header = false }}, columns = {{ {columns} }} }}
        map "a" {{ output "o" {{ distinct = true, order_by = {{ "c0" }}, columns = {{ "*" }}, to = csv {{ path = "-", header = false }} }} }}''')
    assert done.stdout == "".join(lines(rows[index] for index in (1, 2, 0, 4)))
