"""The page as its owner sees it: on a phone, on a laptop and on paper."""

import re
import subprocess

import numpy as np
import pytest

from pyod_granular import audit

from .browsers import PROGRAMS, measured, program, run_chromium
from .orders import dirty, orders

LONG = "the_price_that_the_customer_paid_after_all_discounts_and_before_tax_in_euros"
STREET = "רחוב הרצל 12, תל אביב"
MISSPELT = STREET.replace("הרצל", "הרצן")
WIDTHS = 375, 1024, 1280

SCRIPT = """
function measure(page) {
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = each => each.getBoundingClientRect();
  const shown = (selector, within) => all(selector, within).filter(each => box(each).height);
  const cutOff = () => shown("html, .lines, article, .columns, aside")
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.className);
  const seen = {
    named: all(".worst li").filter(each => box(each).bottom <= 667).map(each => each.innerText),
    cutOff: cutOff(),
    street: all("article header bdi").map(each => each.textContent),
  };
  const card = all("article").find(each => all("tbody tr", each).length > 50);
  const control = card.querySelector("summary"), top = box(control).top;
  seen.lines = [0, 1, 2].map(() => {
    const count = shown("tbody tr", card).length;
    control.click();
    return count;
  });
  seen.controlStays = box(control).top == top && top < box(card.querySelector("table")).top;
  seen.rowsAtFirst = shown("aside").length;
  all("td button").find(each => each.textContent == "30").click();
  seen.cells = shown("aside dd").length;
  seen.marks = shown("aside mark").map(each => each.textContent);
  seen.cutOff.push(...cutOff());
  shown("aside button")[0].click();
  seen.rowsAtLast = shown("aside").length;
  return seen;
}
"""


@pytest.fixture(scope="module")
def page():
    table, rng = dirty().rename(columns={"price": LONG}), np.random.default_rng(0)
    table["street"] = rng.choice([STREET, "שדרות רוטשילד 7"], len(table))
    table["terms"] = table.city.str[:3].map(lambda city: f"{city} pays on delivery, " * 4 + "net")
    table.loc[30, "street"], table.loc[100:159, "weight"] = MISSPELT, -999
    table.loc[[60, 70], "terms"] = table.terms[table.city != table.city[60]].iloc[0]
    return audit(table).to_html()


@pytest.fixture(scope="module", params=list(PROGRAMS))
def seen(request, page, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return list(measured(request.param, folder, {"orders": page}, WIDTHS, SCRIPT).values())


def test_the_first_screen_names_the_worst_problems(seen):
    for each in seen:
        assert len(each["named"]) >= 3
        assert re.fullmatch(r"Error\s+weight: placeholder.*\s60 rows", each["named"][0], re.S)


def test_nothing_is_cut_off(seen):
    assert [each["cutOff"] for each in seen] == [[]] * len(WIDTHS)


def test_an_issue_opens_and_closes_from_above_its_rows(seen):
    assert {(*each["lines"], each["controlStays"]) for each in seen} == {(3, 60, 3, True)}


def test_a_listed_row_opens_whole_with_all_its_findings(seen):
    for each in seen:
        assert (each["rowsAtFirst"], each["cells"], each["rowsAtLast"]) == (0, 6, 0)
        assert each["marks"] == ["4000", MISSPELT]


def test_a_value_from_right_to_left_stays_in_one_piece(seen):
    assert all({STREET, MISSPELT} <= set(each["street"]) for each in seen)


def printed(page, folder, *options):
    reader, paths = program("pdftotext"), (folder / "page.html", folder / "page.pdf")
    paths[0].write_text(page, encoding="utf-8")
    run_chromium(folder, "--no-pdf-header-footer", f"--print-to-pdf={paths[1]}", paths[0].as_uri())
    return subprocess.check_output([reader, *options, paths[1], "-"], encoding="utf-8")


def test_on_paper(page, tmp_path):
    def heights(words):
        found = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">Error<', words)
        return {round(float(low) - float(high)) for high, low in found}

    words = printed(page, tmp_path, "-bbox")
    first, *_ = pages = [" ".join(re.findall(">(.*)</word>", p)) for p in words.split("</page>")]
    text = " ".join(pages)
    assert "weight: placeholder" in first.split("Problems by column")[0]
    assert (text.count("-999.0") > 50, "Only the first 50 are printed" in text) == (True, True)
    assert not re.search("Show|Close|Click", text)
    # A browser shrinks the whole page if one table is too wide.
    narrow = orders()
    narrow.loc[3, "city"] = "Utrehct"
    assert heights(words) == heights(printed(audit(narrow).to_html(), tmp_path, "-bbox")) != set()
