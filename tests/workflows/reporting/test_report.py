import json
import random
import re
import shlex
from pathlib import Path
from pkgutil import resolve_name

import polars as pl
import pytest
from click.testing import CliRunner

import tabscout
from models.racing import only
from tabscout.core.display import NotebookDisplay, rendered
from tabscout.core.message import Cell, Hint, Message
from tabscout.core.plain_data import to_plain
from tabscout.profiling.findings.finding import Finding
from tabscout.profiling.findings.registry import TableCheck
from tabscout.reading.settings import Settings
from tabscout.workflows.data import roles
from tabscout.workflows.reporting import report as workflow
from tabscout_tui.commands.main import cli
from tabscout_tui.views.preview import repeating_command
from tabscout_tui.views.results import VIEWS
from tui.helpers import running

SECTIONS = [
    "Conclusions",
    "The model",
    "Rules",
    "Race",
    "Advice",
    "Columns",
    "To repeat this",
    "Appendix: meta-features",
]


@pytest.fixture
def people(tmp_path, monkeypatch):
    """Every value that must stay out of a report holds SECRET or 987654."""
    draw, lines = random.Random(0), ["mail,patient_id,town,pay,remark,class"]
    for n in range(120):
        town = {3: "Žďár SECRET", 4: "žďár SECRET"}.get(n, ["North", "South"][n % 2])
        pay = {5: "SECRET", 6: "987654"}.get(n, draw.randint(100, 900))
        label = "SECRETclass" if n < 3 else ["yes", "no"][(n + (n % 10 == 9)) % 2]
        lines.append(f"SECRET{n}@a.cz,SECRET-{n // 6},{town},{pay},some SECRET words {n} in a row,{label}")
    lines.insert(50, "SECRET,1,2,3,4,5,6,7")
    monkeypatch.chdir(tmp_path)
    Path("people.csv").write_text("\n".join(lines) + "\n", "cp1250")
    return "people.csv"


@pytest.fixture
def quick():
    """Only two models race."""
    tabscout.switch_models(
        [m.name for m in tabscout.list_models().models if m.name not in ("tree", "lda")], on=False
    )


def run(*words):
    return CliRunner().invoke(cli, words, catch_exceptions=False)


def assert_discreet(*texts):
    for text in texts:
        assert not re.findall(r".{0,60}(?:SECRET|987,?654\b).{0,20}", text)


def test_a_report_has_every_part_and_no_private_value(people, quick):
    result = tabscout.report(people, "out.html", jobs=1)
    page = Path("out.html").read_text("utf-8")
    assert re.findall(r"<h2.*?>(.*?)</h2>", page) == SECTIONS
    assert f"Expect about {result.comparison.results[0].score:.1%}" in page
    assert re.search(f"Use ({result.model_names[result.comparison.best]}|the rules below)", page)
    assert "North" in page and "(rare class 1)" in page and "<svg" in page
    assert not re.search(r"<script|<link|<img|src=|url\(|@import|https?:", page)
    assert_discreet(page, rendered(result, "markdown"), json.dumps(to_plain(result)), result._repr_html_())
    for part in (result.profile, result.charts[0], result.characterization, result.advice, result.rules):
        assert part._repr_html_().startswith("<style>")
    assert result.comparison.best in result.comparison._repr_html_()

    # The table does make the other outputs quote these values, in each way that the report knows of.
    frank = tabscout.profile(people)
    quoting = {f.check for f in frank.findings if re.search("SECRET|987654", f.message)}
    assert quoting == {"rare_classes", "imbalance", "spellings", "unreadable_cells", "outliers"}
    assert "SECRET" in frank.reading_notes[0] and "SECRET" in frank.set_aside[0].text


def test_a_report_on_a_quantity_gives_no_rows_value():
    draw = random.Random(0)
    areas = [*(draw.randint(40, 140) for _ in range(199)), None]
    prices = [round(2000 * (area or 90) + draw.gauss(0, 9000)) for area in areas]
    # The greatest and least prices, and that of the one row without an area.
    prices[0], prices[1], prices[-1] = 587_654, 12_347, 187_651
    table = pl.DataFrame({"area": areas, "town": ["North", "South"] * 100, "price": prices})
    only("linear", "tree")
    result = tabscout.report(table, jobs=1)
    html, markdown = rendered(result, "html"), rendered(result, "markdown")
    assert result.characterization and result.comparison.details.bins and result.rules
    for text in (html, markdown, json.dumps(to_plain(result))):
        assert not re.findall(r".{0,60}\b(?:587,?654|12,?347|187,?651)\b", text)
    for text in (html, markdown):
        assert f"{sum(prices[::2]) / 100:,.0f}" in text  # The mean in the north.
        assert "the task is regression" in text and "always guessing the mean" in text and "RMSE" in text
    assert not re.search(r"\bclass", markdown.partition("## Appendix")[0])
    assert tabscout.column_detail(table, "area").bars[-1].mean == 187_651


def test_a_new_check_leaks_no_rare_cell_however_it_quotes_one(people, monkeypatch):
    def careless(evidence):
        town, pay = (evidence.profile.columns[evidence.place[name]] for name in ("town", "pay"))
        common, *_, rare = town.counts
        yield Finding(f"Plain text has {rare}.", ("town",))
        yield Finding(Message("Unmarked are {} and {:g}.", rare, pay.maximum))
        yield Finding(Message("Marked are {} and {}.", Cell(common, "town"), Cell(rare, "town")))
        yield Finding(Message("Use {}.", Hint("missing", [rare])))

    def said(profile):
        return [finding.message for finding in profile.findings if finding.check == "careless"]

    monkeypatch.setattr(roles, "REMARKS", (TableCheck("careless", "warning", careless),))
    dataset = tabscout.Dataset(people, no_target=True)
    assert all("SECRET" in message for message in said(tabscout.profile(dataset)))
    result = tabscout.report(dataset)
    assert said(result.profile)[1:3] == [
        "Unmarked are (withheld) and (withheld).",
        "Marked are North and (withheld).",
    ]
    assert_discreet(json.dumps(to_plain(result)), rendered(result, "html"), rendered(result, "markdown"))


