"""What maps do with rows: steps, catches, cancelling, chains and spools."""
import collections
import json
import random

import pytest

ORDERS = 'input "orders" { from = csv { path = "orders.csv" }, columns = { "id int", "sku string", "qty int" } }\n'
PRICES = 'input "prices" { from = csv { path = "prices.csv" }, columns = { "sku string", "price int" } }\n'
STRICT = {"CFLAGS": "-Wall -Wextra -Werror"}


def to(name):
    return f'to = csv {{ path = "{name}.csv", header = false }}'


def rows(tenon, name):
    return tenon.read(f"{name}.csv").split()


@pytest.fixture
def shop(tenon):
    tenon.write({"orders.csv": "id,sku,qty\n1,a,2\n2,b,0\n3,z,5\n4,,1\n5,a,\n",
                 "prices.csv": "sku,price\na,10\nb,7\na,0\n,3\n"})
    return tenon


def test_an_error_cancels_every_match_of_its_row_in_every_kind_of_sink(shop):
    shop.build(ORDERS + PRICES + f"""
        map "orders" {{
          inner_join "prices" {{ match = "all", on = "prices.sku = orders.sku" }},
          output "seen" {{ columns = {{ "id", "price" }}, {to("seen")} }},
          output "sorted" {{ columns = {{ "id" }}, order_by = "price", {to("sorted")} }},
          output "grouped" {{ columns = {{ "count(*) as n" }}, {to("grouped")} }},
          output "chained" {{ columns = {{ "id", "70 // price as share" }} }},
          output "failed" {{ catch = "errors", columns = {{ "id", "price", "reject.step" }}, {to("failed")} }},
          output "missed" {{ catch = "unmatched", columns = {{ "id", "price", "reject.step" }}, {to("missed")} }},
        }}
        map "chained" {{ output "shares" {{ columns = {{ "chained.*" }}, {to("shares")} }} }}""",
               env=STRICT)()
    assert [rows(shop, name) for name in ("seen", "sorted", "grouped", "shares")] == [["2,7"], ["2"], ["1"], ["2,10"]]
    assert rows(shop, "failed") == ["1,0,", "5,0,"]
    assert rows(shop, "missed") == ["3,,prices", "4,,prices"]


def test_steps_after_a_fan_out_treat_each_match_on_its_own(shop):
    shop.build(ORDERS + PRICES + f"""
        map "orders" {{
          left_join "prices" {{ match = "all", on = "prices.sku = orders.sku" }},
          let {{ "coalesce(prices.price, -1) as cost" }},
          where "cost <> 7",
          unique {{ "cost" }},
          inner_join "prices" {{ as = "same", on = "same.price = cost" }},
          output "kept" {{ columns = {{ "id", "cost", "same.sku" }}, {to("kept")} }},
          output "left" {{
            catch = {{ "filtered", "duplicates", "unmatched" }},
            columns = {{ "id", "cost", "reject.reason", "reject.step" }}, {to("left")},
          }},
        }}""", env=STRICT)("--stats", "stats.json")
    tallies = json.loads(shop.read("stats.json"))["rejects"]
    assert [(each["kind"], each["step"], each["rows"], "kept" in each) for each in tallies] == [
        ("unmatched", "prices", 2, True), ("filtered", None, 1, False), ("duplicates", None, 3, False),
        ("unmatched", "same", 1, False)]
    assert rows(shop, "kept") == ["1,10,a", "1,0,a"]
    assert rows(shop, "left") == ["2,7,filtered,", "3,-1,unmatched,same", "4,-1,duplicates,", "5,10,duplicates,",
                                  "5,0,duplicates,"]


