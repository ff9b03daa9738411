"""Text files as other programs export them give the right values with no options."""

import csv
import io
import json
import tarfile
from datetime import datetime, time
from pathlib import Path

import polars as pl
import pytest

from tabscout.core.errors import ReadError
from tabscout.profiling.profile import profile_table
from tabscout.reading import spool
from tabscout.reading.preview import preview
from tabscout.reading.settings import Settings
from tabscout.reading.table import open_table

CASES = Path(__file__).parents[2] / "fixtures" / "cases" / "reading"


def columns(path):
    return {column.name: column for column in profile_table(open_table(path)).columns}


def read(path):
    """A table's names and trimmed cells, which its preview and its stored settings must give too."""

    def cells(table):
        rows = pl.concat(table.text_batches()).fill_null("").rows()
        return table.names, [tuple(cell.strip() for cell in row) for row in rows]

    table, shown = open_table(path), preview(path, rows=2000)
    found = cells(table)
    assert cells(open_table(path, table.settings)) == found
    assert (shown.names, [tuple(cell.strip() for cell in row) for row in shown.rows]) == found
    return found


def test_a_survey_with_three_header_rows():
    names, rows = read(CASES / "three_header_rows.csv")
    assert (names[-1], len(rows)) == ("Q3", 60)
    found = columns(CASES / "three_header_rows.csv")
    assert found["Q3"].distinct == 2
    assert not any(column.missing for column in found.values())


PLOTS = "".join(f"P{n},{n}.5,{n + 30},{n * 2}.5,{n + 40},{('good', 'poor')[n % 2]}\n" for n in range(12))
SEASONS = ("Plot", "Spring Height", "Spring Mass", "Autumn Height", "Autumn Mass", "Result")


@pytest.mark.parametrize("title", ["", "Field trial,,,,,\n", "Trial,Trial,Trial,Trial,Trial,Trial\n"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Plot,Spring,,Autumn,,Result\n,Height,Mass,Height,Mass,\n", SEASONS),
        ("Plot,Spring,Spring,Autumn,Autumn,Result\nPlot,Height,Mass,Height,Mass,Result\n", SEASONS),
        (",Spring,Spring,Autumn,Autumn,Result\n,Height,Mass,Height,Mass,\nPlot,,,,,\n", SEASONS),
        (
            "Plot,Height,,Mass,,Result\n,2023,2024,2023,2024,\n",
            ("Plot", "Height 2023", "Height 2024", "Mass 2023", "Mass 2024", "Result"),
        ),
        (
            "Plot,Crop,,,,Result\n,Spring,,Autumn,,\n,Height,Mass,Height,Mass,\n",
            ("Plot", *(f"Crop {name}" for name in SEASONS[1:5]), "Result"),
        ),
        (",Spring,,Autumn,,\nPlot,Height,Mass,Height,Mass,Result\n", SEASONS),
        (
            "Site,Size,Size,Size,Soil,Result\nplot,a,b,c,d,kind\n",
            ("Site plot", "Size a", "Size b", "Size c", "Soil d", "Result kind"),
        ),
        ("Plot,a,b,c,d,Result\n,cm,g,cm,g,\n", ("Plot", "a", "b", "c", "d", "Result")),
        ("Site:,Old quarry,,,,\nPlot,a,b,c,d,Result\n", ("Plot", "a", "b", "c", "d", "Result")),
    ],
)
def test_names_that_span_columns_join_the_names_under_them(write, title, header, names):
    found, rows = read(write(title + header + PLOTS))
    assert (found, len(rows)) == (names, 12)


def test_a_quoted_line_break_stays_in_its_cell():
    _, rows = read(CASES / "quoted_line_break.csv")
    assert [row[2] for row in rows] == ["12 High St\nLeeds", "3 Mill Rd", "9 Oak Ln"]


def test_quoted_lines_that_look_like_rows():
    found = columns(CASES / "quoted_sizes.csv")
    assert len(read(CASES / "quoted_sizes.csv")[1]) == 50
    assert (found["qty"].kind, found["cls"].missing) == ("numeric", 0)


