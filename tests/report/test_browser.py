"""The page in Chromium, at a phone's width."""

import pytest

from owbench.cli import main
from tests.browser import chromium
from tests.report.synthetic import make_result, store

pytestmark = pytest.mark.slow
WIDTH = 390


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    methods = [(), *((name, dim) for name in ("lda", "kernel_lda", "pca") for dim in (2, 8, 18))]
    options = {"dataset": "Libras", "source": "uea", "accuracy": 0.48}
    folder = store([make_result(*each, **options) for each in methods], tmp_path_factory.mktemp("outputs"))
    assert main(["report", f"output_dir={folder}"]) == 0
    with chromium() as driver:
        size = {"width": WIDTH, "height": 800, "deviceScaleFactor": 1, "mobile": True}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        driver.get((folder / "report/index.html").as_uri())
        driver.execute_script("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
        yield driver


def shown_methods(table):
    return [
        cell.text.rstrip(" †")
        for cell in table.find_elements("css selector", "tbody tr:not([hidden]) > :first-child")
    ]


def test_every_figure_fits(page):
    edges = page.execute_script(
        "return [...document.images].map((each) => each.getBoundingClientRect().right)"
    )
    assert len(edges) >= 4
    assert max(edges) <= WIDTH == page.execute_script("return document.documentElement.scrollWidth")


def test_8_point_text_in_a_figure_is_about_10_pixels_high(page):
    pixels_per_inch = page.execute_script(
        "return [...document.images].map((each) => each.width / each.style.getPropertyValue('--inches'))"
    )
    assert min(pixels_per_inch) * 8 / 72 >= 9.9


def test_the_names_stay_in_view_while_a_table_scrolls(page):
    boxes = page.execute_script("""return [...document.querySelectorAll('.scroll')].map((box) => {
        box.scrollLeft = 9999;
        const { left, right } = box.querySelector('td').getBoundingClientRect();
        return [box.scrollLeft, left, right];
    })""")
    assert boxes[0][0] > 100
    assert all(0 <= left < right < 0.6 * WIDTH for scrolled, left, right in boxes if scrolled)


def test_the_users_methods_show_above_the_published_ones(page):
    names = shown_methods(page.find_element("css selector", "table[aria-label*='from elsewhere']"))
    assert ["published" in name for name in names] == [False] * 10 + [True] * 2


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("lda 8", ["lda 8"]),
        ("8 pca", ["pca 8"]),
        ("kern", ["kernel_lda 2", "kernel_lda 8", "kernel_lda 18"]),
        ("(", []),
    ],
)
def test_the_filter_matches_names_and_whole_numbers(page, query, expected):
    table = page.find_element("css selector", "figure.table")
    (box := table.find_element("tag name", "input")).clear()
    box.send_keys(query)
    assert [name.partition(" /")[0] for name in shown_methods(table)] == expected