def test_a_conflict_counts_only_matches_that_pass_the_whole_condition(shop):
    job = shop.build(ORDERS + PRICES + f"""
        param "least" {{ type = "int" }}
        map "orders" {{
          left_join "prices" {{ on = "prices.sku = orders.sku and prices.price + id * 0 >= :least" }},
          output "priced" {{ columns = {{ "id", "price" }}, {to("priced")} }},
        }}""", env=STRICT)
    job("--param", "least=1")
    assert rows(shop, "priced") == ["1,10", "2,7", "3,", "4,", "5,10"]
    message = job("--param", "least=0", status=1).stderr
    for part in ("orders.csv, line 2", "sku = 'a'", "prices.csv, line 2", "prices.csv, line 4", '"first"'):
        assert part in message


def test_the_earliest_error_stops_the_job_whichever_step_or_map_raises_it(tenon):
    lines = [f"{i},a,{0 if i == 9000 else 2 if i == 9001 else 1}" for i in range(2, 30000)]
    lines[9010] = "x,a,1"
    tenon.write({"orders.csv": "id,sku,qty\n" + "\n".join(lines)})
    job = tenon.build(ORDERS + f"""
        map "orders" {{ where "1 // (qty - 2) < 5", output "early" {{ columns = {{ "id" }}, {to("early")} }} }}
        map "orders" {{ output "late" {{ columns = {{ "1 // qty as n" }}, {to("late")} }} }}""")
    for threads in (1, 4):
        assert "line 9000:" in job("--threads", threads, env={"TENON_CHUNK_BYTES": 3000}, status=1).stderr


def test_the_earliest_error_of_grouped_rows_wins_whichever_output_raises_it(shop):
    done = shop.run(ORDERS + f"""
        map "orders" {{ output "groups" {{ group_by = "id", columns = {{ "id" }} }} }}
        map "groups" {{
          output "late" {{ columns = {{ "1 // (id - 5) as n" }}, {to("late")} }},
          output "early" {{ columns = {{ "1 // (id - 2) as n" }}, {to("early")} }},
        }}""", status=1)
    assert "id - 2" in done.stderr


def test_an_error_after_a_sort_still_names_its_line(shop):
    done = shop.run(ORDERS + f"""
        map "orders" {{ output "sorted" {{ columns = {{ "id", "qty" }}, order_by = "id desc" }} }}
        map "sorted" {{ output "shares" {{ columns = {{ "9 // qty as n" }}, {to("shares")} }} }}""", status=1)
    assert "orders.csv, line 3" in done.stderr


def test_a_union_of_two_outputs_of_one_map_feeds_joins_and_unique(shop):
    shop.build(ORDERS + PRICES + f"""
        map "orders" {{
          left_join "prices" {{ match = "last", on = "prices.sku = orders.sku" }},
          output "odd" {{ where = "id % 2 = 1", columns = {{ "id", "orders.sku" }} }},
          output "even" {{ where = "id % 2 = 0", columns = {{ "orders.sku", "id" }} }},
        }}
        input "both" {{ from = union {{ "even", "odd", "even" }}, columns = {{ "id decimal(20,1)", "sku string" }} }}
        map "both" {{
          left_join "prices" {{ match = "first", on = "prices.sku is not distinct from both.sku" }},
          unique {{ "id" }},
          output "result" {{ columns = {{ "row_number() as n", "id", "price" }}, {to("result")} }},
        }}""", env=STRICT)()
    assert rows(shop, "result") == ["1,2.0,7", "2,4.0,3", "3,1.0,10", "4,3.0,", "5,5.0,10"]


def test_after_orders_outputs_of_one_map_and_lets_an_input_read_one(shop):
    shop.build(ORDERS + f"""
        map "orders" {{
          output "second" {{ after = "first", columns = {{ "sku" }}, where = "id = 1", {to("second")} }},
          output "first" {{ columns = {{ "id" }}, where = "id < 3", {to("first")} }},
        }}
        input "again" {{ from = csv {{ path = "first.csv", header = false }}, columns = {{ "n int" }}, after = "first" }}
        map "again" {{ output "third" {{ columns = {{ "n * 2 as m" }}, {to("third")} }} }}""", env=STRICT)()
    assert [rows(shop, name) for name in ("first", "second", "third")] == [["1", "2"], ["a"], ["2", "4"]]


