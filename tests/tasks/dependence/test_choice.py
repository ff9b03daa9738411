"""The validation is chosen from the table, and every score then follows it."""

import numpy as np
import polars as pl
import pytest

import tabscout
from models.racing import Threads, only
from tabscout.core.errors import TabscoutError
from tabscout.core.plain_data import to_plain
from tabscout.tasks.dependence.periods import has_trend
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task
from tabscout_tui.views.comparison import verdict


@pytest.fixture
def random():
    return np.random.default_rng(0)


def table(X, y, **first):
    return pl.DataFrame({**first, **{f"x{at}": x.round(4) for at, x in enumerate(X.T)}, "class": y})


def task_of(frame, keep=(), **options):
    return make_task(Dataset(frame, keep=keep), Scoring(**options))


def dates(days):
    return (np.datetime64("2020-01-01") + days).astype(str)


def subjects(random, count=100, noise=0.15):
    """Each row's subject, its cells, and its class, which is a coin's for each subject."""
    who = random.permutation(8 * count) % count
    X = random.normal(size=(count, 8))[who] + random.normal(scale=noise, size=(len(who), 8))
    return who, X, (random.random(count) < 0.5)[who] ^ (random.random(len(who)) < 0.08)


def keyed(random):
    who, X, y = subjects(random)
    return table(X, y, k=random.permutation(900)[who])


def never_share_a_fold(task, owner):
    sides = [(owner[split.train.positions], owner[split.test.positions]) for split in task.splits]
    return not any(np.isin(test, train).any() for train, test in sides)


