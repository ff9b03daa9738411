"""A dataset's target as models see it, or the reason why it cannot be modelled."""

from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message, Public
from tabscout.profiling.findings.evidence import MAX_CLASSES, class_problem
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
            "{}: the target {!r} ({}) {}, so it cannot be modelled by {}. Choose another column with {}{}.",
            Public(table),
            Public(column.name),
            Public(roles.target_reason),
            problem,
            Public(roles.choices.task or roles.task),
            Hint("target"),
            Message(", or another task with {}", Hint("task")) if roles.choices.task else Message(),
        )
    )


def other_task(roles: ColumnRoles) -> str:
    """The task that the target is not modelled by. It is an error if its values do not allow that one."""
    column, name = roles.target, Public(roles.target.name)
    if not roles.has_target:
        raise TabscoutError(Message("There is no target. Choose a column with {}.", Hint("target")))
    if roles.task == "classification":
        if roles.checked.profile.shown(column).kind != "numeric":
            raise TabscoutError(Message("{} does not hold numbers, so it cannot be a quantity.", name))
        return "regression"
    if column.distinct > min(MAX_CLASSES, max(2, column.present / 2)):
        raise TabscoutError(Message("{} has too many values to be classes: {:,}.", name, column.distinct))
    return "classification"
