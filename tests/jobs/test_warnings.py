"""Generated C and the runtime compile without a warning, under gcc and clang."""
import pytest
from conftest import ROOT
from sample_job import SCHEMA, SPEC

PUBLIC_HEADERS = sorted(str(path.relative_to(ROOT / "runtime/include")) for path in ROOT.glob("runtime/include/**/*.h"))
STRICT = ["-O2", "-Wall", "-Wextra", "-Werror"]
SPECS = [path for path in sorted([*ROOT.glob("examples/*/*.lua"), *ROOT.glob("tests/bench/workloads/**/*.lua")])
         if "\nmap " in path.read_text()]


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_generated_c(tenon, spec):
    tenon("generate", spec, "-o", "job.c")
    for compiler in ("gcc", "clang"):
        tenon.program(compiler)(*STRICT, f"-I{ROOT}/runtime/include", "-c", "job.c")


def test_maps_that_use_little_of_their_rows(tenon):
    maps = [
        'inner_join "b" { on = "k = id" }, output "o1" { columns = { "count(*) as n" }, to = console {} }',
        'where "id > 1", output "o2" { columns = { "1 as n" }, to = console {} },'
        'output "o3" { catch = "filtered", columns = { "2 as n" }, to = console {} }',
        'unique { "id" }, output "o4" { columns = { "count(*) as n" }, to = console {} }',
        'let { "1 as goes_to_x" }, output "x value" { where = "id > goes_to_x", columns = { "3 as n" }, to = console {} },'
        'output "o5" { where = "id < 0", columns = { "count(*) as n" }, to = console {} }',
    ]
    tenon.write({"job.lua": 'input "a" { from = values { { 1 } }, columns = { "id int" } }\n'
                            'input "b" { from = values { { 1 } }, columns = { "k int" } }\n'
                            + "\n".join(f'map "a" {{ {body} }}' for body in maps)})
    tenon("generate", "job.lua", "-o", "job.c")
    for compiler in ("gcc", "clang"):
        tenon.program(compiler)(*STRICT, f"-I{ROOT}/runtime/include", "-c", "job.c")


def test_each_public_header_stands_alone(tenon):
    tenon.write({header.replace("/", "_") + ".c": f"#include <{header}>\n" for header in PUBLIC_HEADERS})
    for compiler in ("gcc", "clang"):
        tenon.program(compiler)(*STRICT, f"-I{ROOT}/runtime/include", "-fsyntax-only", *tenon.folder.glob("*.c"))


@pytest.mark.parametrize("compiler", [["gcc", "-c"], ["clang", "-fsyntax-only"],
                                      ["aarch64-linux-gnu-gcc", "-fsyntax-only"]], ids=lambda command: command[0])
def test_the_whole_runtime_joined_into_one_file(tenon, compiler):
    includes = "".join(f"#include <{header}>\n" for header in PUBLIC_HEADERS)
    function = f'c_function "one" {{ head = [[{includes}]], code = "return 1;", returns = "int" }}\n'
    tenon.write({"job.lua": function + SPEC.replace('"maker",', '"one() as one",'), "schema.lua": SCHEMA})
    tenon("generate", "job.lua", "--standalone", "-o", "job.c")
    sources = [path.relative_to(ROOT) for path in ROOT.glob("runtime/*/*/*.c")]
    joined = tenon.read("job.c")
    assert [source for source in sources if f"---- {source} ----" not in joined] == []
    # OpenSSL's settings are installed only for this machine's CPU, and will do for a check of syntax.
    own_headers = "/usr/include/" + tenon.program("gcc")("-print-multiarch").stdout.strip()
    tenon.program(compiler[0])(*compiler[1:], *STRICT, "-idirafter", own_headers, "job.c")
