"""Bytes in and out: globs, pipes, archives, encodings, appending and shards."""
import gzip
import json
import os
import subprocess
import zlib

import pytest

SPEC = """
input "rows" { from = csv { path = "rows.csv" }, columns = { "id int", "town string" } }
map "rows" { output "copy" { columns = { "rows.*" }, to = csv { path = "copy.csv", append = APPEND } } }
"""

HEADER = "id,town\n"
ROWS = "".join(f"{i},{('Ayr', 'Orléans', 'Málaga')[i % 3]}\n" for i in range(2000))
TEXT = HEADER + ROWS
TINY_CHUNKS = {"TENON_CHUNK_BYTES": 101}


@pytest.fixture(scope="module")
def built(new_tenon):
    tenon = new_tenon()
    return {name: tenon.build(SPEC.replace("APPEND", flag), name=name).path
            for name, flag in (("copier", "false"), ("appender", "true"))}


@pytest.fixture
def copier(built, tenon):
    tenon.write({"rows.csv": TEXT})
    return tenon.program(built["copier"])


@pytest.fixture
def appender(built, tenon):
    tenon.write({"rows.csv": HEADER + "1,Orléans\n"})
    return tenon.program(built["appender"])


def packed(tool, content, *options):
    return subprocess.run([tool, "-c", *options], input=content, capture_output=True, check=True).stdout


def content_of(tenon, name):
    return (tenon.folder / name).read_bytes()


@pytest.mark.parametrize("tool, ending", [("gzip", "gz"), ("zstd", "zst")])
def test_archives_are_read_whole_and_written_alike_by_any_threads(copier, tenon, tool, ending):
    archive = packed(tool, TEXT[:999].encode()) + packed(tool, b"") + packed(tool, TEXT[999:].encode())
    tenon.write({f"rows.{ending.upper()}": archive})
    written = set()
    for threads in (1, 4):
        copier("--in", f"rows=rows.{ending.upper()}", "--out", f"copy=copy.{ending}", "--threads", threads, env=TINY_CHUNKS)
        written.add(content_of(tenon, f"copy.{ending}"))
    assert [packed(tool, each, "-d").decode() for each in written] == [TEXT]
    assert copier("--in", "rows=-", "--set", f"rows.compression={tool}", "--out", "copy=-", stdin=archive).stdout == TEXT

    damaged = archive[:-30] + bytes([archive[-30] ^ 1]) + archive[-29:]
    for broken in (b"", archive[:5], archive[:-1], archive[:-200], archive + b"junk", damaged, TEXT.encode()):
        tenon.write({f"broken.{ending}": broken})
        assert f"broken.{ending}" in copier("--in", f"rows=broken.{ending}", status=1).stderr
    assert not (tenon.folder / "copy.csv").exists()


def test_an_archive_depends_on_its_rows_alone(tenon):
    job = tenon.build("""
        input "rows" { from = csv { path = "rows.csv" }, columns = { "id int", "town string" } }
        map "rows" { output "sorted" { order_by = { "id" }, columns = { "*" }, to = {
          csv { path = "out.csv.gz" }, csv { path = "out.csv.zst" }, csv { path = "wide.gz", encoding = "UTF-16" },
          json { path = "out.json.zst" } } } }""")
    count = 200_003
    tenon.write({"rows.csv": HEADER + "".join(f"{i * 7919 % count},Ayr {i * 7919 % count}\n" for i in range(count))})
    written = set()
    for threads, memory, chunk in ((1, "1G", ""), (1, "2M", ""), (3, "2M", 7001), (7, "1G", 1_000_000)):
        job("--threads", threads, "--memory", memory, env={"TENON_CHUNK_BYTES": chunk})
        written.add(tuple(content_of(tenon, name) for name in ("out.csv.gz", "out.csv.zst", "wide.gz", "out.json.zst")))
    (gz, zst, wide, array), = written
    text = HEADER + "".join(f"{i},Ayr {i}\n" for i in range(count))
    assert gzip.decompress(gz).decode() == packed("zstd", zst, "-d").decode() == gzip.decompress(wide).decode("utf-16") == text
    assert json.loads(packed("zstd", array, "-d")) == [{"id": i, "town": f"Ayr {i}"} for i in range(count)]


def test_gzip_is_written_as_one_member(copier, tenon):
    copier("--out", "copy=copy.gz", env=TINY_CHUNKS)
    assert zlib.decompressobj(wbits=31).decompress(content_of(tenon, "copy.gz")).decode() == TEXT


