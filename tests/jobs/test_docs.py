"""The manual's specs are sound, and its links lead somewhere."""
import re

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def specs(page):
    """A `lua` block with a map is a whole spec."""
    return [code for language, code in FENCED.findall(page.read_text("utf-8"))
            if language == "lua" and re.search(r'^map "', code, re.MULTILINE)]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_spec_passes_check_without_a_warning(tenon):
    found = {f"{page.stem}-{number}.lua": spec for page in PAGES for number, spec in enumerate(specs(page), 1)}
    assert "language-1.lua" in found
    tenon.write(found)
    for name in found:
        assert "warning" not in tenon("check", name).stderr


def test_each_recipe_is_its_example():
    page = ROOT / "docs/recipes.md"
    names = re.findall(r"\]\(\.\./examples/([\w-]+)\)", prose(page))
    assert names and specs(page) == [(ROOT / "examples" / name / "job.lua").read_text("utf-8") for name in names]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file_and_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
