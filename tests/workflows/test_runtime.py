import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tabscout
from models.racing import add_models, only, rings
from tabscout.core.errors import Stopped, TabscoutError
from tabscout.core.fit_call import FitCall
from tabscout.models.trainers import BUILT_IN, model_trainer
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice import ranking
from tabscout.workflows.data import task_builder
from tabscout.workflows.runtime import using


def worker_of(runtime):
    return runtime.runner.run_one(FitCall(os.getpid, 60), lambda: None)


def is_alive(pid):
    return Path(f"/proc/{pid}/exe").exists()


def count_calls(monkeypatch, module, name):
    """The real function still does the work."""
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **options: calls.append(args) or real(*args, **options))
    return calls


def test_workers_stay_between_calls_and_end_with_the_runtime():
    with tabscout.Runtime(1) as runtime:
        worker = worker_of(runtime)
        tabscout.compare(rings(60), all=True, models=["lda"], runtime=runtime)
        with using(runtime, jobs=2) as wider:
            assert wider.runner.width == 2 and (other := worker_of(wider)) != worker
        assert worker_of(runtime) == worker and not is_alive(other)
    assert not is_alive(worker)


def test_a_task_is_built_again_only_when_something_has_changed(runtime, tmp_path):
    rings(100).write_csv(path := tmp_path / "rings.csv")
    rings(30, seed=1).write_csv(test := tmp_path / "test.csv")
    dataset = tabscout.Dataset(path)
    first = runtime.task(dataset, Scoring())
    assert runtime.task(dataset, Scoring(sample=15_000, jobs=1)).data is first.data
    assert len(runtime.task(dataset, Scoring(sample=50)).data) < 100
    dataset.choose(ignore=["colour"])
    assert len(runtime.task(dataset, Scoring()).columns) == 2
    rings(100, seed=2).write_csv(path)
    assert runtime.task(dataset, Scoring()).data.X[0, 0] == rings(100, seed=2)["x"][0]
    assert len(runtime.task(dataset, Scoring(test=test)).test) == 30
    rings(40, seed=1).write_csv(test)
    assert len(runtime.task(dataset, Scoring(test=test)).test) == 40


def test_a_report_builds_one_task_and_works_out_the_advice_once(monkeypatch):
    only("tree", "lda")
    tasks = count_calls(monkeypatch, task_builder, "make_task")
    advices = count_calls(monkeypatch, ranking, "meta_feature_inputs")
    report = tabscout.report(rings(120))
    assert report.advice and report.comparison.details and report.rules and not report.problems
    assert len(tasks) == len(advices) == 1


@pytest.mark.parametrize(
    "work",
    [
        lambda table, **how: tabscout.recommend(table, **how),
        lambda table, **how: tabscout.measure_recipe(
            table, "lda", recipe=tabscout.Recipe("select forward=hangs"), **how
        ),
    ],
    ids=["landmarker", "wrapper"],
)
def test_stopping_kills_a_fit_that_never_reports(work, runtime, tmp_path, monkeypatch):
    note = tmp_path / "fitted"
    add_models(hangs="models.racing.Hangs")
    monkeypatch.setenv("FITTED_NOTE", str(note))

    def stop(step):
        if note.exists() and note.read_text():
            raise Stopped

    with pytest.raises(Stopped):
        work(rings(100), runtime=runtime, progress=stop)
    deadline = time.monotonic() + 30
    while is_alive(note.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_model_is_sent_as_names_and_data(runtime):
    add_models(own="models.racing.Own")
    for model in (*BUILT_IN.values(), runtime.registry().model("own")):
        message = pickle.dumps(model_trainer(model, seed=0))
        assert model.name.encode() in message and len(message) < 600


def test_workers_can_start_before_any_large_library_is_loaded():
    program = "import sys, tabscout; tabscout.Runtime(); tabscout.recommend; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "tabscout.workflows.runtime" in loaded and not {"sklearn", "scipy", "polars"} & set(loaded)


def test_a_wrong_argument_is_named():
    with pytest.raises(TabscoutError, match="max_memory is '2GB'"):
        tabscout.Runtime(max_memory="2GB")
