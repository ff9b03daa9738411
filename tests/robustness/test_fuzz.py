"""Whatever a file holds, our parsers take it or refuse it with a message. TABSCOUT_TEST_FUZZ tries more."""

import json
import os
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import tabscout
from house_prices import houses
from models.racing import Threads
from tabscout import TabscoutError
from tabscout.advising.steering import read_steering
from tabscout.reading.table import open_table

fuzzed = settings(
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
    max_examples=int(os.environ.get("TABSCOUT_TEST_FUZZ", "25")),
)
TELLING = [None, True, 0, -1, 1e308, 10**30, float("nan"), "", "x", "%", "\ud800", "numeric", "datetime"]
values = st.sampled_from([*TELLING, [], {}, [[]], [None], ["x", "x"], [2, 1], [["a"]], {"x": 1}])
PIECES = [*"{}(),'\"%?\\ \n\0-=<", "1e999", "9" * 30, "é", "@data", "date", "%Q", '""', "MISSING", " AND "]

ARFF = """@relation 'r 1'
@attribute a numeric
@attribute 'b c' {x, 'y z', "w"}
@attribute d date "yyyy-MM-dd'T'HH:mm"
@attribute s string
@data
1,x,2024-01-02T10:00,'it\\'s' % note
{0 2, 1 'y z'}
?,w,?,t,{2}
"""
WEATHER = "outlook;humidity;wind;day;play\nSunny;80,5%;calm;1.12.2024;no\nrainy;?;gale;2.3.2024;yes\n"


def mangled_text(text, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice([*PIECES, ""]) + text[at + chance.choice([0, 0, 1, 3, 9]) :]
    return text


def mangled_json(text, chance, value):
    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    plain = json.loads(text)
    holder, key = chance.choice(list(places(plain)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = value
    return json.dumps(plain)


chances = st.randoms(use_true_random=True)


@fuzzed
@given(chances)
def test_arff(chance):
    Path("t.arff").write_text(mangled_text(ARFF, chance))
    with suppress(TabscoutError):
        tabscout.profile(tabscout.Dataset("t.arff", saved=False))


@fuzzed
@given(st.lists(st.text("ab ,'\"%?{}\\\t", max_size=6), min_size=1, max_size=4))
def test_quoted_arff_cells_come_back(cells):
    quoted = ("'" + cell.replace("\\", "\\\\").replace("'", "\\'") + "'" for cell in cells)
    head = "".join(f"@attribute c{n} string\n" for n in range(len(cells)))
    Path("t.arff").write_text(f"@relation r\n{head}@data\n{','.join(quoted)}\n")
    assert open_table("t.arff").first_batch().rows() == [tuple(cells)]


@fuzzed
@given(chances, st.sampled_from([".rules", ".sql", ".py", ".json"]))
def test_rules(chance, ending):
    Path("t.csv").write_text(WEATHER)
    Path("t.rules").write_text(mangled_text(Path("weather-1.rules").read_text(), chance))
    with suppress(TabscoutError):
        tabscout.check_rules(tabscout.Dataset("t.csv", saved=False), "t.rules", f"out{ending}")


@fuzzed
@given(chances)
def test_steering_rules(chance):
    Path("t.rules").write_text(mangled_text("IF n_rows > 5 AND n_rows <= 9 THEN PREFER lda\n", chance))
    with suppress(TabscoutError):
        read_steering("t.rules", ["n_rows"], ["lda"])


@fuzzed
@given(chances, values, st.sampled_from(["out.csv", "out.parquet"]), st.booleans())
def test_recipes(chance, value, output, refit):
    Path("t.recipe").write_text(mangled_json(Path("iris-1.recipe").read_text(), chance, value))
    with suppress(TabscoutError):
        tabscout.prepare("iris.csv", output, recipe="t.recipe", refit=refit)


@fuzzed
@given(chances, values, st.booleans())
def test_model_files(chance, value, in_card):
    with zipfile.ZipFile("rings-1.model") as old, zipfile.ZipFile("t.model", "w") as new:
        columns = [*json.loads(old.read("model.json"))["parsings"]]
        for name in old.namelist():
            spoilt = in_card and name == "model.json"
            new.writestr(name, mangled_json(old.read(name), chance, value) if spoilt else old.read(name))
    if not in_card:
        content = bytearray(Path("rings-1.model").read_bytes())
        content[chance.randrange(-250, 100)] = chance.randrange(256)  # Where a ZIP keeps its headers.
        Path("t.model").write_bytes(content)
    Path("t.csv").write_text(",".join(columns) + "\n" + (",".join("1" * len(columns)) + "\n") * 2)
    with suppress(TabscoutError):
        tabscout.predict("t.model", tabscout.Dataset("t.csv", saved=False), "out.csv", probabilities=True)


@pytest.fixture(scope="module")
def quantity_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantity")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TABSCOUT_HOME", str(folder))
        patch.setattr("tabscout.workflows.base.registry.Registry.past_measurements", lambda *_: {})
        return tabscout.train(houses(60), folder / "a.model", "linear", cluster=Threads()).path


@fuzzed
@given(chances, values, st.sampled_from(["promise", "fitted", None]))
def test_model_files_of_a_quantity(quantity_model, chance, value, part):
    with zipfile.ZipFile(quantity_model) as old, zipfile.ZipFile("t.model", "w") as new:
        card = json.loads(old.read("model.json"))
        spoilt = json.loads(mangled_json(json.dumps(card[part] if part else card), chance, value))
        for name in old.namelist():
            is_card = name == "model.json"
            new.writestr(
                name, json.dumps(card | {part: spoilt} if part else spoilt) if is_card else old.read(name)
            )
    with suppress(TabscoutError):
        written = tabscout.predict("t.model", houses(12), intervals=True, force=True).to_frame()
        assert written["prediction"].is_finite().all()


def test_a_base_table_may_spell_its_names_as_words():
    Path("t.csv").write_text("Dataset;N Rows;Best Model\nmine;10;Random Forest\nyours;20;LDA\n")
    tabscout.import_base("t.csv")
    known = tabscout.list_base(origin="user").datasets
    assert [(k.best, k.meta_features["n_rows"]) for k in known] == [("random_forest", 10), ("lda", 20)]


@fuzzed
@given(chances, st.booleans())
def test_base_import(chance, is_table):
    table = "dataset,n_rows,n_classes,best_model\na,10,2,lda\nb,20,,tree\n"
    Path("t").write_text(mangled_text(table if is_table else Path("base-1.jsonl").read_text(), chance))
    with suppress(TabscoutError):
        tabscout.import_base("t")
    tabscout.export_base("out")
    tabscout.import_base("out")
