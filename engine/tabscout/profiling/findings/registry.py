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
    rows,
    values,
)
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, Severity


@dataclass(frozen=True)
class Check:
    """A named test of a table, and the severity of what it finds."""

    name: str
    severity: Severity
    find: Callable[[Evidence], Iterable[Finding]]


# These change what models see, so every command runs them.
GUARDS = (
    Check("identifier", "warning", identifiers.identifiers),
    Check("repeated_identifier", "warning", identifiers.repeated_identifiers),
    Check("class_copy", "error", leaks.copies_of_the_class),
    Check("missing_by_class", "error", missingness.missing_by_class),
)
REMARKS = (
    Check("unusable_class", "error", classes.unusable_class),
    Check("continuous_class", "warning", classes.continuous_class),
    Check("missing_class", "warning", classes.missing_class),
    Check("rare_classes", "warning", classes.rare_classes),
    Check("imbalance", "info", classes.imbalance),
    Check("strong_predictor", "info", leaks.strong_predictors),
    Check("key_or_feature", "warning", identifiers.key_or_feature),
    Check("telling_gaps", "warning", missingness.informative_missingness),
    Check("sorted_by_class", "info", rows.sorted_by_class),
    Check("duplicate_rows", "warning", duplicates.duplicate_rows),
    Check("natural_duplicates", "info", duplicates.natural_duplicates),
    Check("conflicting_rows", "warning", duplicates.conflicting_rows),
    Check("missing_as_number", "warning", markers.missing_as_number),
    Check("spellings", "warning", values.spellings),
    Check("unreadable_cells", "warning", values.unreadable_cells),
    Check("empty", "info", columns.empty),
    Check("constant", "info", columns.constant),
    Check("free_text", "info", columns.free_text),
    Check("duplicate_column", "warning", columns.duplicate_columns),
    Check("mostly_missing", "warning", columns.mostly_missing),
    Check("many_levels", "info", columns.many_levels),
    Check("outliers", "info", values.outliers),
    Check("drift", "info", rows.drift),
)
# What these find is said beside a score.
_BEARING_ON_SCORES = ("continuous_class", "rare_classes", "key_or_feature", "telling_gaps")
SCORE_CHECKS = tuple(check for check in REMARKS if check.name in _BEARING_ON_SCORES)


def run_checks(
    checks: Iterable[Check], evidence: Evidence, progress: Progress = silent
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
