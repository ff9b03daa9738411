import numpy as np
import polars as pl
import pytest

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.models.capacity import max_training_rows, too_many_classes
from tabscout.models.trainers import BUILT_IN
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.task_builder import make_task


def clouds(rows, classes):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    cells = random.normal(size=(classes, 5))[labels] + random.normal(0, 0.05, (rows, 5))
    return tabscout.Dataset(
        pl.DataFrame(cells.round(3)).with_columns(label=pl.Series([f"c{n}" for n in labels]))
    )


@pytest.mark.parametrize(("rows", "classes"), [(60_000, 100), (600, 150)])
def test_few_classes_or_few_rows_leave_every_model_as_it_is(rows, classes):
    split = make_task(clouds(rows, classes), Scoring(sample=rows)).splits[0]
    assert len(split.test) == pytest.approx(rows / 5, abs=1)
    for model in BUILT_IN.values():
        assert too_many_classes(model.name, split.train) is None
        assert (max_training_rows(model, split.train) or rows) >= min(
            len(split.train), model.max_rows or rows
        )


def test_a_thousand_classes_are_compared_in_small_workers_and_rules_are_refused():
    dataset, names = clouds(12_000, 1000), ["lda", "naive_bayes", "extra_trees", "svm", "gradient_boosting"]
    with tabscout.Runtime(2, max_memory=300 * 2**20) as runtime:
        comparison = tabscout.compare(dataset, all=True, models=names, folds=2, runtime=runtime)
        with pytest.raises(TabscoutError, match="1,000 classes are too many"):
            tabscout.learn_rules(dataset, runtime=runtime)
    results = {result.model: result for result in comparison.results}
    assert results["lda"].score > 0.95 and results["lda"].rows == 6000
    assert {results[name].failure for name in names[2:]} == {"1,000 classes are too many for it"}
    assert [len(set(split.test.y)) for split in comparison.dataset_task.splits] == [1000, 1000]
    assert sum(fit.outputs.natural.nbytes for fit in comparison.cache.by_fit.values()) == 4 * 4_000_000