def test_shapes_combine(shop):
    shop.build(ORDERS + f"""
        map "orders" {{
          output "ranked" {{
            group_by = "kind", order_by = {{ "count(*) desc", "1" }}, limit = 3,
            columns = {{ "upper(sku) as kind", "sum(qty) * 2 as twice", "row_number() as n", "lag(upper(sku)) as back" }},
            {to("ranked")},
          }},
          output "few" {{ limit = 2, distinct = true, columns = {{ "qty > 1 as many", "'x' as tag" }}, {to("few")} }},
          output "all" {{ columns = {{ "id as n", "null as note" }}, order_by = "n desc", limit = 3, {to("all")} }},
          output "halves" {{ into = "all", where = "id = 4", columns = {{ "sku as note", "id + 0.5 as n" }} }},
          output "fixed" {{ columns = {{ "1 as one" }}, order_by = "'same'", limit = 1, {to("fixed")} }},
          output "stats" {{
            columns = {{ "avg(qty) as mean", "min(sku) as low", "last(qty) as latest", "sum(qty / 2) as half" }},
            {to("stats")},
          }},
        }}""", env=STRICT)()
    assert rows(shop, "ranked") == ["A,4,1,", "B,0,2,A", "Z,10,3,B"]
    assert rows(shop, "few") == ["true,x", "false,x"]
    assert rows(shop, "all") == ["5.0,", "4.5,", "4.0,"]
    assert rows(shop, "fixed") == ["1"]
    assert rows(shop, "stats") == ["2.0,a,,4.0"]


def test_rows_that_go_into_an_output_are_sorted_by_the_column_that_is_named(tenon):
    done = tenon.run("""
        input "spans" { from = values { { 1, 9 }, { 2, 0 } }, columns = { "low int", "high int" } }
        map "spans" {
          output "all" { columns = { "low", "low as high" }, order_by = "high", to = csv { path = "-" } },
          output "wide" { columns = { "low", "high" }, into = "all" },
        }""")
    assert done.stdout == "low,high\n2,0\n1,1\n2,2\n1,9\n"


def test_an_aggregate_may_go_unused_and_a_bare_null_may_be_a_sort_key(tenon):
    done = tenon.run("""
        input "sales" { from = values { { "a", 2 }, { "b", 1 } }, columns = { "shop string", "n int" } }
        map "sales" { output "totals" { group_by = "shop", columns = { "shop", "sum(n) as n", "avg(n) as mean" } } }
        map "totals" {
          output "all" { columns = { "shop", "null as n" }, order_by = "n", to = csv { path = "-" } },
          output "counted" { columns = { "shop", "n" }, into = "all" },
        }""", env={"CFLAGS": "-Wall -Wextra -Werror"})
    assert done.stdout == "shop,n\nb,1\na,2\na,\nb,\n"


@pytest.mark.parametrize("group_count", [5, 3000, 60000])
def test_totals_that_threads_fold_on_their_own_are_right_and_in_order(tenon, group_count):
    chance = random.Random(group_count)
    data = [(f"k{chance.randrange(group_count)}", chance.choice([None, *range(-9, 9)])) for _ in range(150000)]
    tenon.write({"orders.csv": "id,sku,qty\n" + "".join(f"1,{sku},{'' if qty is None else qty}\n" for sku, qty in data)})
    job = tenon.build(ORDERS + f"""
        map "orders" {{
          output "totals" {{
            group_by = "sku", {to("totals")},
            columns = {{ "sku", "count(*) as n", "sum(cast(qty as decimal(38,0))) as total", "min(qty) as low" }},
          }},
        }}""", env=STRICT)
    groups = {}
    for sku, qty in data:
        groups.setdefault(sku, []).append(qty)
    expected = []
    for sku, every in groups.items():
        known = [qty for qty in every if qty is not None]
        expected.append(f"{sku},{len(every)},{sum(known) if known else ''},{min(known, default='')}")
    for options in (["--threads", 1], ["--threads", 4], ["--threads", 3, "--memory", "2M"]):
        job(*options, env={"TENON_CHUNK_BYTES": 5000})
        assert rows(tenon, "totals") == expected


