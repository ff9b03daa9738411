"""An ordered list of rules, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from tabscout.rules.matrix import Clause, CodedRule, first_match
from tabscout.stats.arrays import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class RuleList:
    """The class `shares`, or the one value, of the first rule that covers a row.

    The other arrays are the fields of `Clause`.
    """

    shares: Annotated[Floats, "rules classes"]
    rule_of_clause: Annotated[Indices, "clauses < rules"]
    columns: Annotated[Indices, "clauses < inputs"]
    lows: Annotated[Floats, "clauses"]
    highs: Annotated[Floats, "clauses"]
    by_codes: Annotated[Mask, "clauses"]
    negated: Annotated[Mask, "clauses"]
    missing: Annotated[Mask, "clauses"]
    codes: Annotated[Floats, "codes"]
    clause_of_code: Annotated[Indices, "codes < clauses"]

    @classmethod
    def of(cls, rules: Sequence[CodedRule], shares: Floats) -> Self:
        clauses = [clause for rule in rules for clause in rule.clauses]
        return cls(
            shares=shares,
            rule_of_clause=np.repeat(np.arange(len(rules)), [len(rule.clauses) for rule in rules]),
            columns=np.array([clause.column for clause in clauses], dtype=np.intp),
            lows=np.nan_to_num(np.array([clause.low for clause in clauses], dtype=float)),
            highs=np.nan_to_num(np.array([clause.high for clause in clauses], dtype=float)),
            by_codes=np.array([clause.codes is not None for clause in clauses], dtype=bool),
            negated=np.array([clause.negated for clause in clauses], dtype=bool),
            missing=np.array([clause.missing for clause in clauses], dtype=bool),
            codes=np.array([code for clause in clauses for code in clause.codes or ()], dtype=float),
            clause_of_code=np.array([at for at, c in enumerate(clauses) for _ in c.codes or ()], np.intp),
        )

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(self.shares[first_match(self.rules, X)])

    @cached_property
    def rules(self) -> list[CodedRule]:
        if len(self.shares) - 1 in self.rule_of_clause:
            raise ValueError("its rules have no default")
        return [
            CodedRule(tuple(map(self._clause, np.flatnonzero(self.rule_of_clause == rule))), int(label))
            for rule, label in enumerate(self.shares.argmax(axis=1))
        ]

    def _clause(self, at: np.intp) -> Clause:
        codes = tuple(self.codes[self.clause_of_code == at]) if self.by_codes[at] else None
        return Clause(
            int(self.columns[at]), self.lows[at], self.highs[at], codes, self.negated[at], self.missing[at]
        )