def test_addresses_of_several_lines(write, small_blocks):
    addresses = ["{} High St\nLeeds", "Flat 2, {}\n4, Mill Rd\r\nYork", "{} Oak Ln"]
    rows = [
        (f"P{n}", str(20 + n % 50), addresses[n % 3].format(n), str(n * 40), "ab"[n % 2]) for n in range(1000)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([("name", "age", "address", "income", "class"), *rows])
    path = write(text.getvalue())
    assert read(path)[1] == rows
    assert columns(path)["age"].mean == pytest.approx(44.5)


def test_a_console_table():
    names, rows = read(CASES / "boxed.txt")
    assert (names, len(rows)) == (("depot", "crates", "weight", "status"), 30)
    assert rows[0] == ("Port Ash", "36", "8.75", "ok")


DEPOT_NAMES = ("depot", "crates", "net weight", "status")
DEPOTS = [
    (
        ("Port Ash", "", "Elm, West", "Bay")[n % 4],
        str(n * 37 % 120),
        f"{n}.25" * (n % 5 > 0),
        ("ok", "late", "")[n % 3],
    )
    for n in range(1, 25)
]


def drawn(pattern, rows=(DEPOT_NAMES, *DEPOTS)):
    return [pattern.format(*row) for row in rows]


def boxed(pattern, top=None, middle=None, bottom=None, footer=None):
    header, *body = drawn(pattern)
    return "\n".join(filter(None, [top, header, middle, *body, bottom, footer])) + "\n"


RULE = "+-----------+--------+------------+--------+"
PADDED = "| {:9} | {:>6} | {:>10} | {:6} |"
PRINTED = {
    "MySQL": boxed(PADDED, f"mysql> select * from depots;\n{RULE}", RULE, RULE, "24 rows in set (0.00 sec)"),
    "psql": boxed(" {:9} | {:>6} | {:>10} | {}", middle=RULE[1:-1], footer="(24 rows)\n"),
    "Markdown": boxed("| {} | {} | {} | {} |", middle="|:--|--:|--:|---|"),
    "Markdown without sides": boxed("{} | {} | {} | {}", middle="--- | --- | --- | ---"),
    "grid": RULE + "\n" + "".join(f"{line}\n{RULE}\n" for line in drawn(PADDED)),
    "box drawing": boxed(PADDED.replace("|", "│"), "┌───┬───┐", "├───┼───┤", "└───┴───┘"),
    "left-aligned": boxed("{:11}{:8}{:12}{}"),
    "right-aligned": boxed("{:>10}{:>8}{:>12}{:>8}"),
    "tight": boxed("{:9} {:>6} {:>10} {}"),
    "ruled": boxed(
        "{:9} {:>6} {:>10} {}", middle="--------- ------ ---------- ------", footer="\n(24 rows affected)"
    ),
    "titled": boxed("{:11}{:>8}{:>12}  {}", top="Deliveries to the depots in March\n"),
}


@pytest.mark.parametrize("style", PRINTED)
def test_printed_tables(write, small_blocks, style):
    assert read(write(PRINTED[style])) == (DEPOT_NAMES, DEPOTS)


@pytest.mark.parametrize("dot", "·…")
def test_dots_for_rows_that_a_console_left_out_are_no_row(write, dot):
    rows = drawn(PADDED, [*DEPOTS[:2], (dot,) * 4, *DEPOTS[2:]])
    assert read(write("\n".join([RULE, *drawn(PADDED, [DEPOT_NAMES]), RULE, *rows])))[1] == DEPOTS


def test_a_bar_in_a_boxed_cell(write):
    rows = [*DEPOTS, ("a|b", "1", "2", "ok")]
    assert (
        read(write("\n".join([RULE, *drawn(PADDED, [DEPOT_NAMES]), RULE, *drawn(PADDED, rows)])))[1] == rows
    )


def test_fixed_width_cells_that_grow_after_the_head(write):
    rows = [*DEPOTS * 15, ("Port Ash North", "", "1.5", "ok"), ("Elm", "123456789", "", "ok")]
    assert read(write("\n".join(drawn("{:16}{:>10}{:>12}  {}", [DEPOT_NAMES, *rows]))))[1] == rows


def test_fixed_width_with_blank_cells():
    found = columns(CASES / "fixed_width_gaps.txt")
    assert (found["height"].minimum, found["height"].maximum, found["height"].missing) == (135, 443, 6)
    assert (found["age"].kind, found["verdict"].missing) == ("numeric", 0)


def test_fixed_width_with_single_spaces():
    names, rows = read(CASES / "fixed_width_tight.txt")
    assert (names, len(rows)) == (("species", "soil", "age", "verdict"), 30)
    assert all(map(all, rows))


def values(path):
    return profile_table(open_table(path)).sample.to_dict(as_series=False)


@pytest.mark.parametrize("name", ["spaces", "weights", "declared_date"])
def test_arff_cases_have_two_classes(name):
    assert set(columns(CASES / f"{name}.arff")["cls"].counts) == {"yes", "no"}


def test_arff_dates_and_sparse_rows_are_as_declared():
    assert values(CASES / "declared_date.arff")["d"][1] == datetime(2024, 3, 2, 13, 30)
    assert values(CASES / "spaces.arff")["c"][:3] == ["green", "green", "red"]
    assert "weights" in open_table(CASES / "weights.arff").notes[0]


def arff(declaration, *rows):
    return "\n".join(["@relation r", f"@attribute a {declaration}", "@attribute b {x y}", "@data", *rows])


@pytest.mark.parametrize(
    ("declaration", "row", "value"),
    [
        ("numeric", "1.234 x", 1.234),
        ("REAL [0, 5]", "'2',\tx, {0.5} % weighed", 2),
        ("numeric", "{1 x} {3}", 0),
        ("numeric", "?,x", None),
        ("numeric", ",x", None),
        ("{'?', NA}", "'?',x", "?"),
        ("{'?', NA}", "NA,x", "NA"),
        ("string", r"'50% of\n{it\'s}',x", "50% of\n{it's}"),
        ("string", "two words,x", "two words"),
        ("date", "2024-03-01T10:20:30,x", datetime(2024, 3, 1, 10, 20, 30)),
        ("date", "{1 x}", datetime(1970, 1, 1)),
        ("date yyyy-MM", "2024-03,x", datetime(2024, 3, 1)),
        ("date 'MM/dd/yy HH'", "'02/03/99 17',x", datetime(1999, 2, 3, 17)),
        (
            "date \"EEE, d MMM yyyy 'at' h:mm a\"",
            "'Fri, 1 Mar 2024 at 12:05 AM',x",
            datetime(2024, 3, 1, 0, 5),
        ),
        ("date \"yyyyMMdd'T'HHmmZ\"", "20240301T1000+0100,x", "2024-03-01T10:00:00+01:00"),
        ("date HH:mm:ss.SSS", "10:20:30.250,x", time(10, 20, 30, 250_000)),
    ],
)
def test_arff_values(write, declaration, row, value):
    assert open_table(write(arff(declaration, row))).head().rows() == [(value, "x")]


def test_arff_values_that_are_not_as_declared_do_not_vanish(write):
    with pytest.raises(ReadError, match=r"line 6: '1\.5kg' does not fit 'a', which is declared as numeric"):
        open_table(write(arff("numeric", "1,x", "1.5kg,y")))
    with pytest.raises(ReadError, match="line 5: '13/13/2024'"):
        open_table(write(arff("date dd/MM/yyyy", "13/13/2024,y")))
    table = open_table(write(arff("numeric", "1,x", "lost,z", "3")), Settings(missing=("lost",)))
    assert table.head().rows() == [(1, "x"), (None, "z")]
    assert "line 6: 'z' is not among the declared values" in table.notes[0]
    assert [entry.line for entry in table.set_aside] == [7]


@pytest.mark.parametrize(("name", "label"), [("cp1252_eur", "10 €"), ("cp1252_fr", "Genève")])
def test_a_western_code_page_is_detected_and_named(name, label):
    table = open_table(CASES / f"{name}.csv")
    assert table.slice(0, 1)["v"][0] == label
    assert f"read as cp1252, so that line 2 has {label!r}" in table.notes[0]


OBJECTS = [{"mass": 1.001 + n, "site": {"name": "Plzeň ]},"}, "kind": "ab"[n % 2]} for n in range(40)]
JSON_TEXTS = {
    "one line": json.dumps(OBJECTS, ensure_ascii=False),
    "indented": "\ufeff" + json.dumps(OBJECTS, indent=2),
    "indented objects": "\n".join(json.dumps(one, indent=2) for one in OBJECTS),
    "lines": "\n".join(map(json.dumps, OBJECTS)),
    "wrapped": json.dumps({"fields": [{"name": "mass"}], "count": 40, "data": OBJECTS, "next": None}),
    "wrapped and indented": json.dumps({"data": OBJECTS}, indent=1),
}


@pytest.mark.parametrize("chunk", [7, 2**19])
@pytest.mark.parametrize("style", JSON_TEXTS)
def test_json_objects_are_rows(write, monkeypatch, style, chunk):
    monkeypatch.setattr(spool, "CHUNK_BYTES", chunk)
    table = open_table(write(JSON_TEXTS[style]), Settings(decimal=","))
    assert table.settings.decimal == "."
    assert profile_table(table).sample.rows() == [(one["mass"], "Plzeň ]},", one["kind"]) for one in OBJECTS]


def test_json_lines_that_hold_arrays_are_no_wrapper(write):
    assert read(write('{"id": 1, "parts": [{"a": "x"}]}\n{"id": 2, "parts": []}\n'))[0] == ("id", "parts")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a": 2},\n{"a": oops}]', "line 3: the JSON is broken"),
        ('[{"a": 1},\n{"a": 2}', "line 2: the JSON is broken or cut short"),
        ('{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}', "an object for each row"),
    ],
)
def test_json_that_is_no_table(write, text, cause):
    with pytest.raises(ReadError, match=cause):
        open_table(write(text))


