"""`to_utc` and `from_utc` agree with Python's zoneinfo."""
import os
import random
import struct
import zoneinfo
from datetime import datetime, timedelta, timezone

import pytest
from expression_jobs import STRICT, Error, expect

# Half hours, winter as the odd time out, changes past midnight, a skipped day, rules that end, and no rules at all.
ODD = ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Europe/Dublin", "Asia/Gaza", "America/Nuuk", "Pacific/Apia",
       "Africa/Casablanca", "Antarctica/Troll", "America/Santiago", "Asia/Manila", "Etc/GMT+5", "UTC"]
OTHERS = int(os.environ.get("TENON_ZONES", 25))
SECOND = timedelta(seconds=1)


def local_of(utc, zone):
    return utc.replace(tzinfo=timezone.utc).astimezone(zone).replace(tzinfo=None)


def samples(zone, pick):
    """Random times, and those around each change of the clocks in some years."""
    times = [datetime(1, 1, 3) + timedelta(microseconds=pick.randrange(315_500_000_000 * 10**6)) for _ in range(50)]
    for year in {2011, 2037, 2038, 2437, 2440, 2441, 9998, *pick.sample(range(1840, 2100), 25), *pick.sample(range(2100, 9999), 5)}:
        for month in range(12):
            low = datetime(year, 1, 1) + timedelta(days=31 * month)
            high = low + timedelta(days=31)
            before, after = local_of(low, zone) - low, local_of(high, zone) - high
            while before != after and high - low > SECOND:
                middle = low + (high - low) // SECOND // 2 * SECOND
                low, high = (middle, high) if local_of(middle, zone) - middle == before else (low, middle)
            times += [high + offset - timedelta(microseconds=early) for offset in (timedelta(), before, after) for early in (0, 1)
                      if before != after]
    return times


def compare(tenon, zones, env=None):
    pick = random.Random(4)
    rows = [(name, time) for name, zone in zones.items() for time in samples(zone, pick)]
    tenon.write({"t.csv": "id,zone,t\n" + "".join(f"{id},{name},{time}\n" for id, (name, time) in enumerate(rows))})
    case = lambda call: "case zone " + " ".join(f"when '{name}' then {call}(t, '{name}')" for name in zones) + " end"
    tenon.run(f"""input "t" {{ from = csv {{ path = "t.csv" }}, columns = {{ "id int", "zone string", "t timestamp" }} }}
    map "t" {{ output "local" {{ columns = {{ "id", "{case('from_utc')} as v" }}, to = csv {{ path = "local.csv", header = false }} }} }}
    map "t" {{ output "utc" {{ columns = {{ "id", "{case('to_utc')} as v" }}, to = csv {{ path = "utc.csv", header = false }} }},
      output "skipped" {{ catch = "errors", columns = {{ "id" }}, to = csv {{ path = "skipped.csv" }} }} }}""", env=STRICT | (env or {}))
    local, utc = ({int(line.split(",")[0]): datetime.fromisoformat(line.split(",")[1]) for line in tenon.read(file).splitlines()}
                  for file in ("local.csv", "utc.csv"))
    assert 0 < len(utc) < len(rows)
    for id, (name, time) in enumerate(rows):
        earlier = time - time.replace(tzinfo=zones[name]).utcoffset()
        wanted = local_of(time, zones[name]), earlier if local_of(earlier, zones[name]) == time else None
        assert (local[id], utc.get(id)) == wanted, (name, time)


def test_zones_of_tzdata(tenon):
    known = sorted(name for name in zoneinfo.available_timezones() if name[0].isupper())
    compare(tenon, {name: zoneinfo.ZoneInfo(name) for name in ODD + random.Random(3).sample(known, min(OTHERS, len(known)))})


def tzif(footer, offset, changes_at=None):
    """A file with at most one change, from UTC to `offset`, and then only its footer."""
    header = lambda times, kinds: b"TZif2" + bytes(15) + struct.pack(">6I", 0, 0, 0, times, kinds, 4)
    kind = lambda seconds: struct.pack(">iBB", seconds, 0, 0)
    block = header(1, 2) + struct.pack(">qB", changes_at, 1) + kind(0) if changes_at else header(0, 1)
    return header(0, 1) + kind(0) + b"AAA\0" + block + kind(offset) + b"AAA\0" + f"\n{footer}\n".encode()


def test_files_that_leave_it_to_their_footers(tenon):
    files = {"Slim": tzif("CET-1CEST,M3.5.0,M10.5.0/3", 3600, 820_454_400), "Rule": tzif("EST5EDT,M3.2.0,M11.1.0", -18000),
             "Days": tzif("<+0330>-3:30<+0430>,J79/24,J263/24", 12600, 820_454_400)}
    tenon.write({f"zones/{name}": data for name, data in files.items()})
    zones = {}
    for name in files:
        with open(tenon.folder / "zones" / name, "rb") as file:
            zones[name] = zoneinfo.ZoneInfo.from_file(file)
    compare(tenon, zones, {"TZDIR": tenon.folder / "zones"})


def test_errors_and_nulls(tenon):
    expect(tenon, ["t timestamp"], [["2024-03-31 02:30:00"], ["0001-01-01 00:00:00"], ["9999-12-31 23:30:00"], [None]], {
        "to_utc(t, 'Europe/Paris')": [Error("2024-03-31 02:30:00 does not exist"), Error("leaves the years"), "9999-12-31 22:30:00", None],
        "from_utc(t, 'Europe/Paris')": ["2024-03-31 04:30:00", "0001-01-01 00:09:21", Error("leaves the years"), None]})


def spec(zone):
    return f"""input "t" {{ from = values {{ {{ "2024-01-01", "UTC" }} }}, columns = {{ "t date", "zone string" }} }}
    map "t" {{ output "o" {{ columns = {{ "from_utc(t, {zone}) as v" }}, to = csv {{ path = "-", header = false }} }} }}"""


@pytest.mark.parametrize("zone, message", [
    ("'Europe/Pariss'", "did you mean 'Europe/Paris'?"), ("'new york'", "did you mean 'America/New_York'?"), ("zone", "must be a constant"),
    *((f"'{name}'", "there is no time zone") for name in
      ["", "Europe", "+02:00", "localtime", "right/UTC", "zone.tab", "Europe/../UTC", "../zoneinfo/UTC", "/usr/share/zoneinfo/UTC"])])
def test_a_zone_that_is_not_one(tenon, zone, message):
    assert message in tenon.run(spec(zone), status=2).stderr


def test_a_zone_is_a_file_that_the_spec_read(tenon):
    for folder, hours in [("one", 1), ("one", 2), ("two", 3)]:
        env = {"TZDIR": tenon.folder / folder}
        tenon.write({f"{folder}/Here": tzif(f"AAA-{hours}", hours * 3600)})
        assert tenon.run(spec("'Here'"), env=env).stdout == f"2024-01-01 0{hours}:00:00\n"
    tenon("generate", "job.lua", "-o", "job.c", "--depfile", "job.d", env=env)
    assert str(env["TZDIR"] / "Here") in tenon.read("job.d")
    tenon.write({"two/Here": tzif("AAA0", 0)[:70]})
    assert "not a sound TZif file" in tenon("check", "job.lua", env=env, status=2).stderr
    assert "install tzdata" in tenon("check", "job.lua", env={"TZDIR": tenon.folder / "none"}, status=2).stderr