def test_expansion_has_a_limit_that_repeated_rows_do_not_reach(copier, tenon):
    row = "1," + "Ayr" * 20
    tenon.program("bash")("-ec", f"""(echo id,town; yes {row} | head -n 1500000) | zstd -q -o rows.zst
                                     (echo id,town; head -c 100M /dev/zero | tr '\\0' '\\n') | zstd -q -o blank.zst""")
    assert "1500000 written" in copier("--in", "rows=rows.zst", "--out", "copy=/dev/null").stderr
    assert "expands past the limit" in copier("--in", "rows=blank.zst", status=4).stderr


@pytest.mark.parametrize("encoding", ["latin1", "cp1252", "cp850", "cp037", "utf-16", "utf-16be", "utf-32", "gb18030"])
def test_encodings_both_ways_from_files_and_pipes(copier, tenon, encoding):
    encoded = TEXT.encode(encoding)
    tenon.write({"rows.csv": encoded})
    both = ("--set", f"rows.encoding={encoding}", "--set", f"copy.encoding={encoding}")
    for path in ("rows.csv", "-"):
        done = copier("--in", f"rows={path}", *both[:2], "--out", "copy=-", "--quiet", stdin=encoded, env=TINY_CHUNKS)
        assert (done.stdout, done.stderr) == (TEXT, "")
    copier(*both, "--out", "copy=copy.gz", env=TINY_CHUNKS)
    assert gzip.decompress(content_of(tenon, "copy.gz")) == encoded


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding, bad", [("cp1252", b"\x81"), ("utf-16le", b"\x00\xdc"), ("gb18030", b"\xff")])
def test_a_byte_that_cannot_be_read_is_reported_with_its_line(copier, tenon, encoding, bad, line_end):
    text = TEXT.replace("\n", line_end)
    encoded = (text + "7,").encode(encoding) + bad + (line_end + text[len(HEADER) + 1:]).encode(encoding) + bad
    tenon.write({"rows.csv": encoded})
    for path, name in (("rows.csv", "rows.csv"), ("-", "stdin")):
        done = copier("--in", f"rows={path}", "--set", f"rows.encoding={encoding}", stdin=encoded, env=TINY_CHUNKS, status=1)
        assert f"{name}, line 2002: byte 0x{bad[0]:02X}" in done.stderr


def test_a_character_that_cannot_be_written_is_reported_with_its_line(copier, tenon):
    tenon.write({"rows.csv": TEXT + "7,Łódź\n"})
    said = copier("--set", "copy.encoding=latin1", env=TINY_CHUNKS, status=1).stderr
    assert "copy.csv, line 2002: 'Ł' (U+0141) cannot be written in latin1" in said


def test_musl_replaces_no_character(tenon):
    job = tenon.build(SPEC.replace("APPEND", "false"), "--static", env={"CC": "musl-gcc"})
    tenon.write({"rows.csv": HEADER + "1,東京*\n"})
    job("--set", "copy.encoding=Shift_JIS")
    tenon.write({"rows.csv": HEADER + "1,東京*\n2,5 €\n3,Ayr\n"})
    assert "line 3: '€' (U+20AC) cannot be written" in job("--set", "copy.encoding=Shift_JIS", status=1).stderr
    assert content_of(tenon, "copy.csv").decode("shift_jis") == HEADER + "1,東京*\n"


def test_utf8_read_as_another_encoding_is_noticed(copier, tenon):
    assert "looks like UTF-8" in copier("--set", "rows.encoding=latin1").stderr
    tenon.write({"rows.csv": "\ufeff" + TEXT})
    assert "byte order mark says UTF-8" in copier("--set", "rows.encoding=latin1", status=1).stderr