def tarred(mode, *names):
    file, content = io.BytesIO(), ("Plot,a,b,c,d,Result\n" + PLOTS * 20).encode()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tar_archive_of_one_file(write, small_blocks, mode):
    path = write(tarred(mode, "./._plots.csv", "./plots.csv"))
    names, rows = read(path)
    assert (names[0], len(rows)) == ("Plot", 240)
    with pytest.raises(ReadError, match=r"several files \(a\.csv, b\.csv\)"):
        read(write(tarred(mode, "a.csv", "b.csv")))


def test_a_frame_as_pandas_prints_it(write):
    rows = [
        (str(n), ("Ann Lee", "Bo", "Christopher")[n % 3], f"2024-01-{n + 1:02} 10:30:00", str(n * 7))
        for n in range(12)
    ]
    lines = drawn("{:<2}{:>13}{:>20}{:>4}", [("", "first name", "when", "n"), *rows])
    assert read(write("\n".join(lines))) == (("row_label", "first name", "when", "n"), rows)


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("a b c\n" + "1 2 x\n4 5 x\n6 7 y\n3  y\n" * 3, ("a", "b", "c"), 12),
        ("#  mass  size kind\n" + "  18.40    42 a\n   7.25   130 b\n" * 5, ("mass", "size", "kind"), 10),
        ('id,note\n1,"a|b\n---|---\n1|2\n3|4\n5|6"\n2,x\n', ("id", "note"), 2),
        (
            "shape: (4, 2)\n┌──┬──┐\n│ a ┆ b │\n│ --- ┆ --- │\n│ i64 ┆ f64 │\n╞══╪══╡\n"
            + "│ 1 ┆ 2.5 │\n" * 4,
            ("a", "b"),
            4,
        ),
    ],
)
def test_shapes_that_resemble_others(write, text, names, count):
    found, rows = read(write(text))
    assert (found, len(rows)) == (names, count)


