"""Records in a newly trained model what later tables are compared with."""

from dataclasses import replace
from typing import TypeVar

from tabscout.models.drift.promise import PromisedScore
from tabscout.models.drift.reliance import importances
from tabscout.models.drift.summaries import summarize
from tabscout.models.pipeline import ModelPipeline
from tabscout.tasks.folds import rows_in_shares
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.measured_score import MeasuredScore

Pipeline = TypeVar("Pipeline", bound=ModelPipeline)


def with_baseline(model: Pipeline, data: LabeledData, held_out: MeasuredScore) -> Pipeline:
    """The model with a summary of each input of its training `data`, and with its promise."""
    promise = PromisedScore.of(held_out)
    reliance = importances(model.decision_outputs, promise.output_unit, data, model.positions)
    summaries = summarize(model, data.X, rows_in_shares(data, 0), reliance)
    return replace(model, schema=replace(model.schema, summaries=summaries), promise=promise)
