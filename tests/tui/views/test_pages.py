"""The renderers, read back by parsers that we did not write."""

from html.parser import HTMLParser

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tabscout_tui.views.blocks import Chart, Grid, Line, Number
from tabscout_tui.views.html import page
from tabscout_tui.views.markdown import markdown
from tabscout_tui.views.page_blocks import (
    Code,
    DistributionChart,
    FoldedGrid,
    HeadlineTiles,
    LabelledLine,
    MeterCell,
    NumberedList,
    Title,
)

PIECES = [
    *"\\`*_[]()<>|~$@#&!-+=.:\"' a1",
    "<b>",
    "&amp;",
    "www.a.com",
    "http://a.com",
    "a@b.com",
    "1. ",
    "---",
]
odd_text = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip).filter(bool)
GITHUB = MarkdownIt("gfm-like").use(dollarmath_plugin)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())


def view_of(text):
    return [
        Title(text, level=1),
        *(Line(text, tone) for tone in ("plain", "heading", "warning")),
        LabelledLine(f"error: {text}"),
        Code(text),
        Grid([text, text], [[text, Number(1, text)]]),
        HeadlineTiles([text], [[text], [text]]),
        NumberedList([text] * 3, [["1", text, text]]),
        FoldedGrid([text], [[MeterCell(1, text, 0.5)]], text),
        DistributionChart([text], [[text]], text, text, [(text, 0.5, [1.0])], [text]),
        Chart("x", text, {text: [(1, 2), (10, 3)]}, log_x=True),
    ]


def assert_stays_text(draw, text):
    odd, tame = Parsed(draw(view_of(text))), Parsed(draw(view_of("WORD")))
    assert odd.tags == tame.tags
    assert odd.texts == [each.replace("WORD", text) for each in tame.texts]


@given(odd_text)
@example('"><script>alert(1)</script>')
def test_text_stays_text_in_html(text):
    assert_stays_text(lambda view: page(view).replace(' class="long"', ""), text)


@given(odd_text)
@example("[a](http://a.com) ![b](c) <img src=x> a\\|b $x$ _a_ snake_case")
@example("1. one")
@example("- item")
@example("> quote")
@example("```")
def test_text_stays_text_in_markdown(text):
    assert_stays_text(lambda view: GITHUB.render(markdown(view)), text)


def test_a_line_break_in_a_cell_does_not_end_its_row():
    assert markdown([Grid(["a"], [["b\nc"]])]).splitlines() == ["| a |", "|---|", r"| b\\nc |"]


def test_a_chart_places_points_by_their_values():
    html = page([Chart("rows", "score", {"a": [(10, 50), (100, 60), (1000, 100)]}, log_x=True)])
    for place in ('cx="0.0%" cy="100.0%"', 'cx="50.0%" cy="80.0%"', 'cx="100.0%" cy="0.0%"'):
        assert place in html.replace("-0.0", "0.0")


def test_a_chart_of_one_point_or_none_is_drawn():
    assert 'cx="50.0%" cy="50.0%"' in page([Chart("x", "y", {"a": [(5, 100)]}), Chart("x", "y", {"a": []})])