def test_globs_match_files_only_and_folders_are_never_patterns(copier, tenon):
    tenon.write({f"in [1]/{name}": f"{HEADER}{i},Ayr\n" for i, name in
                 enumerate(["a/1.csv", "a/2.csv", "b/1.csv", "b/.3.csv", "b/4.csv/5.csv", "rows.csv"])})
    assert copier("--in", "rows=in*/?/*.csv", "--out", "copy=-").stdout == HEADER + "0,Ayr\n1,Ayr\n2,Ayr\n"
    assert copier("--in", "rows=in [1]/rows.csv", "--out", "copy=-").stdout == HEADER + "5,Ayr\n"
    spec = SPEC.replace("rows.csv", "b/*.csv").replace("copy.csv", "-").replace("APPEND", "false")
    assert tenon.build(spec)("--dir", "in [1]").stdout == HEADER + "2,Ayr\n"
    assert "Is a directory" in copier("--in", "rows=in [1]", status=3).stderr


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_shards_of_a_glob_add_up_in_order(copier, tenon, count):
    tenon.write({f"parts/{i}.csv": f"{HEADER}{i},Ayr\n" for i in range(5)})
    parts = [copier("--in", "rows=parts/*", "--shard", f"{k + 1}/{count}", "--out", "copy=-").stdout for k in range(count)]
    assert "".join(part.removeprefix(HEADER) for part in parts) == "".join(f"{i},Ayr\n" for i in range(5))
    assert max(part.count("\n") - 1 for part in parts) == -(-5 // count)


def test_shards_never_share_a_path(copier, tenon):
    assert "every shard would write copy.csv" in copier("--shard", "1/2", status=2).stderr
    job = tenon.build(SPEC.replace("copy.csv", "${shard}.csv").replace("APPEND", "false"))
    job("--shard", "1/2")
    job("--shard", "2/2")
    assert tenon.read("1.csv") + tenon.read("2.csv").removeprefix(HEADER) == TEXT


def test_pipes_and_descriptors_stream(copier, tenon):
    tenon.program("bash")("-ec", f"""
        mkfifo in out
        cat rows.csv > in & cat out > got.csv &
        {copier.path} --in rows=in --out copy=out; wait
        echo first > log; {copier.path} --in rows=<(cat rows.csv) --out copy=/dev/stdout >> log
        (echo 'not; "csv'; cat rows.csv) > titled.csv; (read -r; {copier.path} --in rows=-) < titled.csv""")
    assert (tenon.read("got.csv"), tenon.read("log"), tenon.read("copy.csv")) == (TEXT, "first\n" + TEXT, TEXT)
    assert (tenon.folder / "out").is_fifo()


@pytest.mark.parametrize("old, new", [
    (None, "id,town\n1,Orléans\n"),
    ("", "id,town\n1,Orléans\n"),
    ("id,town\n0,Ayr\n", "id,town\n0,Ayr\n1,Orléans\n"),
    ("id,town\n0,Ayr", "id,town\n0,Ayr\n1,Orléans\n"),
])
@pytest.mark.parametrize("name, encoding", [("copy.csv", "utf-8"), ("copy.csv", "utf-16"), ("copy.gz", "latin1")])
def test_appending_adds_a_header_or_a_line_break_only_where_one_is_missing(appender, tenon, old, new, name, encoding):
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith("gz") else (bytes, bytes)
    if old is not None:
        tenon.write({name: pack(old.encode(encoding)) if old else b""})
    assert appender("--out", f"copy={name}", "--set", f"copy.encoding={encoding}", "--quiet", env={"TENON_CHUNK_BYTES": 5}).stderr == ""
    assert unpack(content_of(tenon, name)) == new.encode(encoding)


def test_an_input_sees_an_output_only_after_it(tenon):
    tenon.write({"new.csv": "id\n2\n", "logs/a.csv": "id\n1\n", "logs/0.csv": "id\n0\n"})
    done = tenon.run("""
        input "new" { from = csv { path = "new.csv" }, columns = { "id int" } }
        map "new" { output "logged" { columns = { "id" },
          to = { csv { path = "logs/a.csv", append = true }, csv { path = "./logs/new/../b.csv.gz" } } } }
        for name, after in pairs { before = false, later = "logged" } do
          input(name) { from = csv { path = "logs/*" }, columns = { "id int" }, after = after or nil }
          map(name) { output(name .. "_seen") { columns = { "id" }, to = csv { path = name .. ".csv" } } }
        end""")
    assert (tenon.read("before.csv"), tenon.read("later.csv")) == ("id\n0\n", "id\n0\n1\n2\n2\n"), done.stderr
    assert (tenon.read("logs/a.csv"), sorted(os.listdir(tenon.folder / "logs"))) == ("id\n1\n2\n", ["0.csv", "a.csv", "b.csv.gz"])


def test_an_output_may_append_to_one_that_it_comes_after(tenon):
    spec = """
        input "rows" { from = values { { 1 }, { 2 } }, columns = { "id int" } }
        map "rows" { output "body" { columns = { "id" }, to = csv { path = "all.csv" } } }
        map "rows" { output "total" { columns = { "sum(id) as id" }, after = "body",
                                      to = csv { path = "all.csv", append = true } } }"""
    tenon.write({"all.csv": "yesterday\n"})
    tenon.run(spec)
    assert tenon.read("all.csv") == "id\n1\n2\n3\n"
    assert 'add after = "body"' in tenon.run(spec.replace('after = "body",', ""), status=2).stderr