def test_later_periods_score_in_a_file_that_is_not_sorted(random):
    day = random.integers(0, 900, 1200)
    y = random.random(1200) < random.choice([0.1, 0.9], 30)[day // 30]
    task = task_of(table(random.normal(size=(1200, 3)), y, seen=dates(day)))
    assert (task.validation.kind, task.validation.time) == ("time", "seen")
    assert all(day[split.train.positions].max() < day[split.test.positions].min() for split in task.splits)
    assert [part for _, part in task.layout.sources if part] == ["weekday"]


def test_a_month_stays_a_feature_if_its_effect_comes_back_each_year(random):
    day, X = random.integers(0, 1460, 2400), random.normal(size=(2400, 2))
    logit = 2 * np.sin(day / 365.25 * 2 * np.pi) + 4 * X[:, 0] * np.sign(np.sin(day / 70))
    task = task_of(table(X, random.random(2400) < 1 / (1 + np.exp(-logit)), seen=dates(day)))
    assert task.validation.kind == "time" and ("seen", "month") in task.layout.sources


def test_a_date_of_birth_is_no_time(random):
    day = random.integers(0, 9000, 600)
    y = random.random(600) < 0.15 + 0.7 * (day > 7000)
    assert task_of(table(random.normal(size=(600, 2)), y, birth_date=dates(day))).validation.kind == "random"


@pytest.mark.parametrize("by_class", [False, True])
def test_recordings_are_cut_into_blocks_between_them(random, by_class):
    recording = np.repeat(np.arange(60), 15)
    classes = np.sort(random.integers(0, 3, 60)) if by_class else random.integers(0, 3, 60)
    X = random.normal(size=(60, 6))[recording] + random.normal(scale=0.6, size=(900, 6))
    task = task_of(table(X, classes[recording]))
    assert task.validation.kind == "blocked"
    parted = [len(set(task.data.groups[recording == one])) > 1 for one in range(60)]
    assert np.mean(parted) < (0.3 if by_class else 0.05)
    assert all(len(set(split.test.y)) == 3 for split in task.splits) or not by_class


def test_sorting_is_no_dependence(random):
    X = random.normal(size=(1000, 3))
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    wavy = table(X, np.sin(6 * X[:, 0]) > 0).sort("x0")
    codes = np.indices([4, 4, 3, 3, 3]).reshape(5, -1)
    levels = {f"c{at}": np.array(list("dacb"))[column] for at, column in enumerate(codes)}
    combinations = pl.DataFrame({**levels, "class": (codes[0] == codes[1]) | (codes[4] == 0)})
    assert [task_of(frame).validation.kind for frame in (wavy, combinations)] == ["random"] * 2


def test_near_copies_share_a_fold(random):
    source = random.permutation(900) % 300
    X = random.normal(size=(300, 6))[source] + random.normal(scale=0.01, size=(900, 6))
    task = task_of(table(X * [1, 1000, 1, 1, 50, 1], (random.random(300) < 0.5)[source]))
    assert task.validation.kind == "near_copies" and never_share_a_fold(task, source)


def test_interpolated_rows_neither_train_nor_score(random):
    X, y = random.normal(size=(500, 6)), np.arange(500) < 40
    start, end = random.integers(0, 40, (2, 300))
    start, end = start[start != end], end[start != end]
    made = X[start] + random.uniform(0.05, 0.95, (len(start), 1)) * (X[end] - X[start])
    task = task_of(table(np.vstack([X, made]), np.r_[y, [True] * len(made)]))
    assert task.validation.kind == "originals" and np.allclose(task.data.X[:500], X, atol=1e-4)
    assert (missed := len(task.data) - 500) < 0.01 * len(made)
    assert task.data.target.counts.tolist() == pytest.approx([460, 40 + missed])
    assert f"neither train nor score: {len(made) - missed}." in task.about.notes[0]


def test_rows_that_line_up_by_nature_stay(random):
    along = random.normal(size=(600, 2))
    flat = table(along @ random.normal(size=(2, 6)), along[:, 0] > 0)
    rounded = table(random.gamma(2, 3, (3000, 3)).round(1), random.random(3000) < 0.1)
    assert [len(task_of(frame).data) for frame in (flat, rounded)] == [600, 3000]


def test_subjects_are_found_whatever_their_key_is_called(random):
    frame = keyed(random)
    task = task_of(frame)
    assert task.validation.group == ("k",) and never_share_a_fold(task, frame["k"].to_numpy())
    assert [out.column for out in task.about.left_out] == ["k"]
    assert task.validation.alternative.score > 0.8
    assert "k" in [column.name for column in task_of(frame, keep=["k"]).columns]


def test_clusters_with_no_key_give_both_figures_in_the_headline(random):
    _, X, y = subjects(random)
    comparison = tabscout.compare(table(X, y), models=["knn"], cluster=Threads())
    known, new = comparison.validation.alternative.score, comparison.results[0].score
    assert comparison.validation.kind == "clusters" and new < 0.65 and known > 0.8
    assert any(
        f"{new:.1%} on new clusters, and about {known:.1%} on known" in x.text for x in verdict(comparison)
    )


def test_a_recurring_shop_stays_a_feature_and_gives_both_figures(random):
    shop = random.integers(0, 60, 1200)
    y = random.random(1200) < random.choice([0.1, 0.9], 60)[shop]
    task = task_of(table(random.normal(size=(1200, 2)), y, store_id=shop + 1))
    assert task.validation.kind == "random" and not task.about.left_out
    assert (
        task.validation.alternative.score < 0.6 and "group='store_id'" in task.validation.alternative.advice
    )


def test_independent_rows_keep_random_folds():
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows := random.integers(80, 700), random.integers(2, 9)))
        first = {"seen": dates(random.integers(0, 999, rows)), "age": random.integers(18, 70, rows)}
        task = task_of(table(X, X[:, 0] + random.normal(size=rows) > first["age"] / 50, **first))
        assert task.validation.kind == "random" and task.data.groups is None


def test_every_size_of_sample_and_every_metric_gets_the_same_choice(random):
    frame = keyed(random)
    choices = [
        task_of(frame, **options).validation for options in ({}, {"sample": 50}, {"metric": "log_loss"})
    ]
    assert choices[0] == choices[1] and choices[2].group == ("k",)