@pytest.mark.parametrize("key", [("id", "qty"), ("id", "sku", "qty")])
def test_integers_of_every_width_stay_apart_in_a_key_of_several_columns(tenon, key):
    edges = {sign * 2 ** bits + step for sign in (1, -1) for bits in range(0, 64) for step in (-1, 0)}
    numbers = ["", *(str(number) for number in sorted(edges) if -2 ** 63 <= number < 2 ** 63)]
    chance = random.Random(1)
    data = [{"id": chance.choice(numbers), "sku": chance.choice(["", "a"]), "qty": chance.choice(numbers)}
            for _ in range(60000)]
    tenon.write({"orders.csv": "id,sku,qty\n" + "".join(",".join(row.values()) + "\n" for row in data)})
    names = ", ".join(f'"{name}"' for name in key)
    job = tenon.build(ORDERS + f"""
        map "orders" {{
          output "totals" {{ group_by = {{ {names} }}, columns = {{ {names}, "count(*) as n" }}, {to("totals")} }},
        }}""", env=STRICT)
    counts = collections.Counter(",".join(row[name] for name in key) for row in data)
    for options in (["--threads", 1], ["--threads", 4], ["--threads", 3, "--memory", "2M"]):
        job(*options, env={"TENON_CHUNK_BYTES": 5000})
        assert rows(tenon, "totals") == [f"{group},{count}" for group, count in counts.items()]


def test_totals_count_a_row_once_when_a_spilled_lookup_makes_it_pass_twice(tenon):
    tenon.write({"orders.csv": "id,sku,qty\n" + "".join(f"{i},k{i % 50000},{i % 7}\n" for i in range(100000)),
                 "prices.csv": "sku,price\n" + "".join(f"k{i},{i % 3}\n" for i in range(50000))})
    job = tenon.build(ORDERS + PRICES + f"""
        map "orders" {{
          output "all" {{ columns = {{ "count(*) as n", "sum(qty) as total" }}, {to("all")} }},
          output "onward" {{ columns = {{ "sku", "qty" }} }},
        }}
        map "onward" {{
          inner_join "prices" {{ on = "prices.sku = onward.sku" }},
          output "by_price" {{ group_by = "price", columns = {{ "price", "count(*) as n" }}, {to("by_price")} }},
        }}""", env=STRICT)
    for memory in ("1G", "1M"):
        job("--memory", memory, "--threads", 2, env={"TENON_CHUNK_BYTES": 5000})
        assert rows(tenon, "all") == [f"100000,{sum(i % 7 for i in range(100000))}"]
        assert rows(tenon, "by_price") == ["0,33334", "1,33334", "2,33332"]


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_keys_in_a_narrow_range_are_found_and_their_neighbours_are_not(tenon, flags):
    job = tenon.build(f"""
        input "asked" {{ from = csv {{ path = "asked.csv", header = false }}, columns = {{ "key int" }} }}
        input "known" {{ from = csv {{ path = "known.csv", header = false }}, columns = {{ "key int", "n int" }} }}
        map "asked" {{
          left_join "known" {{ as = "latest", match = "last", on = "latest.key = asked.key" }},
          left_join "known" {{ match = "all", on = "known.key = asked.key" }},
          output "found" {{ columns = {{ "asked.key", "latest.n as latest", "known.n" }}, {to("found")} }},
        }}""", env={"CFLAGS": flags})
    least, greatest = -2**63, 2**63 - 1
    for first in (-150, 1, least, greatest - 299):
        known = [(first + i * 7 % 300, i) for i in range(400) if i % 5]
        asked = [key for key in range(first - 3, first + 303) if least <= key <= greatest] + [least, 0, greatest]
        tenon.write({"known.csv": "".join(f"{key},{n}\n" for key, n in known),
                     "asked.csv": "".join(f"{key}\n" for key in asked)})
        job()
        matches = {key: [n for other, n in known if other == key] or [""] for key in asked}
        assert rows(tenon, "found") == [f"{key},{matches[key][-1]},{n}" for key in asked for n in matches[key]]


