"""Learn rules from a table, or check rules against one."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from tabscout.core.arguments import checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message, as_message
from tabscout.core.progress import Progress, silent
from tabscout.core.tabular import TabularResult
from tabscout.reading.batch import unnamed
from tabscout.reading.binding import BoundTable
from tabscout.reading.skipped_lines import left_out_notes
from tabscout.rules.checking import RuleBaseFigures, RuleCounter
from tabscout.rules.exporting import check_rules_output
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.scoring import score_rules
from tabscout.rules.settings import RuleOptions
from tabscout.tasks.predictions import majority_score
from tabscout.tasks.scoring import Scoring, known_metric
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.predicting.fitted_rules import FittedRules
from tabscout.workflows.rules.binding import UNSEEN_EFFECT, RulesSource, as_rules, bind_rules
from tabscout.workflows.rules.learning import CurvePoint, RuleLearner
from tabscout.workflows.rules.workbench import Correction, corrections
from tabscout.workflows.rules.writing import export_rules
from tabscout.workflows.runtime import Runtime


@dataclass(frozen=True)
class RuleReport(RuleBaseFigures, NotebookDisplay, TableResult, TabularResult):
    """Rules and their scores. Each rule's figures, and `table_score`, count all the table's rows.

    For checked rules so do `score`, `accuracy` and `confusion`. For learned rules those three come from rows
    that were `held_out`: "folds", "later rows" or "test file".
    """

    TABLE = "rules"

    about: DatasetSummary
    metric: str
    score: float
    accuracy: float
    table_score: float
    baseline: float
    base: RuleBase = field(repr=False)
    held_out: str | None = None
    curve: tuple[CurvePoint, ...] = ()
    corrections: tuple[Correction, ...] = ()

    @property
    def fitted_model(self) -> FittedRules:
        """The rules, with the methods of a model."""
        return FittedRules(self.base)


@checked
def learn_rules(
    source: Source,
    output: str | Path | None = None,
    *,
    method: str = RuleOptions.method,
    detail: int = RuleOptions.detail,
    max_rules: int | None = None,
    max_conditions: int = RuleOptions.max_conditions,
    pin: RulesSource | None = None,
    curve: bool = False,
    force: bool = False,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> RuleReport:
    """Learn rules from all the rows, and write them to `output`, whose ending picks the format.

    The rules of `pin` that are marked PINNED, or all of them if none is, stay first.
    """
    dataset, scoring = as_dataset(source, options), Scoring.of(options)
    learning = RuleOptions(method, detail, max_rules, max_conditions)
    inputs = _inputs(dataset, output, force, pin, scoring.test, scoring.recipe)
    given = () if pin is None else as_rules(pin).rules
    pinned = [rule for rule in given if rule.pinned] or [
        replace(r, pinned=True) for r in given if r.conditions
    ]
    learner = RuleLearner(dataset, scoring, progress, runtime)
    holdouts = learner.holdouts(scoring.folds)
    wanted = [(rows, learning) for rows in (learner.rows, *(holdout.train for holdout in holdouts))]
    base, *of_folds = learner.learn(wanted, pinned, progress)
    point, confusion = learner.validate(holdouts, of_folds, detail)
    bound = base.schema.bind(dataset.table(progress), is_training_table=True)
    report = _streamed(base, bound, dataset, learner.metric, progress)
    notes = (
        [Message("If the pinned rules were made from these rows, the score is too high.")] if pinned else []
    )
    report = replace(
        report,
        about=replace(learner.about, notes=(*learner.about.notes, *notes)),
        score=point.score,
        accuracy=point.accuracy,
        classes=learner.classes,
        confusion=confusion.tolist(),
        # In a learned list, later rules count on the earlier ones to take their exceptions.
        findings=tuple(finding for finding in report.findings if finding.check != "overlap"),
        held_out={"test": "test file", "time": "later rows"}.get(learner.task.validation.kind, "folds"),
        curve=learner.curve(holdouts, learning, pinned, progress) if curve else (),
    )
    if output is not None:
        export_rules(report.base, dataset, Path(output), inputs, progress)
    return report


@checked
def check_rules(
    source: Source,
    rules: RulesSource,
    output: str | Path | None = None,
    *,
    propose: bool = False,
    force: bool = False,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> RuleReport:
    """Run rules over a table of any size. `output` gets them with their new figures, or in another format.

    `propose` also looks for corrections, on a sample.
    """
    dataset, scoring = as_dataset(source, options), Scoring.of(options)
    if scoring.test is not None or scoring.recipe is not None:
        raise TabscoutError("Rules are checked on the file as it is. Leave out the test file and the recipe.")
    inputs = _inputs(dataset, output, force, rules)
    base, bound = bind_rules(rules, dataset, progress, with_class=True)
    report = _streamed(base, bound, dataset, known_metric(scoring.metric), progress)
    if propose:
        if (target := bound.names[report.about.target_name]) != dataset.choices.file_name(
            dataset.about(progress).target_name
        ):
            raise TabscoutError(
                Message("To propose corrections, name the class with {}", Hint("target", target))
            )
        learner = RuleLearner(dataset, scoring, progress, runtime)
        report = replace(report, corrections=tuple(corrections(learner, learner.rows, base, progress)))
    if output is not None:
        export_rules(report.base, dataset, Path(output), inputs, progress)
    return report


def _inputs(dataset: Dataset, output: str | Path | None, force: bool, *others: object) -> list[Path]:
    """All the files that are read. It is an error if the output is one of them."""
    inputs = dataset.files_read(*others)
    if output is not None:
        check_rules_output(Path(output), inputs, force)
    return inputs


def _streamed(
    base: RuleBase, bound: BoundTable, dataset: Dataset, metric: str, progress: Progress
) -> RuleReport:
    target, counter, rows = str(base.target), RuleCounter(base), 0
    for typed in bound.batches(progress):
        counter.add(typed.filter(unnamed(typed, target).is_not_null()))
        rows += typed.height
    true = counter.confusion.sum(axis=1)
    if not true.any():
        raise TabscoutError(
            f"No row of {dataset.name} has a class in {target!r}. To apply rules, use predict."
        )
    if not true @ np.isin(counter.classes, counter.labels):
        raise TabscoutError(
            Message(
                "The rules give {!r}, but {!r} holds none of their classes: it has {!r}. Mend the rules, "
                "or name the class with {}.",
                counter.labels[0],
                target,
                counter.classes[-1],
                Hint("target"),
            )
        )
    notes = [*map(as_message, bound.notes(UNSEEN_EFFECT)), *left_out_notes(bound.table.set_aside)]
    reason = "chosen" if dataset.choices.target else "of the rules"
    about = DatasetSummary(
        name=dataset.name,
        rows=rows,
        target=target,
        target_reason=reason,
        classes=int((true > 0).sum()),
        rows_without_class=rows - int(true.sum()),
        left_out=(),
        notes=tuple(notes),
    )
    weights = np.ones(len(counter.classes))
    score = score_rules([counter], metric, weights)
    return RuleReport(
        **vars(counter.figures()),
        about=about,
        metric=metric,
        score=score,
        accuracy=score_rules([counter], "accuracy", weights),
        table_score=score,
        baseline=majority_score(true, metric),
        base=counter.recorded(),
    )