def test_the_options_override_the_choice(random):
    frame = keyed(random)
    assert task_of(frame, validation="random").data.groups is None
    assert (np.diff(task_of(frame, validation="blocked").data.groups) >= 0).all()
    with pytest.raises(TabscoutError, match="each decide how rows are split"):
        task_of(frame, validation="random", group="k")


@pytest.mark.parametrize("group", [["site", "bed"], "site,bed"])
def test_several_group_columns_make_one_key(random, group):
    site, bed = random.integers(0, 4, (2, 200))
    task = task_of(table(random.normal(size=(200, 2)), site % 2, site=site, bed=bed), group=group)
    assert len(set(task.data.groups)) == 16 and never_share_a_fold(task, 4 * site + bed)


def test_test_rows_that_are_training_rows_do_not_count(random, tmp_path):
    rows = table(random.normal(size=(300, 4)), random.random(300) < 0.5)
    rows[120:230].write_csv(test := tmp_path / "test.csv")
    task = task_of(rows[:200], test=test)
    assert task.validation.kind == "test" and np.allclose(task.test.X, rows[200:230].drop("class"))
    assert "80 of the 110 test rows are also training rows, and do not count." in task.about.notes
    rows[120:205].write_csv(test)
    with pytest.raises(TabscoutError, match=r"80 of the 85 test rows .* too few"):
        task_of(rows[:200], test=test)


def test_every_result_has_the_same_validation_and_no_flattered_score(random):
    dataset = Dataset(keyed(random))
    with tabscout.Runtime(cluster=Threads()) as runtime:
        shared = {"runtime": runtime}
        results = [
            advice := tabscout.recommend(dataset, **shared),
            race := tabscout.compare(dataset, models=["knn"], **shared),
            training := tabscout.train(dataset, model="knn", **shared),
            rules := tabscout.learn_rules(dataset, folds=2, **shared),
            effect := tabscout.measure_recipe(
                dataset, "knn", recipe=tabscout.Recipe("scale zscore"), **shared
            ),
        ]
    first, *others = (to_plain(result)["validation"] for result in results)
    assert first["kind"] == "group" and first["reason"] and others == [first] * 4
    scores = (
        advice.ranking[0].expected_score,
        race.results[0].score,
        training.score,
        rules.score,
        effect.score,
    )
    assert max(scores) < 0.68
    assert training.cross_validated and training.scored_rows == 800


def test_a_partial_score_counts_a_class_that_no_fold_can_learn(random):
    y = np.r_[np.arange(6000) % 3, 3]
    frame = table(random.normal(size=(6001, 60)) + 2 * y[:, None], y)
    for seed in range(2):
        race = tabscout.compare(frame, models=["lda", "naive_bayes"], seed=seed, cluster=Threads())
        assert not all(result.complete for result in race.results)
        scores = [score for r in race.results for score in (r.score, *(point[1] for point in r.curve))]
        assert scores == pytest.approx([0.75] * len(scores))


def test_a_lasting_change_is_a_trend_and_swings_are_not():
    times = np.arange(1200.0)
    assert has_trend(times, (times > 500).astype(int))
    assert not has_trend(times, (times // 130 % 2).astype(int))


def test_dates_that_leave_no_periods_to_score_are_passed_over(random):
    X, y = random.normal(size=(100, 3)), random.random(100) < 0.5
    repeated = table(np.tile(X, (8, 1)), np.tile(y, 8), seen=dates(np.arange(800) // 100))
    assert make_task(Dataset(repeated, ignore=["seen"]), Scoring()).validation.kind == "random"
    day = np.r_[[0] * 550, 1, 2, 3, [9] * 247]
    lopsided = table(random.normal(size=(800, 3)), random.random(800) < 0.1 + 0.08 * day, seen=dates(day))
    assert task_of(lopsided).set_aside()[0].splits


def test_a_search_on_few_subjects_is_scored_on_all_of_them(random):
    only("tree", "lda")
    training = tabscout.train(keyed(random), model="voting", cluster=Threads())
    assert training.cross_validated and training.scored_rows == 800 and training.score < 0.68
