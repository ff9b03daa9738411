import io

import polars as pl
import pytest
from click.testing import CliRunner
from sklearn import metrics

from models.racing import Threads, rings
from tabscout.core.errors import ReadError, TabscoutError
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.predicting import table_predictor as predicting
from tabscout.workflows.predicting.predict import predict
from tabscout.workflows.training.train import train
from tabscout_tui.commands.main import cli


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on a file with semicolons and decimal commas, in which a code tells most of the class."""
    folder = tmp_path_factory.mktemp("trained")
    coded(300).write_csv(folder / "t.csv", separator=";", decimal_comma=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TABSCOUT_HOME", str(folder))
        patch.setattr("tabscout.workflows.base.registry.Registry.past_measurements", lambda *_: {})
        dataset = Dataset(folder / "t.csv", kinds={"code": "categorical"})
        return train(dataset, folder / "a.model", "knn", cluster=Threads(), metric="roc_auc").path


def coded(rows, seed=0):
    return rings(rows, seed).select(
        "x", "z", "colour", (pl.col("x").abs() > 1).cast(int).alias("code"), "class"
    )


def applied(model, source, **options):
    result = predict(model, source, output := io.BytesIO(), **options)
    separator = ";" if b";" in output.getvalue() else ","
    return result, pl.read_csv(output.getvalue(), separator=separator, infer_schema=False)


def test_cells_are_copied_and_columns_may_move_come_or_hold_new_values(model, tmp_path):
    text = 'note;code;z;colour;x\n007; 1.0 ;2,50;mauve;2,0\n"a;b";0;0,10;red;\n'
    (tmp_path / "new.csv").write_text(text)
    result = predict(model, tmp_path / "new.csv", tmp_path / "out.csv")
    expected = 'note;code;z;colour;x;prediction\n007; 1.0 ;2,50;mauve;2,0;outer\n"a;b";0;0,10;red;;inner\n'
    assert (tmp_path / "out.csv").read_text() == expected
    assert result.score is None and len(result.notes) == 1 and "'mauve'" in result.notes[0]


def test_streamed_scores_equal_scikit_learns(model, monkeypatch):
    monkeypatch.setattr(predicting, "CHUNK_ROWS", 64)
    monkeypatch.setattr(predicting, "BATCH_OUTPUTS", 400)
    result, out = applied(model, coded(700, 1), probabilities=True)
    true, given, chance = out["class"], out["prediction"], out["probability_outer"].cast(float)
    assert true.equals(coded(700, 1)["class"]) and result.scores["accuracy"] > 0.8
    positive = coded(300)["class"].value_counts().sort("count")["class"][0]  # The rarer in training.
    of_positive = out[f"probability_{positive}"].cast(float)
    assert result.scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(true, given),
            "balanced_accuracy": metrics.balanced_accuracy_score(true, given),
            "f1_macro": metrics.f1_score(true, given, average="macro"),
            "roc_auc": metrics.roc_auc_score(true == "outer", chance),
            "log_loss": metrics.log_loss(true == "outer", chance),
            "average_precision": metrics.average_precision_score(true == positive, of_positive),
        },
        abs=1e-3,
    )


def test_another_decimal_mark_is_read_as_the_file_proves(model, tmp_path):
    coded(50, 1).write_csv(path := tmp_path / "points.csv")
    assert applied(model, path)[0].scores == applied(model, coded(50, 1))[0].scores


def test_a_missing_column_is_named_and_can_be_pointed_to(model):
    table = coded(20).rename({"colour": "color"})
    with pytest.raises(TabscoutError, match=r"no column 'colour'.*'color'"):
        applied(model, table)
    assert applied(model, Dataset(table, rename={"color": "colour"}))[1].columns[2] == "color"


def test_a_header_alone_and_a_column_named_prediction(model, tmp_path):
    (tmp_path / "new.csv").write_text("x;z;colour;code;prediction\n")
    result, out = applied(model, tmp_path / "new.csv")
    assert (result.rows, out.columns[-1]) == (0, "prediction_2")


def test_the_command_applies_rules_and_names_the_one_that_fired(tmp_path):
    (tmp_path / "a.rules").write_text("IF x > 1 THEN class = outer\nELSE class = inner\n")
    (tmp_path / "t.csv").write_text("x,class\n2,outer\n0,outer\n0.5,inner\n3,outer\n")
    paths = [str(tmp_path / name) for name in ("a.rules", "t.csv", "out.csv")]
    done = CliRunner().invoke(cli, ["predict", *paths[:2], "-o", paths[2], "--rule"])
    assert "accuracy 75.0%" in done.output
    assert pl.read_csv(paths[2])["rule"].to_list() == [1, 2, 2, 1]


def test_a_cut_or_absent_file_gives_a_message(model, tmp_path):
    with open(model, "rb") as whole:  # noqa: PTH123
        (tmp_path / "cut.model").write_bytes(whole.read(500))
    for name, message in (("cut.model", "not a whole model"), ("none.model", "Cannot read")):
        with pytest.raises(ReadError, match=message):
            applied(tmp_path / name, coded(5))


def test_the_stored_sample_of_version_1_predicts_and_trains_again(fixtures, tmp_path):
    stored = fixtures / "stored" / "rings-1.model"
    assert applied(stored, rings(300, 1))[0].score > 0.8
    again = train(rings(120), tmp_path / "a.model", like=stored, cluster=Threads())
    assert {member.model for member in again.members} == {"knn", "svm", "tree"}