@pytest.mark.parametrize("count", [3, 12])
def test_few_outputs_and_many_route_rows_alike(tenon, count):
    data = [(i, i * i % 17) for i in range(1000)]
    tenon.write({"orders.csv": "id,sku,qty\n" + "".join(f"{i},a,{qty}\n" for i, qty in data)})
    outputs = "".join(f'output "o{n}" {{ where = "qty between {n} and {n + 1}", columns = {{ "id" }}, {to(f"o{n}")} }},'
                      for n in range(count))
    tenon.build(ORDERS + f"""
        map "orders" {{
          where "id % 10 > 0", {outputs}
          output "rest" {{ catch = "filtered", where = "id < 500", columns = {{ "id + 1 as n", "reject.message" }},
                          {to("rest")} }},
        }}""", env=STRICT)()
    for n in range(count):
        assert rows(tenon, f"o{n}") == [str(i) for i, qty in data if i % 10 and n <= qty <= n + 1]
    assert rows(tenon, "rest") == [f"{i + 1}," for i, qty in data[:500] if i % 10 == 0 or qty > count]


def test_a_caught_message_is_valid_text_whatever_the_file_is_called(shop):
    name = "pr\udcfc\udcffices.csv"
    shop.write({name: shop.read("prices.csv")})
    shop.run(ORDERS + PRICES + f"""
        map "orders" {{
          left_join "prices" {{ on = "prices.sku = orders.sku" }},
          output "sound" {{ columns = {{ "id", "price" }}, {to("sound")} }},
          output "failed" {{ catch = "errors", columns = {{ "id", "reject.message" }}, {to("failed")} }},
        }}""", "--in", f"prices={name}")
    assert shop.read("failed.csv").count("pr\\xfc\\xffices.csv, line") == 4


def test_a_sum_that_overflows_is_an_error(tenon):
    tenon.write({"orders.csv": f"id,sku,qty\n1,a,{2**63 - 1}\n2,a,1\n"})
    done = tenon.run(ORDERS + f'map "orders" {{ output "total" {{ columns = {{ "sum(qty) as n" }}, {to("t")} }} }}',
                     status=1)
    assert "sum(qty) overflows" in done.stderr


def test_defaults_stand_in_for_null_and_bad_rows_keep_their_bytes(tenon):
    tenon.write({"in.csv": b"n,day,word\n,,\nx,,a\n1,02/03/2024,\n2,,caf\xe9\n"})
    tenon.build(f"""
        input "rows" {{
          from = csv {{ path = "in.csv" }},
          columns = {{
            {{ "n int", default = 7 }}, {{ "day date", format = "%d/%m/%Y", default = "31/12/1999" }},
            {{ "word string", default = "none" }},
          }},
          bad_rows = csv {{ path = "bad.csv", header = false }},
        }}
        map "rows" {{ output "copy" {{ columns = {{ "*" }}, {to("copy")} }} }}""", env=STRICT)()
    assert rows(tenon, "copy") == ["1,2024-03-02,none"]
    first, second = tenon.read("bad.csv").splitlines()
    assert first.startswith("in.csv,3,n,") and first.endswith('"x,,a"')
    assert second.startswith("in.csv,5,word,") and second.endswith('"2,,caf\\xe9"')


