"""A dataset's target as models see it, or the reason why it cannot be modelled."""

from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message, Public
from tabscout.profiling.findings.evidence import class_problem
from tabscout.tasks.target import ClassTarget, QuantityTarget, Target
from tabscout.workflows.data.roles import ColumnRoles


def target_of(table: str, roles: ColumnRoles) -> Target:
    if not roles.has_target:
        raise TabscoutError(
            Message(
                "{} has no target, so there is nothing to predict. Choose a column with {}.",
                Public(table),
                Hint("target"),
            )
        )
    column, evidence = roles.target, roles.checked.evidence
    if evidence.has_quantity:
        values = evidence.values(column).drop_nulls()
        values = values.filter(values.is_finite())
        if values.n_unique() > 1:
            return QuantityTarget.of(values.to_numpy().astype(float), column.present - column.infinite)
        problem: Message | None = Message("does not vary")
    elif roles.choices.task == "regression":
        problem = Message("does not hold numbers")
    elif (problem := class_problem(column)) is None:
        return ClassTarget.of({str(label): rows for label, rows in sorted(column.counts.items())})
    raise TabscoutError(
        Message(
            "{}: the target {!r} ({}) {}, so it cannot be modelled by {}. Choose another column with {}.",
            Public(table),
            Public(column.name),
            Public(roles.target_reason),
            problem,
            Public(roles.choices.task or roles.task),
            Hint("target"),
        )
    )
