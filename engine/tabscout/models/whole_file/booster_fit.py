"""One booster on spooled rows, with a learning rate that follows the rounds that there is time for."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabscout.models.boosting import import_lightgbm
from tabscout.models.predictors.predictor import Predictor
from tabscout.models.whole_file.inputs import BoosterInputs
from tabscout.models.whole_file.row_spool import RowSpool
from tabscout.models.whole_file.settings import penalty
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.outputs import ModelOutputs

MIN_RATE, MAX_RATE = 0.05, 0.35
# In sums of learning rates: how often the watched rows are scored, and how long a gain is waited for.
CHECK_STEP, PATIENCE = 0.5, 2.5
# A longer wait, as a share of the step so far, where gains come slowly.
PATIENCE_SHARE = 0.15
# The learning rate follows the clock once in so many rounds.
PACED_ROUNDS = 3
# The rows whose values set the bins, and the most cells of theirs.
BINNING_ROWS, BINNING_CELLS = 50_000, 5_000_000
MIN_BINS, MAX_BINS, ROWS_OF_A_BIN = 255, 1023, 400
# Longer steps than this, which a leaf of a rare class asks for, make a classifier diverge.
MAX_LOG_ODDS_STEP = 4.0


@dataclass(frozen=True)
class BoosterPlan:
    """A fit within `max_rounds` and `seconds`, whose learning rates are to add up to `step` by then.

    It is stopped early on the `watched` rows. Without any it is a refit, and goes exactly that far.
    `like` has the features and the target of the `spools`. See `penalty` for the `curvature`.
    If it `has_room`, it takes finer bins, and under a time limit a second copy of them, row by row.
    """

    spools: Sequence[RowSpool]
    like: LabeledData
    shape: Mapping[str, Any]
    step: float
    max_rounds: int
    seconds: float
    round_seconds: float  # A forecast.
    curvature: float
    seed: int
    threads: int
    has_room: bool
    watched: LabeledData | None
    held: LabeledData

    @property
    def rows(self) -> int:
        return sum(map(len, self.spools))

    @property
    def rounds(self) -> int:
        """Those that there should be time for."""
        return max(1, int(min(self.max_rounds, self.seconds / self.round_seconds)))

    def pace(self, rounds: float) -> dict[str, float]:
        """The settings that cover the step in so many rounds."""
        rate = self.step / max(1, min(rounds, self.max_rounds))
        rate = min(MAX_RATE, max(MIN_RATE, rate))
        return {"learning_rate": rate, "lambda_l2": penalty(self.rows, rate, self.curvature)}

    def settings(self, inputs: BoosterInputs) -> dict[str, Any]:
        # Row by row is quicker, but its sums depend on the number of threads.
        by_rows = self.has_room and math.isfinite(self.seconds)
        bins = min(MAX_BINS, self.rows // ROWS_OF_A_BIN) if self.has_room else 0
        return {
            **inputs.objective,
            **self.pace(self.rounds),
            "max_delta_step": MAX_LOG_ODDS_STEP if self.like.classes else 0,
            "verbosity": -1,
            "seed": self.seed,
            "metric": "None",
            "deterministic": True,
            "feature_pre_filter": False,
            "force_row_wise" if by_rows else "force_col_wise": True,
            "max_bin": max(MIN_BINS, bins),
            "is_enable_sparse": self.has_room,  # Sparse bins take several times their size to build.
            **self.shape,
        }


@dataclass(frozen=True)
class BoosterFit:
    """A booster of `rounds`, whose learning rates add up to `step`, and its answers for the plan's rows."""

    predictor: Predictor
    rounds: int
    step: float
    round_seconds: float
    watched: ModelOutputs | None = None
    held: ModelOutputs | None = None


def fit_booster(plan: BoosterPlan) -> BoosterFit:
    deadline = time.monotonic() + plan.seconds
    inputs, watched = BoosterInputs(plan.spools, plan.like), plan.watched
    booster = _new_booster(plan, inputs)
    began, rate = time.monotonic(), plan.pace(plan.rounds)["learning_rate"]
    step = checked_step = best_step = 0.0
    best_error, best_rounds, best_outputs = math.inf, 0, None
    for rounds in range(1, plan.max_rounds + 1):
        booster.update()
        step, round_seconds = step + rate, (time.monotonic() - began) / rounds
        affordable = min(plan.max_rounds, rounds + (deadline - time.monotonic()) / round_seconds)
        is_last = affordable < rounds + 1 or (watched is None and step >= plan.step)
        if watched is None:
            best_rounds, best_step = rounds, step
        elif is_last or step >= checked_step + CHECK_STEP:
            outputs, checked_step = inputs.outputs(_watched_answers(booster)), step
            if (error := watched.target.squared_error(watched.y, outputs)) < best_error:
                best_error, best_rounds, best_step, best_outputs = error, rounds, step, outputs
        if is_last or step > best_step + max(PATIENCE, PATIENCE_SHARE * best_step):
            break
        if (
            rounds % PACED_ROUNDS == 0
            and abs((pace := plan.pace(affordable))["learning_rate"] / rate - 1) > 0.1
        ):
            booster.reset_parameter(pace)
            rate = pace["learning_rate"]
    booster = import_lightgbm().Booster(model_str=booster.model_to_string(num_iteration=best_rounds))
    held = None if watched is None else answers_for(plan.held, booster, inputs, plan.threads)
    return BoosterFit(inputs.predictor(booster), best_rounds, best_step, round_seconds, best_outputs, held)


def answers_for(rows: LabeledData, booster: Any, inputs: BoosterInputs, threads: int) -> ModelOutputs:
    return inputs.outputs(booster.predict(inputs.new_cells(rows.X), num_threads=threads))


def _new_booster(plan: BoosterPlan, inputs: BoosterInputs) -> Any:
    """LightGBM bins each batch as it comes, by the bins of the first rows, which are the sample's."""
    lightgbm, settings = import_lightgbm(), plan.settings(inputs) | {"num_threads": plan.threads}
    lightgbm.Sequence.register(_Batches)
    first = inputs.cells(plan.spools[0][: min(BINNING_ROWS, BINNING_CELLS // len(plan.like.features))])
    shared = {"categorical_feature": inputs.categorical, "params": settings}
    bins = lightgbm.Dataset(first, np.zeros(len(first)), **shared)
    batches = [_Batches(spool, inputs) for spool in plan.spools]
    booster = lightgbm.Booster(settings, lightgbm.Dataset(batches, inputs.labels, reference=bins, **shared))
    if plan.watched is not None:
        cells = inputs.new_cells(plan.watched.X)
        booster.add_valid(lightgbm.Dataset(cells, np.zeros(len(cells)), reference=bins, **shared), "watched")
    return booster


def _watched_answers(booster: Any) -> Any:
    """LightGBM keeps them up to date, but shows them only to a metric."""
    shown = []

    def metric(answers: Any, _: object) -> tuple[str, float, bool]:
        shown.append(answers.copy())
        return "none", 0.0, False

    booster.eval_valid(metric)
    return shown[0]


class _Batches:
    """A spool as a `lightgbm.Sequence`."""

    def __init__(self, spool: RowSpool, inputs: BoosterInputs) -> None:
        self._spool, self._inputs, self.batch_size = spool, inputs, spool.batch_rows

    def __len__(self) -> int:
        return len(self._spool)

    def __getitem__(self, rows: slice) -> Any:
        return self._inputs.cells(self._spool[rows])