def test_a_large_fan_out_runs_in_little_memory(tenon):
    tenon.write({"n.csv": "n\n" + "\n".join(map(str, range(2500)))})
    tenon.build("""
        input "a" { from = csv { path = "n.csv" }, columns = { "n int" } }
        map "a" { cross_join "a" { as = "b" }, output "pairs" { columns = { "cast(a.n as string) || '.' as x", "b.n as y" } } }
        map "pairs" { output "numbered" { columns = { "row_number() as i", "x", "y" }, to = csv { path = "-" } } }
        """)
    done = tenon.program("bash")("-c", "/usr/bin/time -f %M ./job --quiet --threads 2 | tail -n 1")
    assert done.stdout == "6250000,2499.,2499\n"
    assert int(done.stderr) < 32 << 10


def test_ordered_steps_give_the_same_bytes_at_any_chunk_size_and_thread_count(tenon):
    chance = random.Random(7)
    data = [(i, f"k{chance.randrange(900)}", chance.randrange(5)) for i in range(6000)]
    tenon.write({"orders.csv": "id,sku,qty\n" + "".join(f"{i},{sku},{qty}\n" for i, sku, qty in data)})
    job = tenon.build(ORDERS + f"""
        map "orders" {{ output "totals" {{ group_by = "sku", columns = {{ "sku", "sum(qty) as total" }} }} }}
        map "orders" {{
          unique {{ "sku", "qty" }},
          inner_join "totals" {{ on = "totals.sku = orders.sku" }},
          output "result" {{
            limit = 3000, columns = {{ "row_number() as n", "id", "lag(orders.sku) as before", "total" }}, {to("result")},
          }},
        }}""", env=STRICT)
    totals, firsts = {}, {}
    for i, sku, qty in data:
        totals[sku] = totals.get(sku, 0) + qty
        firsts.setdefault((sku, qty), i)
    kept = [(i, sku) for (sku, _), i in firsts.items()][:3000]
    expected = [f"{n + 1},{i},{kept[n - 1][1] if n else ''},{totals[sku]}" for n, (i, sku) in enumerate(kept)]
    for threads, size in ((1, 1 << 17), (2, 64), (4, 700), (3, 9000)):
        job("--threads", threads, env={"TENON_CHUNK_BYTES": size})
        assert rows(tenon, "result") == expected


def test_values_are_a_main_flow_of_every_type(tenon):
    done = tenon.run("""
        input "rows" {
          from = values { { 1, 0.1, "é", true, "2024/1/2", 1.5 }, { nil, 1e300, "", false }, {} },
          columns = { "i int", "x double", "s string", "b bool", "d date", "m decimal(4,2)" },
        }
        map "rows" { output "copy" { columns = { "*" }, to = csv { path = "-", header = false } } }""")
    assert done.stdout == '1,0.1,é,true,2024-01-02,1.50\n,1e+300,"",false,,\n,,,,,\n'


def test_explain_names_keys_origins_and_scans_and_draws_them(tenon):
    tenon.write({"job.lua": ORDERS + PRICES + """
        map "orders" {
          inner_join "prices" { on = "prices.sku = orders.sku and prices.price between 1 and qty" },
          left_join "prices" { as = "any", match = "first", on = "any.price + qty = 3" },
          let { "qty * prices.price as total" },
          output "<a & \\"b\\">" { columns = { "total" }, to = console {} },
        }"""})
    plan = tenon("explain", "job.lua").stdout
    for part in ("key: prices.sku = orders.sku", "range: prices.price <= orders.qty", "loads only: prices.price >= 1",
                 "must scan all of any", "= total, from orders.qty, prices.price", "checked, not used"):
        assert part in plan
    drawing = tenon.program("dot")("-Tsvg", stdin=tenon("explain", "--dot", "job.lua").stdout)
    assert "&lt;a &amp; &quot;b&quot;&gt;" in drawing.stdout and not drawing.stderr
