"""`tenon init`: each spec that it prints is run as it stands."""
import pytest


def started(tenon, files, *options):
    """The spec for `files`, and what the job prints."""
    tenon.write(files)
    spec = tenon("init", *files, *options).stdout
    return spec, tenon.run(spec, "--quiet").stdout


def test_types_never_drop_a_zero_or_a_digit(tenon):
    columns = {
        "n int": ["1", "-20"],
        "zip string": ["12345", "01234"],
        "phone string": ["+4412", "4413"],
        "card string": ["12345678901234567890123", "1"],
        "part string": ["12E3", "7"],
        "price decimal(18,3)": ["0.125", "10.500"],
        "ratio decimal(38,19)": ["0.1234567890123456789", "0.0000000000000000001"],
        "huge double": ["1.5e+300", "2.0"],
        "paid bool": ["true", "false"],
        "sex string": ["F", "F"],
        "day date": ["2024-02-29", ""],
        "moment timestamp": ["2024-02-29 10:00:00", "2024-02-29 10:00:00.5"],
        "unused string": ["", ""],
    }
    rows = [[each.split()[0] for each in columns], *zip(*columns.values())]
    content = "".join(",".join(row) + "\n" for row in rows)
    spec, printed = started(tenon, {"all.csv": content})
    assert [each for each in columns if f'"{each}"' not in spec] == []
    assert printed == content


def test_the_whole_file_decides(tenon):
    rows = "".join(f"{i},{i},{i},01/02/2024,,{i},NA\n" for i in range(30000))
    content = f"a,b,c,d,e,f,g\n{rows}007,0.25,NULL,01/13/2024,5,x,NO\n"
    spec, printed = started(tenon, {"late.csv": content})
    for phrase in ('"a string"', '"b decimal(18,2)"', '"c int"', "%m/%d/%Y", '"e int"', '"f string"', '{ "", "NULL" }'):
        assert phrase in spec
    assert "ambiguous" not in spec and "such as 'x'" in spec
    assert printed.endswith("29999,29999.00,29999,2024-01-02,,29999,NA\n007,0.25,,2024-01-13,5,x,NO\n")


def test_an_export_with_a_title_a_footer_and_local_spellings(tenon):
    content = 'Relevé;;\r\n\r\nDate d\'opération;"Libellé ""x""";Montant (€)\r\n02/01/2024;Café;-1.003,5\r\n03/01/2024;Thé;2\r\nFin\r\n'
    tenon.write({"bank 2024.csv": content.encode("cp1252")})
    assert "--encoding" in tenon("init", "bank 2024.csv", status=2).stderr
    spec, printed = started(tenon, {"bank 2024.csv": content.encode("cp1252")}, "--encoding", "windows-1252")
    assert "ambiguous" in spec and "footer = 1" in spec
    assert printed == "date_d_opération,libellé_x,montant_€\n2024-01-02,Café,-1003.5\n2024-01-03,Thé,2.0\n"


@pytest.mark.parametrize("content, printed", [
    ("1\tAyr\n2\tEly\n", "column_1,column_2\n1,Ayr\n2,Ely\n"),
    (",id,ID\n0,1,2\n", "column_1,id,id_2\n0,1,2\n"),
    ("name\nAyr\nEly\n", "name\nAyr\nEly\n"),
    ("id,town,\n", "id,town\n"),
    ('id,n\n1,"1,234"\n2,"5,678"\n', 'id,n\n1,"1,234"\n2,"5,678"\n'),
    ("id,town\n1,Ayr\n2\n3,Ely\n", "id,town\n1,Ayr\n3,Ely\n"),
    ('"]] --\nend",not,2x\n1,2,3\n', "end,not,2x\n1,2,3\n"),
])
def test_odd_layouts(tenon, content, printed):
    assert started(tenon, {"result.csv": content})[1] == printed


def test_keys_come_from_names_and_values(tenon):
    spec, printed = started(tenon, {
        "orders.csv": "id,qty,customer_id,item\n1,2,2,007\n2,1,9,12\n",
        "customers.csv": "id,name,country\n1,Ann,FR\n2,Bob,DE\n",
        "countries.csv": "iso,name\nDE,Germany\nFR,France\n",
        "prices.csv": "item,price\n12,1.5\n12,2.5\n",
        "notes.csv": "remark\nnone\n",
    })
    assert '"customers.id = orders.customer_id"' in spec and '"countries.iso = customers.country"' in spec
    assert '-- left_join "notes"' in spec
    assert printed.splitlines() == [
        "id,qty,customer_id,item,name,country,countries_name,price",
        "1,2,2,007,Bob,DE,Germany,",
        "2,1,9,12,,,,1.5",
        "2,1,9,12,,,,2.5",
    ]


def test_files_that_cannot_be_described(tenon):
    tenon.write({"empty.csv": "", "open.csv": 'a,b\n1,"x\n', "wide.csv": "a,b\n".encode("utf-16")})
    assert "absent.csv" in tenon("init", "absent.csv", status=3).stderr
    assert "empty" in tenon("init", "empty.csv", status=2).stderr
    assert "line 2" in tenon("init", "open.csv", status=2).stderr
    assert "UTF-16" in tenon("init", "wide.csv", status=2).stderr
    assert "plain files" in tenon("init", "-", status=2).stderr
