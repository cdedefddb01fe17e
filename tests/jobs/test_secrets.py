"""No message, stats file or row that Tenon words shows a secret, however long or oddly spelt."""
import csv
import io
import random
import re
import string

import pytest

TOKEN = 'param "token" { env = "TOKEN", secret = true }\n'

READING = TOKEN + """
input "rows" { from = csv { path = "-" }, columns = { "id int" } }
map "rows" { output "ids" { columns = { "id" }, to = csv { path = "-" } } }
"""

WRITING = TOKEN + """
input "rows" { from = values { { 1 } }, columns = { "id int" } }
map "rows" {
  output "narrow" { columns = { "upper(:token) || '!' as token" }, to = fixed { path = "narrow.txt", widths = { 3 } } },
  output "errors" { catch = "errors", columns = { "reject.message" }, to = csv { path = "-" } },
}
"""


def letters(count):
    return "".join(random.Random(count).choices(string.ascii_lowercase, k=count))


SECRETS = [letters(9), letters(200), letters(20_000), f'{letters(7)}"{letters(8)}\'\\{letters(9)}',
           f"{letters(7)}\n\t{letters(8)}", f" {letters(9)} "]


def assert_hidden(secret, said):
    assert "***" in said
    assert not [word for word in re.findall("[a-z]{7}", secret) if word in said.lower()], said


def as_csv(*fields):
    text = io.StringIO()
    csv.writer(text).writerows([["id"], *([field] for field in fields)])
    return text.getvalue()


def test_a_secret_in_the_data_is_hidden_in_errors_and_bad_rows(tenon):
    stops = tenon.build(READING, name="stops")
    keeps = tenon.build(READING.replace('"id int" }', '"id int" }, bad_rows = csv { path = "bad.csv" }'), name="keeps")
    for secret in SECRETS:
        for lead in ("x", "x" * 110):
            how = {"env": {"TOKEN": secret}, "stdin": as_csv(1, lead + secret)}
            assert_hidden(secret, stops("--stats", "stats.json", status=1, **how).stderr + tenon.read("stats.json"))
            keeps(**how)
            assert_hidden(secret, tenon.read("bad.csv"))


def test_a_secret_that_is_too_long_for_a_message_is_hidden(tenon):
    job = tenon.build(READING.replace('"-"', '"${token}"', 1))
    assert_hidden(SECRETS[2], job(env={"TOKEN": SECRETS[2]}, status=3).stderr)
    said = job("--param", "token=two", "halves", status=2).stderr
    assert "stray word" in said and "two" not in said and "halves" not in said


@pytest.mark.parametrize("is_caught", [True, False])
def test_what_is_computed_from_a_secret_is_hidden(tenon, is_caught):
    job = tenon.build(WRITING if is_caught else re.sub('  output "errors".*', "", WRITING))
    for secret in SECRETS:
        done = job("--stats", "stats.json", env={"TOKEN": secret}, status=0 if is_caught else 1)
        assert_hidden(secret, done.stdout + done.stderr + tenon.read("stats.json"))