def test_notes_on_a_test_file_and_problems_quote_no_cell(people, quick):
    others = Path(people).read_text("cp1250").replace("some ", "other ")
    Path("test.csv").write_text(others.replace("North", "New SECRET", 2), "cp1250")
    result = tabscout.report(people, test="test.csv", jobs=1)
    assert any("town that were not seen in training" in note for note in result.about.notes)
    assert not any("(withheld)" in note for note in result.about.notes)
    single = tabscout.report(pl.DataFrame({"x": range(4), "class": ["SECRET"] * 4}))
    assert "has only one value" in single.problems[0]
    assert_discreet(json.dumps(to_plain(result)), json.dumps(to_plain(single)))


def test_rules_keep_their_figures_but_not_their_private_values(people, quick):
    Path("own.rules").write_text(
        'IF patient_id = "SECRET-0" THEN SECRETclass\nIF town IN (North, "Žďár SECRET") THEN yes\nELSE no\n',
        "utf-8",
    )
    result = tabscout.report(tabscout.Dataset(people, keep="patient_id"), rules="own.rules", jobs=1)
    first, second, _ = result.rules.rules
    assert (first.correct, first.covered) == (3, 6)
    assert "North" in second.text and "withheld" in second.text
    assert_discreet(json.dumps(to_plain(result)), rendered(result, "html"))


def test_a_class_that_cannot_be_modelled_leaves_the_profile_and_the_reason(people):
    assert run("report", people, "--target", "mail", "-o", "out.md").exit_code == 0
    page = Path("out.md").read_text("utf-8")
    assert re.findall("^## (.*)", page, re.MULTILINE) == ["Conclusions", "Columns", "To repeat this"]
    assert "cannot be modelled" in page
    assert_discreet(page)


def test_raw_rows_and_rare_values_come_when_asked_for(people):
    result = json.loads(run("report", people, "--target=mail", "--rows=2", "--json").stdout)
    assert [row[0] for row in result["raw_rows"]["cells"]] == ["SECRET0@a.cz", "SECRET1@a.cz"]
    page = tabscout.report(tabscout.Dataset(people, target="remark"), min_count=1)._repr_html_()
    assert "SECRETclass" in page and "@a.cz" not in page


def test_the_command_on_the_page_makes_the_same_page(people):
    options = {"target": "mail", "ignore": ["remark"], "rename": {"pay": "net pay"}, "day_first": False}
    options |= {"levels": {"class": ["no", "yes"]}, "kinds": {"town": "text"}, "missing": ["?"]}
    tabscout.report(tabscout.Dataset(people, **options), "my page.md", seed=3, rows=1)
    page = Path("my page.md").read_text("utf-8")
    Path("my page.md").unlink()
    run(*shlex.split(re.search("^tabscout (report .*)", page, re.MULTILINE)[1]))
    assert Path("my page.md").read_text("utf-8") == page
    assert repeating_command(["-a"], Settings(day_first=False)) == "tabscout profile ./-a --month-first"


def test_a_frame_has_a_report_that_says_what_its_command_lacks():
    page = tabscout.report(pl.DataFrame({"x": range(30), "class": ["a"] * 30}))._repr_html_()
    assert "not read from a file" in page


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "out.pdf"], "End its name in .html or .md"),
        (["-o", "nowhere/out.md"], "does not exist"),
        (["-o", "out.md", "--group", "twon"], "Did you mean 'town'"),
        (["-o", "out.md", "--rows", "5000"], "from 0 to 1,000"),
        ([], "Name the page"),
    ],
)
def test_a_mistake_writes_nothing(people, words, cause):
    done = run("report", people, *words)
    assert done.exit_code and cause in done.stderr
    assert not list(Path().glob("out*"))


def test_the_input_is_never_replaced(people):
    table = Path(people).rename("table.md")
    with pytest.raises(tabscout.TabscoutError, match="is an input"):
        tabscout.report(table, table)


def test_every_displayed_result_has_a_view():
    for name in tabscout.__all__:
        getattr(tabscout, name)
    assert {kind.__name__ for kind in NotebookDisplay.__subclasses__()} == set(VIEWS)
    assert all(callable(resolve_name(f"tabscout_tui.views.{view}")) for view in VIEWS.values())


async def test_the_key_reuses_what_the_screens_hold_until_the_table_changes(people, quick, monkeypatch):
    calls = []
    for name in ("characterize", "recommend", "CompareRun"):
        real = getattr(workflow, name)
        monkeypatch.setattr(workflow, name, lambda *a, n=name, f=real, **k: calls.append(n) or f(*a, **k))
    async with running(people, scoring={"jobs": 1}) as user:
        await user.press("3", "4", "5", "P", "enter")
        assert (user.message, calls) == ("Wrote people-report.html.", [])
        assert re.findall(r"<h2.*?>(.*?)</h2>", Path("people-report.html").read_text("utf-8")) == SECTIONS
        await user.press("2")
        user.session.dataset.choose(ignore=["pay"])
        user.screen.changed()
        await user.press("P")
        await user.answer("second.md")
        assert calls == ["characterize", "recommend", "CompareRun"]
        assert "--ignore=pay" in Path("second.md").read_text("utf-8")


async def test_the_key_needs_a_table():
    async with running() as user:
        await user.press("P")
        assert "No table is open" in user.message
