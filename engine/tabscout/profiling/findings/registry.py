"""Every check, in the order that they run. A column that one leaves out is passed over by those after it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.profiling.findings import (
    classes,
    columns,
    duplicates,
    identifiers,
    leaks,
    markers,
    missingness,
    quantity,
    quantity_leaks,
    rows,
    text_leaks,
    values,
)
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, Severity


@dataclass(frozen=True)
class TableCheck:
    """A named test of a table, and the severity of what it finds."""

    name: str
    severity: Severity
    find: Callable[[Evidence], Iterable[Finding]]


# These change what models see, so every command runs them.
GUARDS = (
    TableCheck("identifier", "warning", identifiers.identifiers),
    TableCheck("repeated_identifier", "warning", identifiers.repeated_identifiers),
    TableCheck("class_copy", "error", leaks.copies_of_the_class),
    TableCheck("missing_by_class", "error", missingness.missing_by_class),
    TableCheck("target_copy", "error", quantity_leaks.copies_of_the_quantity),
    TableCheck("target_parts", "error", quantity_leaks.parts_of_the_quantity),
    TableCheck("missing_by_value", "error", missingness.missing_by_value),
    TableCheck("target_in_text", "error", text_leaks.target_in_text),
)
REMARKS = (
    TableCheck("unusable_class", "error", classes.unusable_class),
    TableCheck("continuous_class", "warning", classes.continuous_class),
    TableCheck("missing_class", "warning", classes.missing_class),
    TableCheck("rare_classes", "warning", classes.rare_classes),
    TableCheck("imbalance", "info", classes.imbalance),
    TableCheck("skewed_target", "info", quantity.skewed_target),
    TableCheck("capped_target", "warning", quantity.capped_target),
    TableCheck("many_zeros", "info", quantity.many_zeros),
    TableCheck("strong_predictor", "info", leaks.strong_predictors),
    TableCheck("key_or_feature", "warning", identifiers.key_or_feature),
    TableCheck("telling_gaps", "warning", missingness.informative_missingness),
    TableCheck("sorted_by_class", "info", rows.sorted_by_class),
    TableCheck("duplicate_rows", "warning", duplicates.duplicate_rows),
    TableCheck("natural_duplicates", "info", duplicates.natural_duplicates),
    TableCheck("conflicting_rows", "warning", duplicates.conflicting_rows),
    TableCheck("missing_as_number", "warning", markers.missing_as_number),
    TableCheck("spellings", "warning", values.spellings),
    TableCheck("unreadable_cells", "warning", values.unreadable_cells),
    TableCheck("empty", "info", columns.empty),
    TableCheck("constant", "info", columns.constant),
    TableCheck("free_text", "info", columns.free_text),
    TableCheck("duplicate_column", "warning", columns.duplicate_columns),
    TableCheck("mostly_missing", "warning", columns.mostly_missing),
    TableCheck("many_levels", "info", columns.many_levels),
    TableCheck("outliers", "info", values.outliers),
    TableCheck("drift", "info", rows.drift),
)
# What these find is said beside a score.
_BEARING_ON_SCORES = ("continuous_class", "rare_classes", "key_or_feature", "telling_gaps")
SCORE_CHECKS = tuple(check for check in REMARKS if check.name in _BEARING_ON_SCORES)


def run_checks(
    checks: Iterable[TableCheck], evidence: Evidence, progress: Progress = silent
) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    for check in checks:
        progress(ProgressStep("Checking the columns"))
        found = [
            replace(finding, check=check.name, severity=check.severity) for finding in check.find(evidence)
        ]
        evidence.left_out |= {finding.columns[0]: check.name for finding in found if finding.left_out}
        findings += found
    return tuple(findings)