@pytest.mark.parametrize("questions", ["How old are you?,Where?,Again?", ",Response,Response"])
def test_questions_above_columns_of_labels_are_no_row(write, questions):
    answers = [f"{20 + row},{['Oslo', 'Rio'][row % 2]},{['no', 'yes'][row % 3 > 0]}" for row in range(40)]
    assert len(read(write("\n".join(["Q1,Q2,Q3", questions, *answers])))[1]) == 40
    for first in ("19,Bern,maybe", ",Bern,yes"):
        assert len(read(write("\n".join(["Q1,Q2,Q3", first, *answers])))[1]) == 41


def test_a_grouped_frame_as_pandas_writes_it(write):
    rows = "".join(f"{town},{sex},{n},{2 * n}\n" for n, town in enumerate(["Oslo", "Rio"]) for sex in "FM")
    text = ",,age,age,mass,mass\n,,mean,max,mean,max\ntown,sex,,,,\n" + rows.replace("\n", ",1.5,2.5\n")
    names, found = read(write(text))
    assert (names[:3], len(found)) == (("town", "sex", "age mean"), 4)


def test_a_consoles_count_of_rows_is_no_row(write):
    rows = "".join(f"{20 + row:10} Oslo       {['no', 'yes'][row % 2]}\n" for row in range(30))
    path = write(f"       AGE CITY       OUT\n---------- ---------- ---\n{rows}\n30 rows selected.\n")
    assert columns(path)["OUT"].counts == {"no": 15, "yes": 15}


def test_times_with_a_zones_abbreviation_are_local(write):
    column = columns(write("at,n\n1970-01-01 00:30:00 EST,1\n1970-01-01 01:00:00 EDT,2\n"))["at"]
    assert (column.kind, column.minimum, column.maximum) == ("datetime", 1800, 3600)


def test_a_question_that_spans_its_options_among_labels(write):
    answers = (
        f"{['Oslo', 'Rio'][n % 2]},{'Bus' * (n % 2)},{'Car' * (n % 3 == 0)},{n % 5 > 1}" for n in range(40)
    )
    names, rows = read(write("\n".join(["Where?,Which?,,Again?", "Response,Bus,Car,Response", *answers])))
    assert (names[1:3], len(rows)) == (("Which? Bus", "Which? Car"), 40)
