"""A small job for the tests of building. It has a required file, a join, quoting, doubles and an encoding."""

SCHEMA = 'return { "id int not null", "name string", "weight double" }\n'

SPEC = """
input "parts" { from = csv { path = "parts.csv" }, columns = require "schema" }
input "makers" { from = csv { path = "makers.csv", encoding = "ISO-8859-1" }, columns = { "id int", "maker string" } }
map "parts" {
  inner_join "makers" { on = "makers.id = parts.id" },
  output "made" { columns = { "parts.id", "name", "maker", "weight * weight - 0.01 as excess" }, to = csv { path = "-" } },
}
"""

COPIES = 50  # Enough to fill the vectors of every kernel.

FILES = {
    "job.lua": SPEC,
    "schema.lua": SCHEMA,
    "parts.csv": "id,name,weight\n" + '1,"nut, ""M4""",0.1\n2,écrou,3\n3,stray,1\n' * COPIES,
    "makers.csv": "id,maker\n1,Müller\n2,Sørensen\n".encode("latin-1"),
}

# A fused multiply-add would give 9.020562075079397e-19 in the first row.
PRINTED = "id,name,maker,excess\n" + '1,"nut, ""M4""",Müller,1.734723475976807e-18\n2,écrou,Sørensen,8.99\n' * COPIES


def reading(source):
    """A spec that prints the column `id` of this source."""
    return f"""
        param "db" {{ default = "unused" }}
        input "rows" {{ from = {source}, columns = {{ "id int" }} }}
        map "rows" {{ output "ids" {{ columns = {{ "id" }}, to = csv {{ path = "-" }} }} }}
    """


XML_FILES = {"xml.lua": reading('xml { path = "rows.xml", loop = "/rows/row" }'),
             "rows.xml": "<rows><row><id>7</id></row></rows>"}
XML_PRINTED = "id\n7\n"
POSTGRES_SPEC = reading('postgres { url = "${db}", query = "select 1 as id" }')


def shared_libraries(tenon, path):
    """The libraries that an executable needs beside the C library's own."""
    lines = tenon.program("readelf")("-d", path).stdout.splitlines()
    names = {line.split("[")[1].split(".")[0] for line in lines if "(NEEDED)" in line}
    return {name for name in names - {"libc", "libm", "libpthread"} if not name.startswith("ld-")}
